#include "runner/process/test_runner.hpp"

#include <cstring>

#include "base/system.hpp"
#include "runner/process/last_calls.hpp"
#include "runner/process/shrink.hpp"

namespace clmemtest {
namespace {

constexpr u32 most_crashes = 4;
constexpr const char* cut_off = "after the run was cut off";
constexpr u32 timeouts_before_probe = 3;
constexpr double seconds_to_come_back = 5;  // a device may be in the middle of a reset
constexpr double seconds_to_shrink = 20;
constexpr size_t calls_before_first_crash = 12;
constexpr size_t calls_before_later_crashes = 4;

bool is_lost(const Result& result) {
  return result.outcome == Outcome::crash || result.outcome == Outcome::timeout;
}

void trace_loss(const CaseReport& report, const Result& result) {
  trace("%s %s %s %s", result.outcome == Outcome::crash ? "crashed" : "hung",
        class_name(class_of(report.rule)), rule_id(report.rule).c_str(), result.why.c_str());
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

TestRunner::TestRunner(const Options& options, Dispatcher& dispatcher, Tap& tap, Judge& judge,
                       KernelLog& kernel_log)
    : options_(options), dispatcher_(dispatcher), tap_(tap), judge_(judge), kernel_log_(kernel_log) {}

bool TestRunner::going() const { return stop_signal() == 0 && tap_.trouble() == nullptr; }

Result TestRunner::perform(Task task, Hear hear) {
  task.traced = !shrinking_;
  const Result result = dispatcher_.perform(task, hear, [&] {
    if (task.row != nullptr) {
      const Shared& shared = dispatcher_.shared();
      const u64 begun = max(1, shared.cases_begun);
      const u64 of_round = (1000 * (begun - 1) + shared.pulse.permille) / max(begun, shared.cases);
      const double seconds = now() - start_;
      const u64 permille = seconds_ != 0 ? static_cast<u64>(1000 * seconds / seconds_)
                                         : (1000 * task.round + of_round) / options_.repeat;
      kernel_log_.relay(tap_);
      tap_.progress(task.row->name, seconds, static_cast<u32>(min(1000, permille)));
    }
    return going();
  });
  if (const int error = dispatcher_.shared().pulse.calls.trace_error; error != 0 && options_.trace != nullptr)
    tap_.cannot_write(options_.trace, error);
  return result;
}

Result TestRunner::start(Hear hear) {
  const Result result = perform({Task::start}, hear);
  dispatcher_.driver_output().end_test(hear);
  device_ = result.device;
  judge_.pin(device_);
  return result;
}

// Starts one if need be.
bool TestRunner::has_worker() {
  if (going() && lost_.empty() && !dispatcher_.started()) restart();
  return going() && lost_.empty();
}

void TestRunner::restart() {
  first_in_worker_ = nullptr;
  harm_ = Harm::none;
  const double deadline = now() + seconds_to_come_back;
  for (u32 tries = 1;; sleep_for(0.25 * tries++)) {
    const Result start = perform({Task::restart}, [&](const Message& message) {
      if (message.is(Remark::output)) tap_.remark(Remark::output, message.text());
    });
    // With the device gone, the choice may fall on another one.
    const bool started = start.outcome == Outcome::pass;
    if (!going() || (started && start.device.identity == device_.identity)) return;
    dispatcher_.stop();
    if (now() < deadline) continue;
    tap_.comment("detail: ", started ? "another device has taken this one's place" : start.why.c_str());
    lost_ = Phrase("the driver did not start again");
    return;
  }
}

void TestRunner::probe() {
  timeouts_in_a_row_ = 0;
  const Result result = perform({Task::probe}, [&](const Message& message) {
    if (message.is(Remark::output)) tap_.remark(Remark::output, message.text());
    if (message.is(Remark::failure)) tap_.comment("detail: probing the device: ", message.text());
  });
  if (result.outcome == Outcome::pass || !going()) return;
  dispatcher_.stop();
  lost_ = Phrase("the device is dead: after %u time-outs in a row it failed a 64-byte write and read",
                 timeouts_before_probe);
  if (!result.why.empty()) tap_.comment("detail: probing the device: ", result.why.c_str());
}

// Whether the case fails in the same way.
bool TestRunner::replay(const Task& task, const CaseReport& failure) {
  if (harm_ == Harm::later_cases) dispatcher_.retire();
  if (!has_worker()) return false;
  const auto show = [&](const char* text) {
    if (task.kind == Task::show_case) judge_.detail(Line("    %s", text).c_str());
  };
  CaseReport report = {};
  const Result result = perform(task, [&](const Message& message) {
    if (message.is(Remark::failure) || message.is(Remark::detail)) show(message.text());
    if (message.kind == Message::case_ended) report = message.report;
  });
  if (report.harm > harm_) harm_ = report.harm;
  if (result.rule != Rule::none) {
    report = report_of_loss(result);
    if (!shrinking_) trace_loss(report, result);
    dispatcher_.shared().pulse.calls.show(calls_of_a_short_sequence, false, show);
    dispatcher_.retire();
  }
  return report.outcome == failure.outcome && report.rule == failure.rule;
}

// Plays a random sequence again with ever fewer steps.
void TestRunner::shorten(Task task, const CaseReport& failure) {
  // Restarts are slow, so they are for a user who asks about this test.
  const bool may_restart = tracing() || is_named_in_full(options_, task.row->name);
  const auto can_try = [&] { return may_restart || (dispatcher_.started() && harm_ != Harm::later_cases); };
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

void TestRunner::conclude_case(const Task& task, const CaseReport& report) {
  const bool first = !judge_.failed() && !judge_.is_known(report);
  if (first_failure_ == 0) first_failure_ = now();
  const RoundsDone& own = dispatcher_.shared().pulse.rounds;
  if (const u64 rounds = task.round + max(1, own.ended + (report.outcome != Outcome::fail ? 1 : 0));
      rounds > 1)
    judge_.set_rounds(Word(" --repeat %llu", rounds));
  if (first && first_in_worker_ != task.row) {
    judge_.detail(
        Phrase("the tests from %s on ran before it in this worker; if it passes alone, one of them spoils it",
               first_in_worker_->name)
            .c_str());
  }
  if (first && report.steps != 0 && report.outcome != Outcome::timeout && going()) shorten(task, report);
  judge_.finding(report);
}

void TestRunner::count_own_rounds(const RoundsDone& done) {
  own_rounds_.ended = max(own_rounds_.ended, done.ended);
  own_rounds_.failed += done.failed;
  if (done.failed != 0 && (first_failure_ == 0 || done.first_failure < first_failure_))
    first_failure_ = done.first_failure;
}

void TestRunner::hear(const Task& task, const Message& message) {
  const CaseReport& report = message.report;
  if (message.is(Remark::failure)) return judge_.failure(report, message.text());
  if (message.is(Remark::detail)) return judge_.detail(message.text());
  if (message.is(Remark::note)) return judge_.note(message.text());
  if (message.kind == Message::remark) return tap_.remark(message.remark_kind, message.text());
  if (report.outcome == Outcome::pass) return judge_.passed(report.name);
  if (report.outcome == Outcome::skip) return task.round == 0 ? judge_.skipped(message.text()) : void();
  if (report.harm > harm_) harm_ = report.harm;
  // The worker halts after a sequence, which can be shortened once it has.
  report.steps != 0 ? judge_.hold(report) : conclude_case(task, report);
}

// A case that had failed already keeps its rule and its call.
CaseReport TestRunner::report_of_loss(const Result& result) const {
  const Pulse& pulse = dispatcher_.shared().pulse;
  CaseReport report = current_case(pulse);
  if (report.outcome != Outcome::fail) {
    if (!report.made_illegal_call || class_of(report.rule) != FindingClass::validation)
      report.rule = result.rule;
    report.call = suspect_call(pulse.calls);
  }
  if (result.rule == Rule::test_can_run) report.rule = result.rule;
  report.outcome = result.outcome;
  return report;
}

void TestRunner::blame_lost_worker(const Task& task, const Result& result) {
  const Pulse& pulse = dispatcher_.shared().pulse;
  const CaseReport report = report_of_loss(result);
  trace_loss(report, result);
  judge_.failure(report, result.why.c_str());
  if (pulse.devices[0] != '\0')
    judge_.detail(Phrase("on %.*s", static_cast<int>(sizeof pulse.devices), pulse.devices).c_str());
  pulse.calls.show(crashes_ == 0 ? calls_before_first_crash : calls_before_later_crashes, true,
                   [&](const char* call) { judge_.detail(Line("after: %s", call).c_str()); });
  timed_out_ = timed_out_ || result.outcome == Outcome::timeout;
  crashes_ += result.outcome == Outcome::crash ? 1 : 0;
  dispatcher_.retire();
  conclude_case(task, report);
}

// False if no further round may follow.
bool TestRunner::run_round(Task task, Result& of_round) {
  cases_passed_ = 0;
  u32& cases = task.cases;
  for (u32 tried_again = ~0U;;) {
    if (harm_ == Harm::later_cases) dispatcher_.retire();
    if (!has_worker()) {
      judge_.left(cases - task.first_case, lost_.empty() ? cut_off : "after the device was lost");
      return false;
    }
    if (first_in_worker_ == nullptr) first_in_worker_ = task.row;
    const Result result = perform(task, [&](const Message& message) { hear(task, message); });
    // Only a failure ends a task before the last case.
    if (cases == 0) of_round = result;
    const Shared& shared = dispatcher_.shared();
    const bool advanced = shared.cases_begun > task.first_case;
    if (shared.cases != 0) cases = shared.cases;
    cases_passed_ += shared.cases_passed;
    count_own_rounds(shared.pulse.rounds);
    task.first_case = static_cast<u32>(min(max(shared.cases_begun, task.first_case), cases));

    // A failure stands even if the worker did not live to finish it.
    const CaseReport in_hand = current_case(shared.pulse);
    const bool blamed =
        result.rule != Rule::none && (harm_ == Harm::none || shared.cases_begun == tried_again);
    if (const CaseReport* pending = judge_.pending();
        pending != nullptr && !(blamed && strcmp(pending->name, in_hand.name) == 0)) {
      const CaseReport report = *pending;
      is_lost(result) ? judge_.finding(report) : conclude_case(task, report);
    }
    if (blamed) {
      blame_lost_worker(task, result);
    } else if (result.rule != Rule::none) {
      // Wrong data can mean that the driver has overrun its own heap, so a fresh worker has the say.
      tap_.comment("detail: ", Line("an earlier failure may have caused this, so %s runs again: %s",
                                    in_hand.name, result.why.c_str())
                                   .c_str());
      tried_again = shared.cases_begun;
      if (advanced) --task.first_case;
      dispatcher_.retire();
      continue;
    }

    const char* cause = !going()                       ? cut_off
                        : is_lost(result) && !advanced ? "after a crash or time-out between cases"
                        : options_.settings.keep_going ? nullptr
                        : timed_out_                   ? "after a time-out"
                        : crashes_ == most_crashes     ? "after 4 crashes"
                                                       : nullptr;
    if (cause != nullptr) judge_.left(cases - task.first_case, cause);
    if (cause != nullptr || !advanced || task.first_case == cases) return cause == nullptr;
    if (result.outcome == Outcome::timeout && has_worker()) probe();
  }
}

Result TestRunner::run(const Row& row, double seconds) {
  start_ = now();
  seconds_ = seconds;
  crashes_ = 0;
  timed_out_ = false;
  if (has_worker() && timeouts_in_a_row_ == timeouts_before_probe) probe();

  Result result;
  u64 rounds = 0;
  u64 failed_rounds = 0;
  first_failure_ = 0;
  const bool keep_going = options_.settings.keep_going;
  for (bool more = true; more;) {
    Task task{Task::run, &row, rounds};
    if (row.rounds == Rounds::by_itself) {
      task.least_rounds = options_.repeat - min(options_.repeat, rounds);
      task.deadline = start_ + seconds;
    }
    own_rounds_ = {};
    more = run_round(task, result) && result.outcome != Outcome::skip;
    // The round in which a worker was lost has not been counted by it.
    const u64 lost = is_lost(result) && going() ? 1 : 0;
    const u64 ran = max(1, own_rounds_.ended + lost);
    rounds += ran;
    failed_rounds += min(ran, max(own_rounds_.failed + lost, result.outcome == Outcome::fail ? 1 : 0));
    // A known failure must not cost the other cases their rounds.
    more = more && (keep_going || (!judge_.failed() && cases_passed_ != 0)) &&
           (rounds < options_.repeat || now() < start_ + seconds);
  }
  const auto measure = [&](const Phrase& text) {
    tap_.remark(Remark::measure, Line("%s %s", row.name, text.c_str()).c_str());
  };
  if (rounds > 1) measure(Phrase("rounds %llu count", rounds));
  if (rounds > 1 && keep_going) measure(Phrase("failed_rounds %llu count", failed_rounds));
  if (rounds > 1 && first_failure_ != 0) measure(Phrase("first_failure %.3f s", first_failure_ - start_));
  dispatcher_.driver_output().end_test(
      [&](const Message& message) { tap_.remark(Remark::output, message.text()); });
  if (!lost_.empty()) judge_.broken(lost_.c_str());

  if (result.outcome != Outcome::skip) timeouts_in_a_row_ = timed_out_ ? timeouts_in_a_row_ + 1 : 0;
  if (options_.isolate || harm_ != Harm::none || dispatcher_.bloated()) dispatcher_.retire();
  return result;
}

}  // namespace clmemtest
