// Takes one test after another through its rounds.
#pragma once

#include "runner/schedule/round.hpp"

namespace clmemtest {

class TestRunner : NonCopyable {
 public:
  TestRunner(const Options& options, WorkerManager& workers, const Clock& clock, Judge& judge,
             ResultWriter& writer);

  // Whether the test is going to run, as far as a task of the kind `count_cases` or `preview` can tell.
  bool will_run(const Row& row, Task::Kind kind);
  // Repeats the test for at least `seconds`. Its cases go to the judge. Returns the reason if it skips.
  Line run(const Row& row, double seconds);

  // Of the test that is running, or 0.
  double seconds() const { return rounds_ ? rounds_->seconds() : 0; }
  u32 permille() const;

 private:
  // A failure that will_run() has met. It waits for its test's turn.
  struct EarlyFailure {
    const Row* row;
    CaseReport report;
    Line message;
  };

  Line run_rounds(RoundCount& rounds);

  const Options& options_;
  WorkerManager& workers_;
  const Clock& clock_;
  Judge& judge_;
  ResultWriter& writer_;
  Shrinker shrinker_;
  std::optional<RoundCount> rounds_;
  std::optional<EarlyFailure> early_failure_;
};

}  // namespace clmemtest
