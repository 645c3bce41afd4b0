#include "runner/report/judge.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace clmemtest {
namespace {

// Of one test. Cases that skip for yet other reasons are counted together.
constexpr long most_skip_reasons = 4;

}  // namespace

Judge::Judge(const Options& options, const Expectations& expectations, CaseTable& cases, ResultWriter& writer)
    : options_(options),
      expectations_(expectations),
      cases_(cases),
      writer_(writer),
      explainer_(writer.lines()) {}

void Judge::begin_test(const PlannedTest& test) {
  cases_.clear();
  resume_test(test, {});
}

void Judge::resume_test(const PlannedTest& test, const UnfinishedTest& stored) {
  explainer_.begin_test(test);
  test_ = {};
  test_.planned = &test;
  test_.expectation = expectations_.of_test(test.name);
  test_.known_as = stored.first_known_failure;
  test_.stored_messages = stored.messages;
  test_.has_new_failure = stored.has_new_failure || !covers_stored_messages();
  // The test runs again, and repeats what it still finds.
  if (!test_.has_new_failure && !stored.died) test_.stored_messages = {};
}

// A message names neither its case nor its class, so only a plain line for the whole test can cover it.
bool Judge::covers_stored_messages() const {
  const BareMessages& messages = test_.stored_messages;
  if (messages.empty()) return true;
  const ListedStatus& listed = test_.expectation.listed();
  if (messages.has_broken || listed.has_class || expectations_.has_lines_for_cases(test_.planned->name))
    return false;
  for (const Outcome outcome : {Outcome::fail, Outcome::crash, Outcome::timeout}) {
    if (messages.has(outcome) && listed.status != Expected::flake && listed.status != status_for(outcome))
      return false;
  }
  return true;
}

// A line for the case counts for more than one for the test.
Expectation Judge::expectation_for(const CaseReport& report) const {
  const Expectation own = expectations_.of_case(test_.planned->name, report.name);
  if (own.is_listed()) return own;

  // A case that fails and then crashes keeps the class of its failure. A plain Crash or Timeout for the whole
  // test must not cover that.
  const FindingClass kind = class_of(report.rule);
  const ListedStatus& listed = test_.expectation.listed();
  const bool had_failed =
      report.outcome != Outcome::fail &&
      (kind == FindingClass::data || kind == FindingClass::refusal || kind == FindingClass::query);
  const bool is_plain_crash =
      !listed.has_class && (listed.status == Expected::crash || listed.status == Expected::timeout);
  return had_failed && is_plain_crash ? Expectation() : test_.expectation;
}

bool Judge::is_known(const CaseReport& report) const {
  // How far the harness looks for the cause of a failure depends on how many were explained before. So a
  // crash in that search counts as just the failure, too.
  const Expectation expectation = expectation_for(report);
  const FindingClass kind = class_of(report.rule);
  return expectation.covers(report.outcome, kind) ||
         (report.diagnosing && expectation.covers(Outcome::fail, kind));
}

bool Judge::is_known_by_case(const CaseReport& report) const {
  return is_known(report) && expectations_.of_case(test_.planned->name, report.name).is_listed();
}

bool Judge::is_repeat(const CaseReport& report) const {
  const CaseTable::Entry* entry = cases_.find(report.name);
  return entry != nullptr && entry->has_failure(report.outcome, class_of(report.rule));
}

void Judge::failure_message(const CaseReport& report, const char* text) {
  if (!explainer_.has_open_failure()) explainer_.begin_failure(is_known(report), is_repeat(report));
  explainer_.message(report.outcome, text);
}

void Judge::explain_judgement(const CaseReport& report, bool known) {
  if (class_of(report.rule) == FindingClass::broken) return;
  const ListedStatus listed = expectation_for(report).listed();
  if (!known && listed.status != Expected::pass) {
    // The worker stops explaining the cases that are listed, and could not know that this one is new.
    if (!explainer_.has_open_failure()) failure_message(report, "run this case alone to see how it fails");
    explainer_.detail(
        Phrase("the --expect file lists this as %s, which is not how it failed", listed.text().c_str())
            .c_str());
  }
  if (is_policy(report.rule)) {
    explainer_.detail(
        Phrase("%s is clmemtest's policy, and no demand of the specification", rule_id(report.rule).c_str())
            .c_str());
  }
}

void Judge::record_failure(const CaseReport& report, bool known, CaseCalls calls) {
  const bool fails_the_test = !known && !test_.has_new_failure;
  test_.has_new_failure = test_.has_new_failure || !known;
  CaseResult result{test_.planned->name, report.name, report.outcome, report.steps != 0};
  result.kind = class_of(report.rule);
  result.rule = report.rule;
  result.call = report.call;
  result.known = known;
  result.calls = calls;
  // Without room in the table the finding is still reported, if perhaps once in each round.
  if (CaseTable::Entry* entry = cases_.find_or_add(report.name)) {
    if (entry->has_failure(result.outcome, result.kind) && !fails_the_test) return;
    result.replaces_pass = entry->only_passed();
    if (result.replaces_pass) result.calls_of_pass = entry->calls;
    result.is_sequence = entry->is_sequence = entry->is_sequence || result.is_sequence;
    entry->add_failure(result.outcome, result.kind);
  }
  writer_.case_ended(result);
}

CaseCalls Judge::keep_calls(const CaseReport& report, Span<const Traits> calls) {
  return is_repeat(report) ? CaseCalls() : writer_.calls().add_case(calls);
}

void Judge::case_failed(const CaseReport& report, CaseCalls calls) {
  const bool known = is_known(report);
  explain_judgement(report, known);
  explainer_.end_failure(report);
  if (known && test_.known_as == Expected::pass)
    test_.known_as = expectation_for(report).status_for(class_of(report.rule));
  record_failure(report, known, calls);
}

void Judge::test_broken(const char* message) {
  writer_.lines().print(Key::fail, message);
  record_failure(failure_outside_cases(Outcome::fail, Rule::test_can_run), false);
}

void Judge::case_passed(const CaseReport& report, Span<const Traits> calls) {
  test_.has_passed_case = true;
  CaseTable::Entry* entry = cases_.find_or_add(report.name);
  if (entry == nullptr) {
    if (!test_.has_new_failure) test_broken("the test has more cases than the runner's table holds");
    return;
  }
  if (!entry->passed && entry->failures == 0) {
    entry->is_sequence = report.steps != 0;
    CaseResult result{test_.planned->name, report.name, Outcome::pass, entry->is_sequence};
    result.calls = entry->calls = writer_.calls().add_case(calls);
    writer_.case_ended(result);
  }
  entry->passed = true;
  entry->steered = entry->steered || report.steered;
}

Judge::NotRun& Judge::find_not_run(NotRunReason reason, const char* text) {
  auto& not_run = test_.not_run;
  const Phrase wanted("%s", text);
  for (NotRun& cases : not_run) {
    if (cases.reason == reason && strcmp(cases.text.c_str(), wanted.c_str()) == 0) return cases;
  }
  constexpr const char* other_reasons = "for other reasons";
  const auto is_skip = [](const NotRun& cases) { return cases.reason == NotRunReason::skipped; };
  if (reason == NotRunReason::skipped && strcmp(text, other_reasons) != 0 &&
      std::count_if(not_run.begin(), not_run.end(), is_skip) >= most_skip_reasons)
    return find_not_run(reason, other_reasons);
  return not_run.add({reason, wanted, 0});
}

void Judge::case_skipped(NotRunReason reason, const char* text) {
  ++find_not_run(reason, reason == NotRunReason::skipped ? text : reason_text(reason)).count;
}

void Judge::cases_abandoned(u32 count, NotRunReason reason) {
  if (count == 0) return;
  NotRun& cases = find_not_run(reason, reason_text(reason));
  if (cases.count == 0) cases.count = count;
}

void Judge::report_unexpected_passes() {
  const PlannedTest& test = *test_.planned;
  const auto check = [&](const char* case_name, const Expectation& expectation) {
    if (expectation.demanded_failure() == Expected::pass) return;
    test_.has_new_failure = true;
    writer_.passed_unexpectedly({test.name, case_name, expectation.demanded_failure()});
  };

  // If the user has left cases out, the one that fails may be among them. Skips of the device's own are the
  // same in every run, so they excuse nothing.
  const auto is_left_out = [](const NotRun& cases) { return cases.reason != NotRunReason::skipped; };
  const bool ran_in_full = test.unselected_cases == 0 && !options_.settings.quick &&
                           std::none_of(test_.not_run.begin(), test_.not_run.end(), is_left_out);
  const bool has_failed = test_.has_new_failure || test_.known_as != Expected::pass;
  // A case that went around a call may have gone around its failure.
  const Span<const CaseTable::Entry> entries = std::as_const(cases_).entries();
  const bool steered =
      std::any_of(entries.begin(), entries.end(), [](const auto& entry) { return entry.steered; });
  if (ran_in_full && !has_failed && !steered) check(nullptr, test_.expectation);

  for (const CaseTable::Entry& entry : entries) {
    if (entry.only_passed() && !entry.steered)
      check(entry.name, expectations_.of_case(test.name, entry.name));
  }
}

TestStatus Judge::end_test(const char* skip_reason, double seconds) {
  const bool skips = !test_.has_passed_case && !test_.has_new_failure && test_.known_as == Expected::pass;
  if (skips && *skip_reason == '\0') {
    test_broken("no case ran, and the test gave no reason");
  } else if (skips && test_.planned->required) {
    test_broken(Line("--require forbids this skip: %s", skip_reason).c_str());
  } else if (!skips) {
    report_unexpected_passes();
    writer_.list_passed_cases(cases_);
  }
  for (const NotRun& cases : test_.not_run) {
    // The result of a skipped test already says why its cases skipped themselves.
    if (!skips || cases.reason != NotRunReason::skipped)
      writer_.cases_not_run({test_.planned->name, cases.count, cases.reason, cases.text.c_str()});
  }
  return report_result(skip_reason, seconds);
}

void Judge::skip_test(const char* reason) { report_result(reason, 0); }

TestStatus Judge::report_result(const char* skip_reason, double seconds) {
  const PlannedTest& test = *test_.planned;
  TestResult result{test.name, TestStatus::pass, "", seconds, test.unselected_cases};
  if (test_.has_new_failure) {
    result.status = TestStatus::fail;
  } else if (test_.known_as != Expected::pass) {
    result.status = TestStatus::known_failure;
    result.reason = status_name(test_.known_as);
  } else if (!test_.has_passed_case) {
    result = {test.name, TestStatus::skip, skip_reason, seconds};
  }
  if (!test_.stored_messages.empty())
    writer_.pass_on_stored_failure(test_.stored_messages.as_record(test.name, !test_.has_new_failure));
  writer_.test_ended(result);
  return result.status;
}

}  // namespace clmemtest
