#include "harness/core/case.hpp"

#include "base/system.hpp"

namespace clmemtest {
namespace {

constexpr u64 most_explained_rounds = 3;

CallId probable_cause(FindingClass kind, const Verdict& verdict) {
  if (kind == FindingClass::data) return verdict.suspect;
  return kind == FindingClass::leak || kind == FindingClass::broken ? CallId::none : last_call().id;
}

}  // namespace

Line ruled_out_text(const Traits& combination) {
  return Line("ruled out: %s", traits_text(combination, "+").c_str());
}

Case::Case(Test& test, Verdict& verdict, CaseData& data, Queue* queue)
    : test(test),
      device(test.device),
      budget(test.budget),
      resources(test.resources),
      verdict(verdict),
      data(data),
      random(data.random),
      queue(queue) {}

Case Case::on(Queue* other) const { return {test, verdict, data, other}; }

bool Case::explains_failures() const {
  if (verdict.state == Verdict::excluded) return false;
  return verdict.report != nullptr && test.session.explains && verdict.failed_rounds < most_explained_rounds;
}

void Case::fail_with(Rule rule, const Line& text) const {
  if (stop_if_excluded()) return;
  verdict.state = Verdict::failed;
  if (verdict.report == nullptr) return;
  test.session.worker_status.calls.traits.note_failure();
  const FindingClass kind = class_of(rule);
  if (verdict.failed_rounds == 0) {
    verdict.report->rule = rule;
    verdict.report->call = probable_cause(kind, verdict);
  }
  verdict.wrong_data = kind == FindingClass::data;
  verdict.report->outcome = Outcome::fail;
  if (kind == FindingClass::data) needs_restart(Restart::before_next_test);
  trace("failed %s %s %s", class_name(kind), rule_id(rule).c_str(), text.c_str());
  if (!explains_failures()) return;

  const WorkerStatus& worker_status = test.session.worker_status;
  test.session.reporter.remark(Remark::failure, text.c_str());
  if (worker_status.devices[0] != '\0') explain("on %s", worker_status.devices);
  worker_status.calls.show(test.session.calls_to_show, false,
                           [&](const char* call) { test.session.reporter.remark(Remark::call, call); });
}

void Case::fail(Rule rule, const char* format, ...) const {
  if (!ok()) return;
  Line text;
  FORMAT_INTO(text, format);
  fail_with(rule, text);
}

void Case::expect(bool holds, Rule rule, const char* otherwise, ...) const {
  ++verdict.checks;
  if (holds || !ok()) return;
  Line text;
  FORMAT_INTO(text, otherwise);
  fail_with(rule, text);
}

void Case::explain(const char* format, ...) const {
  Line text;
  FORMAT_INTO(text, format);
  if (explains_failures()) test.session.reporter.remark(Remark::detail, text.c_str());
}

void Case::blame(CallId call) const {
  if (verdict.report != nullptr) verdict.report->call = call;
}

void Case::needs_restart(Restart restart) const {
  if (verdict.report != nullptr && restart > verdict.report->restart) verdict.report->restart = restart;
}

void Case::skip(const char* format, ...) const {
  if (stop_if_excluded() || !ok()) return;
  Line text;
  FORMAT_INTO(text, format);
  verdict.state = Verdict::skipped;
  verdict.reason = text;
}

bool Case::stop_if_excluded() const {
  const Traits* combination = take_exclusion();
  if (combination == nullptr || !ok()) return false;
  verdict.state = Verdict::excluded;
  verdict.reason = ruled_out_text(*combination);
  return true;
}

bool Case::resume_after_exclusion() const {
  stop_if_excluded();
  if (verdict.state != Verdict::excluded) return false;
  verdict.state = Verdict::running;
  note_steering();
  return true;
}

bool Case::try_unless_excluded(Callback<void()> attempt) const {
  stop_if_excluded();
  const bool was_running = ok();
  attempt();
  return !(was_running && resume_after_exclusion());
}

void Case::note_steering() const {
  if (verdict.report != nullptr) verdict.report->steered = true;
}

void Case::measure(const char* key, double value, const char* unit) const {
  if (ok()) test.measure(key, value, unit);
}

void Case::measure_rate(const char* key, u64 bytes, double seconds) const {
  if (seconds > 0) measure(key, static_cast<double>(bytes) / seconds / 1e9, "GB/s");
}

void Case::progress(u64 done, u64 total) const {
  test.session.worker_status.permille = static_cast<u32>(min(done, total) * 1000 / max(1, total));
}

bool Case::takes_step(size_t number) const {
  if (number >= most_steps) stop_with_internal_error("a sequence has too many steps");
  if (!ok() || (test.session.dropped_steps[number / 64] >> number % 64 & 1) != 0) return false;
  test.session.worker_status.current.steps = static_cast<u32>(number + 1);
  return true;
}

bool Case::another_round() const {
  RoundsDone& done = test.session.worker_status.rounds;
  done.ended = max(done.ended, ++verdict.rounds);
  if (failed()) {
    ++verdict.failed_rounds;
    if (done.failed++ == 0) done.first_failure = now();
  }
  if (verdict.rounds >= test.session.least_rounds && seconds_left() == 0) return false;
  // Only wrong data lets the loop continue. After any other failure it ends, and the runner takes over.
  if (failed() && verdict.wrong_data && test.settings.keep_going) verdict.state = Verdict::running;
  return ok();
}

double Case::seconds_left() const {
  const double left = test.session.deadline - now();
  return left > 0 ? left : 0;
}

}  // namespace clmemtest
