#include "runner/schedule/test_runner.hpp"

#include "runner/worker/last_calls.hpp"

namespace clmemtest {

TestRunner::TestRunner(const Options& options, WorkerManager& workers, const Clock& clock, Judge& judge,
                       ResultWriter& writer)
    : options_(options),
      workers_(workers),
      clock_(clock),
      judge_(judge),
      writer_(writer),
      shrinker_(options, workers, clock, judge.explainer()) {}

bool TestRunner::will_run(const Row& row, Task::Kind kind) {
  // After one failure it asks no more, since a driver that hangs would cost a time-out for each test.
  if (early_failure_ || !workers_.get_ready()) return true;
  Task task{kind, &row};
  task.is_traced = kind != Task::preview;
  EarlyFailure failure{&row, failure_outside_cases(Outcome::fail, Rule::test_can_run), {}};
  bool has_passed_case = false;
  const TaskResult result = workers_.perform(task, [&](const Message& message) {
    if (message.kind == Message::failure) failure.message = message.text;
    if (message.kind != Message::case_ended) return;
    has_passed_case = has_passed_case || message.report.outcome == Outcome::pass;
    if (message.report.outcome == Outcome::fail) failure.report = message.report;
  });
  if (result.end == TaskEnd::interrupted) return true;
  if (result.succeeded() || result.has_outcome(Outcome::skip))
    return kind == Task::preview ? has_passed_case : workers_.shared().cases != 0;

  if (result.lost_the_worker())
    failure = {&row, failure_of_lost_worker(workers_.shared().status, result.end), result.why};
  early_failure_ = failure;
  workers_.worker().stop();
  return true;
}

u32 TestRunner::permille() const {
  if (!rounds_) return 0;
  const SharedState& shared = workers_.shared();
  const u64 begun = max(1, shared.cases_begun);
  return rounds_->permille((1000 * (begun - 1) + shared.status.permille) / max(begun, shared.cases));
}

Line TestRunner::run_rounds(RoundCount& rounds) {
  const auto run_round = [&] { return Round(options_, workers_, shrinker_, judge_, writer_, rounds).run(); };
  const Line skip_reason = run_round();
  if (!skip_reason.empty()) return skip_reason;
  // A new failure ends the rounds. A known one does not, even if no case passes: it may yet turn into a new
  // one.
  while (rounds.wants_more() && (options_.settings.keep_going || !judge_.has_new_failure()) &&
         workers_.may_go_on() && workers_.device_lost() == nullptr) {
    const Line reason = run_round();
    if (!reason.empty()) writer_.note(Line("a later round was skipped: %s", reason.c_str()).c_str());
  }
  return {};
}

Line TestRunner::run(const Row& row, double seconds) {
  RoundCount& rounds = rounds_.emplace(clock_, row, options_.repeat, seconds);
  workers_.begin_test();
  const Line skip_reason = run_rounds(rounds);
  rounds.for_each_measure(options_.settings.keep_going,
                          [&](const Measure& measure) { writer_.measured(row.name, measure); });

  if (early_failure_ && early_failure_->row == &row && !judge_.has_new_failure()) {
    judge_.failure_message(early_failure_->report, early_failure_->message.c_str());
    judge_.explainer().detail("that was before the first test, when the cases were counted for --duration");
    judge_.case_failed(early_failure_->report);
  }
  workers_.end_test(skip_reason.empty());
  if (workers_.device_lost() != nullptr) judge_.test_broken(workers_.device_lost());
  rounds_.reset();
  return skip_reason;
}

}  // namespace clmemtest
