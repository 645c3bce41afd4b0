// The --output file: the TAP on disk, and what an earlier run left in it.
#pragma once

#include "runner/plan.hpp"
#include "runner/report/totals.hpp"

namespace clmemtest {

constexpr u32 result_format = 1;

// The whole lines of an earlier run.
struct Earlier {
  Span<const u8> text;
  Totals totals;
  bool has_seed = false;
  u64 seed = 0;
  u32 identity = 0;      // of the device; see add_to_identity()
  bool running = false;  // the test after the last result had started
  bool ended = false;

  bool began() const { return running || totals.results != 0; }
};

// Folds a header line into a checksum of those that tell one device and driver from another.
void add_to_identity(u32& identity, const char* header);

// Refuses a file that is no result file, or is from other options. A missing file is an empty one.
Earlier read_journal(const char* path, const Plan& plan, const Line& options_header);

class Journal {
 public:
  // Keeps the first `kept` bytes. Refuses a file that cannot be written.
  void open(const char* path, u64 kept);
  // Each is false with errno set.
  bool append(const Line& line) const;
  bool sync() const;
  void close();

 private:
  int fd_ = -1;
};

}  // namespace clmemtest
