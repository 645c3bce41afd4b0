// Making a random sequence that fails as short as it can be.
#include "base/system.hpp"
#include "runner/process/last_calls.hpp"
#include "runner/process/test_runner.hpp"

namespace clmemtest {
namespace {

constexpr double seconds_to_shrink = 20;

// Drops ever smaller runs of the first `steps` steps, and all after them, for as long as the case still
// fails.
DroppedSteps shrink(size_t steps, Callback<bool(const DroppedSteps&)> still_fails) {
  DroppedSteps dropped;
  for (size_t step = steps; step < most_steps; ++step) dropped.add(step);
  for (size_t length = steps; length > 1;) {
    length = (length + 1) / 2;
    for (size_t step = 0; step < steps;) {
      DroppedSteps trial = dropped;
      size_t taken = 0;
      for (; step < steps && taken < length; ++step) {
        taken += trial.has(step) ? 0 : 1;
        trial.add(step);
      }
      if (taken != 0 && still_fails(trial)) dropped = trial;
    }
  }
  return dropped;
}

bool is_named_in_full(const Options& options, const char* test) {
  bool named = false;
  for (const char* glob : options.patterns) {
    const char* rest = after_prefix(glob, test);
    named = named || (rest != nullptr && (*rest == '\0' || *rest == '/'));
  }
  return named;
}

}  // namespace

// Whether the case fails in the same way.
bool TestRunner::replay(const Task& task, const CaseReport& failure) {
  if (harm_ == Restart::before_next_case) dispatcher_.retire();
  if (!has_worker()) return false;
  const auto show = [&](const char* text) {
    if (task.kind == Task::show_case) judge_.detail(Line("    %s", text).c_str());
  };
  CaseReport report = {};
  const Result result = perform(task, [&](const Message& message) {
    if (message.is(Remark::failure) || message.is(Remark::detail)) show(message.text());
    if (message.kind == Message::case_ended) report = message.report;
  });
  if (report.restart > harm_) harm_ = report.restart;
  if (result.rule != Rule::none) {
    report = report_of_loss(result);
    if (!shrinking_) trace_loss(report, result);
    dispatcher_.shared().worker_status.calls.show(calls_of_a_short_sequence, false, show);
    dispatcher_.retire();
  }
  return report.outcome == failure.outcome && report.rule == failure.rule;
}

// Plays a random sequence again with ever fewer steps.
void TestRunner::shorten(Task task, const CaseReport& failure) {
  // Restarts are slow, so they are for a user who asks about this test.
  const bool may_restart = tracing() || is_named_in_full(options_, task.row->name);
  const auto can_try = [&] {
    return may_restart || (dispatcher_.started() && harm_ != Restart::before_next_case);
  };
  if (!can_try()) return judge_.detail("run it by its name to shrink it");
  task.first_case = dispatcher_.shared().cases_begun - 1;
  task.kind = Task::try_case;
  const double deadline = now() + seconds_to_shrink;
  shrinking_ = true;
  task.dropped = shrink(failure.steps, [&](const DroppedSteps& trial) {
    task.dropped = trial;
    return now() < deadline && can_try() && replay(task, failure);
  });
  shrinking_ = false;

  u32 kept = 0;
  for (size_t step = 0; step < failure.steps; ++step) kept += task.dropped.has(step) ? 0 : 1;
  judge_.detail(
      Phrase("shrunk to %u operation%s, which fail with these calls:", kept, kept == 1 ? "" : "s").c_str());
  // The trace has to show how the worker's programs were made.
  if (tracing()) dispatcher_.retire();
  task.kind = Task::show_case;
  if (!replay(task, failure) && going())
    judge_.detail("run again, they do not fail so: it depends on timing, or on what ran before");
}

}  // namespace clmemtest
