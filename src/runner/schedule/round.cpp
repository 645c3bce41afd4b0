#include "runner/schedule/round.hpp"

#include <cstring>
#include <utility>

#include "runner/worker/last_calls.hpp"

namespace clmemtest {
namespace {

constexpr size_t calls_shown_of_first_crash = 12;
constexpr size_t calls_shown_of_later_crashes = 4;

}  // namespace

Round::Round(const Options& options, WorkerManager& workers, Shrinker& shrinker, Judge& judge,
             ResultWriter& writer, RoundCount& rounds)
    : options_(options),
      workers_(workers),
      shrinker_(shrinker),
      judge_(judge),
      writer_(writer),
      rounds_(rounds),
      task_(rounds.next_task()) {}

Line Round::run() {
  std::optional<UnconfirmedLoss> unconfirmed;
  for (bool goes_on = true; goes_on;) {
    const Stop stop = run_cases();
    std::optional<UnconfirmedLoss> retried = std::exchange(unconfirmed, std::nullopt);

    switch (stop) {
      case Stop::no_case_left:
      case Stop::after_failure:
      case Stop::run_stopped:
      case Stop::device_lost: judge_open_failure(); break;
      case Stop::lost_in_damaged_worker: unconfirmed = prepare_retry(); break;
      case Stop::lost_between_cases: judge_lost_worker(); break;
      case Stop::lost_in_case:
        // Lost twice in one case, the second time in a fresh worker: that case takes the blame for both.
        if (retried && retried->case_index + 1 == task_.first_case) retried.reset();
        judge_lost_worker();
        break;
    }
    if (retried) judge_unconfirmed_loss(*retried);

    const std::optional<NotRunReason> reason = reason_to_abandon(stop);
    if (reason) judge_.cases_abandoned(task_.cases - task_.first_case, *reason);
    goes_on = !reason && stop != Stop::no_case_left && task_.first_case < task_.cases;
  }
  if (unconfirmed) judge_unconfirmed_loss(*unconfirmed);
  rounds_.end_task(has_failure_, has_lost_worker_);
  return skip_reason_;
}

// Lets one worker run as many of the remaining cases as it can.
Round::Stop Round::run_cases() {
  if (!workers_.get_ready()) return workers_.device_lost() != nullptr ? Stop::device_lost : Stop::run_stopped;
  result_ = workers_.perform(task_, [&](const Message& message) { on_message(message); });
  if (task_.cases == 0 && result_.has_outcome(Outcome::skip)) skip_reason_ = result_.why;

  const SharedState& shared = workers_.shared();
  has_begun_a_case_ = shared.cases_begun > task_.first_case;
  if (shared.cases != 0) task_.cases = shared.cases;
  task_.first_case = static_cast<u32>(clamp(shared.cases_begun, task_.first_case, task_.cases));
  rounds_.add(shared.status.rounds);

  // What a case has found stands, even if its worker did not live to report it.
  if (result_.end != TaskEnd::completed) {
    writer_.found_errors(task_.row->name, shared.status.errors);
    const CaseReport current = current_case(shared.status);
    if (current.outcome == Outcome::fail) open_failure_ = failure_in_shared_memory(current);
  }
  return classify();
}

Round::Stop Round::classify() const {
  if (result_.end == TaskEnd::interrupted) return Stop::run_stopped;
  if (result_.end == TaskEnd::completed)
    return has_begun_a_case_ && task_.first_case < task_.cases ? Stop::after_failure : Stop::no_case_left;
  const CaseReport current = current_case(workers_.shared().status);
  if (!has_begun_a_case_ || is_outside_cases(current)) return Stop::lost_between_cases;
  return workers_.is_damaged() && !current.diagnosing ? Stop::lost_in_damaged_worker : Stop::lost_in_case;
}

std::optional<NotRunReason> Round::reason_to_abandon(Stop stop) const {
  if (stop == Stop::device_lost) return NotRunReason::device_lost;
  if (!workers_.may_go_on()) return NotRunReason::run_stopped;
  // A fresh worker would get no further.
  if (stop == Stop::lost_between_cases && !has_begun_a_case_) return NotRunReason::worker_lost_between_cases;
  if (options_.settings.keep_going) return std::nullopt;
  if (timeouts_ != 0) return NotRunReason::after_timeout;
  if (crashes_ >= most_crashes) return NotRunReason::too_many_crashes;
  return std::nullopt;
}

void Round::on_message(const Message& message) {
  const char* text = message.text.c_str();
  switch (message.kind) {
    case Message::note: return writer_.note(text);
    case Message::driver_output: return writer_.lines().print(Key::output, text);
    case Message::measurement: return writer_.measured_in_case(task_.row->name, message.measure);
    case Message::error_map: return writer_.found_errors(task_.row->name, message.errors);
    case Message::detail: return judge_.explainer().detail(text);
    case Message::call: return judge_.explainer().call(text);
    case Message::case_ended: return on_case_ended(message);
    case Message::failure:
      open_failure_ = PendingFailure{message.report};
      return judge_.failure_message(message.report, text);
    default: return;
  }
}

void Round::on_case_ended(const Message& message) {
  const CaseReport& report = message.report;
  if (report.outcome == Outcome::pass) return judge_.case_passed(report, workers_.calls_of_case());
  if (report.outcome == Outcome::skip) {
    if (task_.round == 0) judge_.case_skipped(message.not_run_reason, message.text.c_str());
    return;
  }
  const CaseCalls calls = judge_.keep_calls(report, workers_.calls_of_case());
  workers_.note_case(report, calls);
  open_failure_ = PendingFailure{report, message.rounds, message.resource_use, false, calls};
  // After a sequence the worker stops, and only then is it free to shrink it.
  if (report.steps == 0) judge_failure(*std::exchange(open_failure_, std::nullopt), false);
}

Round::PendingFailure Round::failure_in_shared_memory(const CaseReport& report) {
  const WorkerStatus& status = workers_.shared().status;
  // A loss outside the cases of a damaged worker is put down to the failure that did the damage.
  const bool follows_damage = is_outside_cases(report) && workers_.is_damaged();
  return {report, status.rounds, resource_use(status.calls), true,
          follows_damage ? workers_.calls_that_did_damage()
                         : judge_.keep_calls(report, status.calls.traits.up_to_failure())};
}

void Round::judge_open_failure() {
  if (open_failure_)
    judge_failure(*std::exchange(open_failure_, std::nullopt), result_.end == TaskEnd::completed);
}

void Round::judge_lost_worker() {
  const WorkerStatus& status = workers_.shared().status;
  CaseReport report = failure_of_lost_worker(status, result_.end);
  const Rule illegal_call = workers_.illegal_call_that_did_damage();
  if (is_outside_cases(report) && illegal_call != Rule::none && report.rule != Rule::test_can_run)
    report.rule = illegal_call;
  // A case that fails and then crashes gets one finding for both.
  if (open_failure_ && strcmp(open_failure_->report.name, report.name) == 0) open_failure_.reset();
  judge_open_failure();

  trace_lost_worker(report, result_.why.c_str());
  judge_.failure_message(report, result_.why.c_str());
  Explainer& explainer = judge_.explainer();
  if (status.devices[0] != '\0')
    explainer.detail(Phrase("on %.*s", static_cast<int>(sizeof status.devices), status.devices).c_str());
  status.calls.show(crashes_ == 0 ? calls_shown_of_first_crash : calls_shown_of_later_crashes, true,
                    [&](const char* call) { explainer.call(call); });

  has_lost_worker_ = true;
  if (report.outcome == Outcome::timeout) workers_.note_timeout();
  // Losses that are listed case by case must not keep the other cases from running.
  if (!judge_.is_known_by_case(report)) ++(report.outcome == Outcome::crash ? crashes_ : timeouts_);
  judge_failure(failure_in_shared_memory(report), true);
}

// Wrong data can mean that the driver has overrun its own heap. Then the case in which the worker is lost may
// be innocent, so it runs again in a fresh one.
Round::UnconfirmedLoss Round::prepare_retry() {
  const CaseReport lost = failure_of_lost_worker(workers_.shared().status, result_.end);
  Rule rule =
      class_of(lost.rule) == FindingClass::validation ? lost.rule : workers_.illegal_call_that_did_damage();
  if (rule == Rule::none || result_.end == TaskEnd::internal_error) rule = rule_broken_by(result_.end);
  judge_open_failure();
  return {failure_in_shared_memory(failure_outside_cases(lost.outcome, rule, lost.call)),
          Line("in the case %s, after the failure of an earlier one: %s", lost.name, result_.why.c_str()),
          --task_.first_case};
}

// The loss was not the case's own, and still the driver is at fault.
void Round::judge_unconfirmed_loss(const UnconfirmedLoss& loss) {
  judge_.failure_message(loss.failure.report, loss.message.c_str());
  judge_.explainer().detail("a fresh worker did not repeat this, so it is no finding of that case");
  judge_failure(loss.failure, false);
}

void Round::judge_failure(PendingFailure failure, bool may_shrink) {
  CaseReport& report = failure.report;
  Explainer& explainer = judge_.explainer();
  has_failure_ = true;
  const u64 rounds = rounds_.note_failure(failure.rounds, failure.round_is_unfinished);
  explainer.set_rounds(rounds_text(rounds, 0));

  const bool is_new = !judge_.is_known(report);
  const HostLimits limits = is_new ? workers_.worker().host_limits() : HostLimits();
  if (const char* limit = host_limit_that_explains(report, failure.resource_use, limits)) {
    writer_.note(
        Line("the host is the likely cause of this test's failures, not the driver: %s", limit).c_str());
    report.rule = Rule::test_can_run;
  } else if (is_new && !judge_.has_new_failure()) {
    // The test's first new failure gets more attention.
    if (const Row* first = workers_.first_test_in_worker(); first != nullptr && first != task_.row) {
      explainer.detail(Phrase("the tests from %s on ran before it in this worker; if it passes alone, one of "
                              "them is the cause",
                              first->name)
                           .c_str());
    }
    if (may_shrink && report.steps != 0 && report.outcome != Outcome::timeout && workers_.may_go_on()) {
      const Span<const Traits> shrunk = shrinker_.shrink(task_, report);
      if (shrunk.size() != 0) failure.calls = judge_.keep_calls(report, shrunk);
    }
  }
  judge_.case_failed(report, failure.calls);
}

}  // namespace clmemtest
