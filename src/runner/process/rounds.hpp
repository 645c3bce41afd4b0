// The rounds of one test, for --repeat and --duration: how many are wanted, have run and have failed.
#pragma once

#include "runner/process/task.hpp"
#include "runner/report/tap.hpp"

namespace clmemtest {

class RoundCount {
 public:
  RoundCount() = default;
  RoundCount(const Row& row, u64 least_rounds, double seconds);

  bool wants_more() const;
  // It is for one round, or for all that are left if the test runs its own.
  Task next_task() const;
  // What one worker has done of that task.
  void add(const RoundsDone& done);
  // How many rounds a rerun needs to reach the failure of a case that has just ended so.
  u64 note_failure(const RoundsDone& done, Outcome ending);
  void end_task(Outcome outcome);

  double seconds() const;
  u32 permille(u64 of_round) const;
  void print(Tap& tap, bool keep_going) const;

 private:
  const Row* row_ = nullptr;
  u64 least_rounds_ = 1;
  double start_ = 0;
  double seconds_ = 0;
  RoundsDone before_ = {};  // the task in hand
  RoundsDone own_ = {};     // as the cases count them, in that task
};

}  // namespace clmemtest
