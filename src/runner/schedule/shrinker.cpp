#include "runner/schedule/shrinker.hpp"

#include <algorithm>

#include "runner/worker/last_calls.hpp"

namespace clmemtest {
namespace {

constexpr double seconds_to_shrink = 20;

bool is_named_in_full(const Options& options, const char* test) {
  return std::any_of(options.patterns.begin(), options.patterns.end(), [&](const char* pattern) {
    const char* rest = after_prefix(pattern, test);
    return rest != nullptr && (*rest == '\0' || *rest == '/');
  });
}

}  // namespace

DroppedSteps minimize(size_t steps, Callback<bool(const DroppedSteps&)> still_fails) {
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

// Whether the case ends in the same way, and breaks the same rule.
bool Shrinker::fails_again(const Task& task, const CaseReport& failure) {
  if (!workers_.get_ready(task.is_traced)) return false;
  const auto show = [&](const char* text) {
    if (task.kind == Task::show_sequence) explainer_.detail(Line("    %s", text).c_str());
  };
  CaseReport report = {};
  const TaskResult result = workers_.perform(task, [&](const Message& message) {
    if (message.kind == Message::failure || message.kind == Message::detail) show(message.text.c_str());
    if (message.kind == Message::call) show(Line("after: %s", message.text.c_str()).c_str());
    if (message.kind == Message::case_ended) report = message.report;
  });
  workers_.note_case(report);
  if (result.lost_the_worker()) {
    const WorkerStatus& status = workers_.shared().status;
    report = failure_of_lost_worker(status, result.end);
    if (task.is_traced) trace_lost_worker(report, result.why.c_str());
    status.calls.show(calls_shown_of_shrunk_sequence, false, show);
  }
  return report.outcome == failure.outcome && report.rule == failure.rule;
}

Span<const Traits> Shrinker::shrink(Task task, const CaseReport& failure) {
  // A try is slow if it needs a fresh worker or many repetitions. That is only for a user who asks about this
  // test.
  const bool has_trace = options_.trace != nullptr;
  const bool is_asked_for = has_trace || is_named_in_full(options_, task.row->name);
  const auto can_try = [&] {
    return is_asked_for || (workers_.has_usable_worker() && !task.row->needs.looks_for_leaks);
  };
  if (!can_try()) {
    explainer_.detail("run it by its name to shrink it");
    return {};
  }

  task.kind = Task::try_sequence;
  task.first_case = workers_.shared().cases_begun - 1;
  task.is_traced = false;
  const double deadline = clock_.now() + seconds_to_shrink;
  task.dropped = minimize(failure.steps, [&](const DroppedSteps& trial) {
    task.dropped = trial;
    return clock_.now() < deadline && can_try() && fails_again(task, failure);
  });

  u32 kept = 0;
  for (size_t step = 0; step < failure.steps; ++step) kept += task.dropped.has(step) ? 0 : 1;
  explainer_.detail(
      Phrase("shrunk to %u operation%s, which fail with these calls:", kept, kept == 1 ? "" : "s").c_str());
  // The trace has to show how the worker's programs were made, so it gets a fresh worker.
  if (has_trace) workers_.worker().stop();
  trace("shrunk");
  task.kind = Task::show_sequence;
  task.is_traced = true;
  if (fails_again(task, failure)) {
    return failure.outcome == Outcome::fail ? workers_.calls_of_case()
                                            : workers_.shared().status.calls.traits.up_to_failure();
  }
  if (workers_.may_go_on())
    explainer_.detail("run again, they do not fail so: it depends on timing, or on what ran before");
  return {};
}

}  // namespace clmemtest
