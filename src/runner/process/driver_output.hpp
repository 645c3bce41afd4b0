// What the driver prints, as a bounded number of bounded lines. Each is shown once in a run, then counted.
#pragma once

#include "harness/core/session.hpp"

namespace clmemtest {

class DriverOutput {
 public:
  void take(Span<const char> bytes, Reporter& reporter);
  // After a crash the last line is shown even if it came before: it may be the driver's assertion.
  void end_task(Reporter& reporter, bool crashed);
  // Says how often each line came that came more than once.
  void end_run(Reporter& reporter) const;

 private:
  struct Seen {
    char text[sizeof(Phrase)];
    u64 count;
  };

  void end_line(Reporter& reporter);

  char line_[sizeof(Phrase)] = {};
  size_t length_ = 0;
  u64 new_lines_ = 0;  // in this task
  const Seen* last_repeat_ = nullptr;
  Seen seen_[128] = {};
  size_t next_ = 0;
};

}  // namespace clmemtest
