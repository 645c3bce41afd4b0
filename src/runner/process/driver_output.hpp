// What the driver prints, as a bounded number of bounded lines. Each is shown once in a run, then counted.
#pragma once

#include "runner/process/task.hpp"

namespace clmemtest {

class DriverOutput {
 public:
  void take(Span<const char> bytes, Hear hear);
  // After a crash the last line is shown even if it came before: it may be the driver's assertion.
  void end_task(Hear hear, bool crashed);
  void end_test(Hear hear);
  // Says how often each line came that came more than once.
  void end_run(Hear hear) const;

 private:
  struct Seen {
    char text[sizeof(Phrase)];
    u64 count;
  };

  void end_line(Hear hear);

  char line_[sizeof(Phrase)] = {};
  size_t length_ = 0;
  u64 new_lines_ = 0;  // in this test
  const Seen* last_repeat_ = nullptr;
  Seen seen_[128] = {};
  size_t next_ = 0;
};

}  // namespace clmemtest
