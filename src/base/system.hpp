// What the program needs from Linux and the processor: time, memory figures and files.
#pragma once

#include "base/text.hpp"

namespace clmemtest {

// Seconds on the monotonic clock.
double now();
void sleep_for(double seconds);

// Measures how long a polling loop has waited. A long gap between two calls of seconds() counts as 0.1 s
// only. Such a gap means that this process was stopped or its output was blocked, which says nothing about
// the thing that it waits for.
class Stopwatch {
 public:
  double seconds();

 private:
  double last_call_ = now();
  double seconds_ = 0;
};

// The number of processors that this process may run on.
u64 processor_count();
#ifdef __x86_64__
bool has_avx2();
#endif

// The bytes of memory that this process can still get: the least of what the host and each of its cgroups
// have free, and of what its own resource limits leave. `root` is put before /proc and /sys, for tests.
u64 free_host_memory(const char* root = "");
// The resident bytes of a process, or of this one if `pid` is 0.
u64 resident_memory(int pid = 0);

// Reads the temperature of the hottest thermal zone. Returns false if the host has none.
bool read_temperature(double& celsius, const char* root = "");

// Reads up to buffer.size() bytes from a file or a pipe. Returns how many, or -1 with errno set.
long read_file(const char* path, Span<char> buffer);
// Maps a whole regular file read-only, for the rest of the process's life. Returns false with errno set.
bool map_file(const char* path, Span<const u8>& bytes);
bool map_file(int fd, Span<const u8>& bytes);
// Writes all of the data. Returns false with errno set on any error, including an interruption by a signal.
bool write_all(int fd, const void* data, size_t size);

}  // namespace clmemtest
