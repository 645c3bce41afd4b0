// What the driver prints, as a bounded number of bounded lines. Each is shown once in a run, then counted.
#pragma once

#include "runner/worker/task.hpp"

namespace clmemtest {

class DriverOutput {
 public:
  void take(Span<const char> bytes, OnMessage on_message);
  // After a crash the last line is shown even if it came before: it may be the driver's assertion.
  void end_task(OnMessage on_message, bool crashed);
  // Says how many lines were left out.
  void end_test(OnMessage on_message);
  // Says how often each line came that came more than once.
  void end_run(OnMessage on_message) const;

 private:
  struct Seen {
    char text[sizeof(Phrase)];
    u64 count;
  };

  void end_line(OnMessage on_message);

  char line_[sizeof(Phrase)] = {};
  size_t length_ = 0;
  u64 new_lines_ = 0;                  // in this test
  const Seen* last_repeat_ = nullptr;  // the latest line, if it had come before
  Seen seen_[128] = {};
  size_t next_ = 0;  // the place in seen_ to try first for a new line
};

}  // namespace clmemtest
