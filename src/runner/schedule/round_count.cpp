#include "runner/schedule/round_count.hpp"

namespace clmemtest {

RoundCount::RoundCount(const Clock& clock, const Row& row, u64 least_rounds, double least_seconds)
    : clock_(clock),
      row_(row),
      least_rounds_(least_rounds),
      least_seconds_(least_seconds),
      start_(clock.now()) {}

bool RoundCount::wants_more() const {
  return earlier_tasks_.ended < least_rounds_ || seconds() < least_seconds_;
}

Task RoundCount::next_task() const {
  Task task{Task::run, &row_, earlier_tasks_.ended};
  if (row_.rounds == Rounds::by_itself) {
    task.least_rounds = least_rounds_ - min(least_rounds_, earlier_tasks_.ended);
    task.deadline = least_seconds_ > 0 ? start_ + least_seconds_ : 0;
    task.test_start = start_;
  }
  return task;
}

void RoundCount::add(const RoundsDone& counted) {
  this_task_.ended = max(this_task_.ended, counted.ended);
  this_task_.failed += counted.failed;
}

u64 RoundCount::note_failure(const RoundsDone& counted, bool round_is_unfinished) {
  if (earlier_tasks_.first_failure == 0)
    earlier_tasks_.first_failure = counted.failed != 0 ? counted.first_failure : clock_.now();
  return earlier_tasks_.ended + max(1, counted.ended + (round_is_unfinished ? 1 : 0));
}

void RoundCount::end_task(bool failed, bool lost_worker) {
  const u64 uncounted = lost_worker ? 1 : 0;
  const u64 rounds = max(1, this_task_.ended + uncounted);
  earlier_tasks_.ended += rounds;
  earlier_tasks_.failed += clamp(this_task_.failed + uncounted, failed ? 1 : 0, rounds);
  this_task_ = {};
}

u32 RoundCount::permille(u64 of_task) const {
  u64 permille = of_task;
  if (least_seconds_ != 0) {
    permille = static_cast<u64>(1000 * seconds() / least_seconds_);
  } else if (row_.rounds == Rounds::by_runner) {
    permille = (1000 * earlier_tasks_.ended + of_task) / least_rounds_;
  }
  return static_cast<u32>(min(1000, permille));
}

void RoundCount::for_each_measure(bool keep_going, Callback<void(const Measure&)> visit) const {
  const RoundsDone& done = earlier_tasks_;
  const bool was_to_repeat = least_rounds_ != 1 || least_seconds_ != 0;
  if (!was_to_repeat || (done.ended <= 1 && done.failed == 0)) return;
  visit({"rounds", static_cast<double>(done.ended), "count"});
  if (keep_going) visit({"failed_rounds", static_cast<double>(done.failed), "count"});
  if (done.first_failure != 0) visit({"first_failure", done.first_failure - start_, "s"});
}

}  // namespace clmemtest
