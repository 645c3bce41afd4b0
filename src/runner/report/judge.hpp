// Compares how each case ended with the expectations, and gives each test its result.
#pragma once

#include "runner/report/explainer.hpp"
#include "runner/report/result_writer.hpp"
#include "runner/report/stored_run.hpp"

namespace clmemtest {

class Judge : NonCopyable {
 public:
  Judge(const Options& options, const Expectations& expectations, CaseTable& cases, ResultWriter& writer);

  void begin_test(const PlannedTest& test);
  // The same for the test in which a stored run has stopped. The table of cases holds its findings so far.
  void resume_test(const PlannedTest& test, const UnfinishedTest& stored);
  // What the lines for the whole test say.
  const Expectation& expectation() const { return test_.expectation; }

  // The message of a failure comes first, then any details through explainer(), and then case_failed().
  void failure_message(const CaseReport& report, const char* text);
  Explainer& explainer() { return explainer_; }
  // The outcome of the report says how the case ended.
  void case_failed(const CaseReport& report, CaseCalls calls = {});
  void case_passed(const CaseReport& report, Span<const Traits> calls = {});
  // Stores the calls of a failure for case_failed(), unless it only repeats that of an earlier round.
  CaseCalls keep_calls(const CaseReport& report, Span<const Traits> calls);
  // Fails the test for a cause that is no fault of the driver's, and can never be a known failure.
  void test_broken(const char* message);
  // `text` is for NotRunReason::skipped.
  void case_skipped(NotRunReason reason, const char* text);
  // The rest of a round is not run. Only the first round that ends for each reason counts.
  void cases_abandoned(u32 count, NotRunReason reason);

  // `skip_reason` counts if no case has passed or failed.
  TestStatus end_test(const char* skip_reason, double seconds);
  // The result of a test that is not started.
  void skip_test(const char* reason);

  // Whether the expectations cover the failure.
  bool is_known(const CaseReport& report) const;
  // The same, by a line for cases and not by one for the whole test.
  bool is_known_by_case(const CaseReport& report) const;
  // Whether the test has a failure that is not known.
  bool has_new_failure() const { return test_.has_new_failure; }

 private:
  struct NotRun {
    NotRunReason reason;
    Phrase text;
    u32 count;
  };

  struct ThisTest {
    const PlannedTest* planned = nullptr;
    Expectation expectation;
    bool has_new_failure = false;
    Expected known_as = Expected::pass;  // the status that covered the first known failure
    bool has_passed_case = false;
    List<NotRun, 16> not_run;
    BareMessages stored_messages;
  };

  Expectation expectation_for(const CaseReport& report) const;
  bool is_repeat(const CaseReport& report) const;
  bool covers_stored_messages() const;
  void explain_judgement(const CaseReport& report, bool known);
  void record_failure(const CaseReport& report, bool known, CaseCalls calls = {});
  NotRun& find_not_run(NotRunReason reason, const char* text);
  void report_unexpected_passes();
  TestStatus report_result(const char* skip_reason, double seconds);

  const Options& options_;
  const Expectations& expectations_;
  CaseTable& cases_;
  ResultWriter& writer_;
  Explainer explainer_;
  ThisTest test_;
};

}  // namespace clmemtest
