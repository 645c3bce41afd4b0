// The rounds of one test, for --repeat and --duration: how many are wanted, have run and have failed.
#pragma once

#include "runner/schedule/surroundings.hpp"
#include "runner/worker/task.hpp"

namespace clmemtest {

// The runner usually gives a worker one task for each round. A row with Rounds::by_itself gets one task for
// all its rounds, and its cases count them.
class RoundCount {
 public:
  RoundCount(const Clock& clock, const Row& row, u64 least_rounds, double least_seconds);

  bool wants_more() const;
  Task next_task() const;
  // Adds what the cases in one worker have counted of that task.
  void add(const RoundsDone& counted);
  // Notes that a case has just failed, and returns how many rounds a rerun needs to get there.
  u64 note_failure(const RoundsDone& counted, bool round_is_unfinished);
  // `lost_worker`: a crash or time-out has ended a round that the cases could not count.
  void end_task(bool failed, bool lost_worker);

  double seconds() const { return clock_.now() - start_; }
  // How far the test has come, if the current task has come so far.
  u32 permille(u64 of_task) const;
  // Visits the measures of a test that was repeated.
  void for_each_measure(bool keep_going, Callback<void(const Measure&)> visit) const;

 private:
  const Clock& clock_;
  const Row& row_;
  u64 least_rounds_;
  double least_seconds_;
  double start_;
  RoundsDone earlier_tasks_ = {};
  RoundsDone this_task_ = {};
};

}  // namespace clmemtest
