#include "runner/process/test_runner.hpp"

#include <cstring>
#include <utility>

#include "base/system.hpp"
#include "runner/process/last_calls.hpp"

namespace clmemtest {
namespace {

constexpr u32 most_crashes = 4;
constexpr u32 most_measures = 4000;  // of one test, however often it starts again
constexpr const char* cut_off = "after the run was cut off";
constexpr u32 timeouts_before_probe = 3;
constexpr double seconds_to_come_back = 5;  // a device may be in the middle of a reset
constexpr size_t calls_before_first_crash = 12;
constexpr size_t calls_before_later_crashes = 4;

bool is_lost(const Result& result) {
  return result.outcome == Outcome::crash || result.outcome == Outcome::timeout;
}

}  // namespace

TestRunner::TestRunner(const Options& options, Dispatcher& dispatcher, Tap& tap, Judge& judge,
                       KernelLog& kernel_log)
    : options_(options), dispatcher_(dispatcher), tap_(tap), judge_(judge), kernel_log_(kernel_log) {}

bool TestRunner::going() const { return stop_signal() == 0 && tap_.trouble() == nullptr; }

Result TestRunner::perform(Task task, Hear hear) {
  task.traced = !shrinking_ && task.kind != Task::look;
  const Result result = dispatcher_.perform(task, hear, [&] {
    if (task.kind >= Task::run) {
      const Shared& shared = dispatcher_.shared();
      const u64 begun = max(1, shared.cases_begun);
      const u64 of_round = (1000 * (begun - 1) + shared.worker_status.permille) / max(begun, shared.cases);
      kernel_log_.relay(tap_);
      tap_.progress(task.row->name, rounds_.seconds(), rounds_.permille(of_round));
    }
    return going();
  });
  if (const int error = dispatcher_.shared().worker_status.calls.trace_error;
      error != 0 && options_.trace != nullptr)
    tap_.cannot_write(options_.trace, error);
  return result;
}

Result TestRunner::start(Hear hear) {
  Result result = perform({Task::start}, hear);
  device_ = result.device;
  if (result.outcome == Outcome::pass) {
    result = perform({Task::reach}, hear);
    // The tests will say what is wrong with such a driver.
    if (result.rule != Rule::none) {
      send_remark(
          hear, Remark::header,
          Line("reach: a pass cannot show that the device was reached: %s", result.why.c_str()).c_str());
      result = {};
    }
  }
  dispatcher_.driver_output().end_test(hear);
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
  harm_ = Restart::none;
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

void TestRunner::probe(const char* occasion) {
  const Result result = perform({Task::probe}, [&](const Message& message) {
    if (message.is(Remark::output)) tap_.remark(Remark::output, message.text());
    if (message.is(Remark::failure)) tap_.comment("detail: probing the device: ", message.text());
  });
  if (result.outcome == Outcome::pass || !going()) return;
  dispatcher_.stop();
  lost_ = Phrase("the device is dead: after %s it failed a 64-byte write and read", occasion);
  if (!result.why.empty()) tap_.comment("detail: probing the device: ", result.why.c_str());
}

void TestRunner::conclude_case(const Task& task, const CaseReport& report) {
  const bool first = !judge_.failed() && !judge_.is_known(report);
  if (const u64 rounds = rounds_.note_failure(dispatcher_.shared().worker_status.rounds, report.outcome);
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

void TestRunner::hear(const Task& task, const Message& message) {
  const CaseReport& report = message.report;
  if (message.is(Remark::failure)) return judge_.failure(report, message.text());
  if (message.is(Remark::detail)) return judge_.detail(message.text());
  if (message.is(Remark::note)) return judge_.note(message.text());
  if (message.is(Remark::measure) && ++measures_ > most_measures)
    return judge_.note("further measures are left out");
  if (message.kind == Message::remark) return tap_.remark(message.remark_kind, message.text());
  if (report.outcome == Outcome::pass) return judge_.passed(report.name);
  if (report.outcome == Outcome::skip) return task.round == 0 ? judge_.skipped(message.text()) : void();
  if (report.restart > harm_) harm_ = report.restart;
  // The worker halts after a sequence, which can be shortened once it has.
  report.steps != 0 ? judge_.hold(report) : conclude_case(task, report);
}

// A case that had failed already keeps its rule and its call.
CaseReport TestRunner::report_of_loss(const Result& result) const {
  const WorkerStatus& worker_status = dispatcher_.shared().worker_status;
  CaseReport report = current_case(worker_status);
  if (report.outcome != Outcome::fail) {
    if (!report.made_illegal_call || class_of(report.rule) != FindingClass::validation)
      report.rule = result.rule;
    report.call = suspect_call(worker_status.calls);
  }
  if (result.rule == Rule::test_can_run) report.rule = result.rule;
  report.outcome = result.outcome;
  return report;
}

void TestRunner::blame_lost_worker(const Task& task, const Result& result) {
  const WorkerStatus& worker_status = dispatcher_.shared().worker_status;
  const CaseReport report = report_of_loss(result);
  trace_loss(report, result);
  judge_.failure(report, result.why.c_str());
  if (worker_status.devices[0] != '\0')
    judge_.detail(
        Phrase("on %.*s", static_cast<int>(sizeof worker_status.devices), worker_status.devices).c_str());
  worker_status.calls.show(crashes_ == 0 ? calls_before_first_crash : calls_before_later_crashes, true,
                           [&](const char* call) { judge_.detail(Line("after: %s", call).c_str()); });
  if (result.outcome == Outcome::timeout) timed_out_ = wants_probe_ = true;
  // A known failure must not hide other cases. A line for the whole test gives them up anyway.
  if (!judge_.is_known_by_case(report)) ++(result.outcome == Outcome::crash ? crashes_ : hangs_);
  dispatcher_.retire();
  conclude_case(task, report);
}

// Why the round's other cases are left, or null.
const char* TestRunner::cause_to_leave(const Result& result, bool advanced) const {
  if (!going()) return cut_off;
  if (is_lost(result) && !advanced) return "after a crash or time-out between cases";
  if (options_.settings.keep_going) return nullptr;
  if (hangs_ != 0) return "after a time-out";
  return crashes_ == most_crashes ? "after 4 crashes" : nullptr;
}

Result TestRunner::run_round(Task task) {
  Result of_round;
  cases_passed_ = crashes_ = hangs_ = 0;
  u32& cases = task.cases;
  for (u32 tried_again = ~0U;;) {
    if (harm_ == Restart::before_next_case) dispatcher_.retire();
    if (std::exchange(wants_probe_, false) && has_worker()) probe("a time-out");
    if (!has_worker()) {
      judge_.left(cases - task.first_case, lost_.empty() ? cut_off : "after the device was lost");
      return of_round;
    }
    if (first_in_worker_ == nullptr) first_in_worker_ = task.row;
    const Result result = perform(task, [&](const Message& message) { hear(task, message); });
    // Only a failure ends a task before the last case.
    if (cases == 0) of_round = result;
    const Shared& shared = dispatcher_.shared();
    const bool advanced = shared.cases_begun > task.first_case;
    if (shared.cases != 0) cases = shared.cases;
    cases_passed_ += shared.cases_passed;
    rounds_.add(shared.worker_status.rounds);
    task.first_case = static_cast<u32>(min(max(shared.cases_begun, task.first_case), cases));

    // A failure stands even if the worker did not live to finish it.
    const CaseReport in_hand = current_case(shared.worker_status);
    const bool blamed =
        result.rule != Rule::none && (harm_ == Restart::none || shared.cases_begun == tried_again);
    if (const CaseReport* pending = judge_.pending();
        pending != nullptr && !(blamed && strcmp(pending->name, in_hand.name) == 0)) {
      const CaseReport report = *pending;
      is_lost(result) ? judge_.finding(report) : conclude_case(task, report);
    }
    if (blamed) {
      blame_lost_worker(task, result);
    } else if (result.rule != Rule::none) {
      // Wrong data can mean that the driver has overrun its own heap, so a fresh worker has the say.
      if (++second_tries_ <= most_crashes) {
        tap_.comment("detail: ", Line("an earlier failure may have caused this, so %s runs again: %s",
                                      in_hand.name, result.why.c_str())
                                     .c_str());
      }
      tried_again = shared.cases_begun;
      if (advanced) --task.first_case;
      dispatcher_.retire();
      continue;
    }

    const char* cause = cause_to_leave(result, advanced);
    if (cause != nullptr) judge_.left(cases - task.first_case, cause);
    if (cause != nullptr || !advanced || task.first_case == cases) return of_round;
  }
}

bool TestRunner::has_cases(const Row& row, Task::Kind kind) {
  if (early_.row != nullptr || !has_worker()) return true;
  const Result result = perform({kind, &row}, [&](const Message& message) {
    if (message.is(Remark::failure)) early_.text = message.content.why;
    if (message.kind == Message::case_ended) early_.report = message.report;
  });
  const Shared& shared = dispatcher_.shared();
  if (result.outcome == Outcome::skip || result.outcome == Outcome::pass)
    return (kind == Task::count ? shared.cases : shared.cases_passed) != 0;
  if (is_lost(result)) early_ = {&row, report_of_loss(result), result.why};
  early_.row = &row;
  dispatcher_.retire();
  return true;
}

Result TestRunner::run(const Row& row, double seconds) {
  rounds_ = {row, options_.repeat, seconds};
  measures_ = second_tries_ = 0;
  timed_out_ = wants_probe_ = false;
  if (has_worker() && timeouts_in_a_row_ == timeouts_before_probe) {
    timeouts_in_a_row_ = 0;
    probe("3 time-outs in a row");
  }

  Result result;
  const bool keep_going = options_.settings.keep_going;
  for (bool first = true, more = true; more; first = false) {
    const Result of_round = run_round(rounds_.next_task());
    if (first) result = of_round;
    if (result.outcome == Outcome::skip) break;
    if (of_round.outcome == Outcome::skip)
      judge_.note(Line("a later round was skipped: %s", of_round.why.c_str()).c_str());
    // A round that was cut off has not failed.
    rounds_.end_task(going() || of_round.rule != Rule::none || !is_lost(of_round) ? of_round.outcome
                                                                                  : Outcome::pass);
    // A known failure must not cost the other cases their rounds.
    const bool worthwhile =
        keep_going || (!judge_.failed() && (cases_passed_ != 0 || of_round.outcome == Outcome::skip));
    more = going() && lost_.empty() && worthwhile && rounds_.wants_more();
  }
  rounds_.print(tap_, keep_going);
  if (early_.row == &row && !judge_.failed()) {
    judge_.failure(early_.report, early_.text.c_str());
    judge_.detail("that was before the first test, when the cases were counted for --duration");
    judge_.finding(early_.report);
  }
  dispatcher_.driver_output().end_test(
      [&](const Message& message) { tap_.remark(Remark::output, message.text()); });
  if (!lost_.empty()) judge_.broken(lost_.c_str());

  if (result.outcome != Outcome::skip) timeouts_in_a_row_ = timed_out_ ? timeouts_in_a_row_ + 1 : 0;
  if (options_.isolate || harm_ != Restart::none || dispatcher_.bloated()) dispatcher_.retire();
  return result;
}

}  // namespace clmemtest
