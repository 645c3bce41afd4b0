// Shows how far a run has come: in one status line if stderr is a terminal, and else in occasional comments.
#pragma once

#include "runner/schedule/plan_runner.hpp"

namespace clmemtest {

// "[=====     ] 120/480 tests, 3 failed: sub_fill 12 s 40%", within 79 columns.
Line status_text(const Totals& totals, u64 planned_tests, const Progress& progress);

class StatusLine {
 public:
  // Replaces what is shown.
  void draw(const Line& text);
  void erase() { draw({}); }

 private:
  Line shown_;
};

class ProgressDisplay : NonCopyable {
 public:
  // Without a status line it prints comments.
  ProgressDisplay(const Options& options, const Clock& clock, LineSink& lines, StatusLine* status_line);

  void test_started() { last_comment_ = 0; }
  // To be called often. It shows something only now and then.
  void update(const Totals& totals, u64 planned_tests, const Progress& progress);

 private:
  const Options& options_;
  const Clock& clock_;
  LineSink& lines_;
  StatusLine* status_line_;
  double next_draw_;
  double last_comment_ = 0;  // in seconds of the test
};

}  // namespace clmemtest
