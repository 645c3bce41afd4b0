// The few things that the program asks of Linux and the processor.
#pragma once

#include "base/text.hpp"

namespace clmemtest {

// Seconds on a clock that never jumps.
double now();
void sleep_for(double seconds);

// Counts the time that a polling loop has waited. A long gap between two looks, as when the process was
// stopped or its output was held up, counts little: it says nothing of what is waited for.
class Stopwatch {
 public:
  double seconds();

 private:
  double last_look_ = now();
  double seconds_ = 0;
};

u64 processor_count();
#ifdef __x86_64__
bool has_avx2();
#endif

// What the host, and each cgroup that this process is in, can still give. `root` prefixes /proc and /sys.
u64 free_host_memory(const char* root = "");
// Of a process; of this one if 0.
u64 resident_memory(int pid = 0);

// That of the hottest thermal zone, in degrees Celsius. False if there is none.
bool read_temperature(double& celsius, const char* root = "");

// Reads up to buffer.size() bytes, from a pipe too. Returns how many, or -1 with errno set.
long read_file(const char* path, Span<char> buffer);
// Maps a whole regular file for good. False with errno set.
bool map_file(const char* path, Span<const u8>& bytes);
bool map_file(int fd, Span<const u8>& bytes);
// False with errno set; a signal ends it too.
bool write_all(int fd, const void* data, size_t size);

}  // namespace clmemtest
