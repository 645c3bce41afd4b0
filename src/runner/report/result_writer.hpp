// Turns records into the lines of a result file, and passes them on. ResultReader does the reverse.
#pragma once

#include "runner/records/case_table.hpp"
#include "runner/records/output_line.hpp"
#include "runner/records/records.hpp"
#include "runner/report/trait_lines.hpp"

namespace clmemtest {

// Wording that ResultReader looks for.
namespace wording {
constexpr const char* known_failure = "known failure";
constexpr const char* unexpected_pass = "unexpected pass: the --expect file lists ";
constexpr const char* whole_test = "this test";
}  // namespace wording

class ResultWriter final : NonCopyable, public RecordSink {
 public:
  ResultWriter(LineSink& lines, RecordSink& diagnosis, CallStore& calls, bool lava)
      : lines_(lines), diagnosis_(diagnosis), calls_(calls), traits_(calls, lines), lava_(lava) {}

  // For a resumed run, whose results are numbered on from those that are stored.
  void continue_after(const Totals& stored) {
    totals_ = stored;
    traits_.continue_after_stored_calls();
  }
  const Totals& totals() const { return totals_; }
  // For lines that are only text.
  LineSink& lines() { return lines_; }
  CallStore& calls() { return calls_; }

  // Once this returns, the --output file names the test even if the power fails.
  void test_started(const char* test);
  // Each note is printed once in a test, although fresh workers and later rounds repeat it.
  void note(const char* text);
  // Like measured(), but only up to a limit for each test.
  void measured_in_case(const char* test, const Measure& measure);
  void found_errors(const char* test, const ErrorMap& errors);
  void list_passed_cases(const CaseTable& cases);
  // Passes on a failure that a stored file already shows, and prints nothing.
  void pass_on_stored_failure(const CaseResult& result) { diagnosis_.case_ended(result); }
  void run_ended();

  void case_ended(const CaseResult& result) override;
  void measured(const char* test, const Measure& measure) override;
  void cases_not_run(const CasesNotRun& cases) override;
  void passed_unexpectedly(const UnexpectedPass& pass) override;
  void test_ended(const TestResult& result) override;

 private:
  void list_cases(Key key, const CaseTable& cases, bool (*is_listed)(const CaseTable::Entry&));
  void print_finding(const CaseResult& result);

  LineSink& lines_;
  RecordSink& diagnosis_;
  CallStore& calls_;
  TraitWriter traits_;
  bool lava_;
  Totals totals_;

  struct ThisTest {
    Phrase cause;  // of the latest `cause` line, which holds for the findings after it
    bool has_new_finding = false;
    u32 measures = 0;
    List<u32, 256> notes;  // their checksums
  } this_test_;
};

}  // namespace clmemtest
