// The --output file: the TAP on disk, and what an earlier run left in it.
#pragma once

#include "runner/plan.hpp"
#include "runner/report/totals.hpp"

namespace clmemtest {

constexpr u32 result_format = 2;

// The whole lines of an earlier run.
struct Earlier {
  Span<const u8> text;
  Totals totals;
  bool has_seed = false;
  u64 seed = 0;
  u32 identity = 0;      // of the device; see add_to_identity()
  bool began = false;    // a test has started
  bool running = false;  // the test after the last result had started, and nothing says why it has no result
  bool failed = false;   // that test has shown a failure that no expectation covers
  bool ended = false;
};

// Folds a header line into a checksum of those that tell one device and driver from another.
void add_to_identity(u32& identity, const char* header);

class Journal {
 public:
  // Holds the file against other runs. Without --output, the other calls do nothing.
  void open(const Options& options);
  // Refuses a file that is no result file, or is from other options. For a file of version 0.1.0, `plan`
  // becomes that version's.
  Earlier read(const Options& options, Plan& plan) const;
  // Drops all but the first `size` bytes.
  void keep(u64 size);

  // False with errno set, and then nothing more is appended.
  bool append(const Line& line, bool durable);
  // Says, in bytes that the file already has, that the test which it names last did not take the machine
  // down.
  void mark_cut_off(bool failed) const;
  void close();

 private:
  const char* path_ = nullptr;
  int fd_ = -1;
  bool broken_ = false;
  u64 size_ = 0;
  u64 announcement_ = 0;  // where the run line of a test without a result starts, or 0
};

}  // namespace clmemtest
