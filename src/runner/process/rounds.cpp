#include "runner/process/rounds.hpp"

#include "base/system.hpp"

namespace clmemtest {

RoundCount::RoundCount(const Row& row, u64 least_rounds, double seconds)
    : row_(&row), least_rounds_(least_rounds), start_(now()), seconds_(seconds) {}

double RoundCount::seconds() const { return now() - start_; }

bool RoundCount::wants_more() const { return before_.ended < least_rounds_ || seconds() < seconds_; }

Task RoundCount::next_task() const {
  Task task{Task::run, row_, before_.ended};
  if (row_->rounds == Rounds::by_itself) {
    task.least_rounds = least_rounds_ - min(least_rounds_, before_.ended);
    task.deadline = start_ + seconds_;
    task.test_start = start_;
  }
  return task;
}

void RoundCount::add(const RoundsDone& done) {
  own_.ended = max(own_.ended, done.ended);
  own_.failed += done.failed;
}

u64 RoundCount::note_failure(const RoundsDone& done, Outcome ending) {
  if (before_.first_failure == 0) before_.first_failure = done.failed != 0 ? done.first_failure : now();
  return before_.ended + max(1, done.ended + (ending != Outcome::fail ? 1 : 0));
}

void RoundCount::end_task(Outcome outcome) {
  // A worker has not counted the round in which it was lost.
  const u64 lost = outcome == Outcome::crash || outcome == Outcome::timeout ? 1 : 0;
  const u64 rounds = max(1, own_.ended + lost);
  before_.ended += rounds;
  before_.failed += min(rounds, max(own_.failed + lost, outcome == Outcome::fail ? 1 : 0));
  own_ = {};
}

u32 RoundCount::permille(u64 of_round) const {
  return static_cast<u32>(min(1000, seconds_ != 0 ? static_cast<u64>(1000 * seconds() / seconds_)
                                    : row_->rounds == Rounds::by_itself
                                        ? of_round
                                        : (1000 * before_.ended + of_round) / least_rounds_));
}

void RoundCount::print(Tap& tap, bool keep_going) const {
  if (before_.ended <= 1 && before_.failed == 0) return;
  if (least_rounds_ == 1 && seconds_ == 0) return;
  const auto measure = [&](const Word& text) {
    tap.remark(Remark::measure, Line("%s %s", row_->name, text.c_str()).c_str());
  };
  measure(Word("rounds %llu count", before_.ended));
  if (keep_going) measure(Word("failed_rounds %llu count", before_.failed));
  if (before_.first_failure != 0) measure(Word("first_failure %.3f s", before_.first_failure - start_));
}

}  // namespace clmemtest
