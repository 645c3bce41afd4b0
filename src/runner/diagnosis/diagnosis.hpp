// Collects the records of a run, and ends it with its faults, its features, a summary and a verdict. A
// resumed run gets the earlier records from the result file, so it ends as an uninterrupted one would.
#pragma once

#include "runner/diagnosis/summary.hpp"

namespace clmemtest {

class Diagnosis final : NonCopyable, public RecordSink {
 public:
  Diagnosis(Evidence& evidence, FaultFinder& finder) : evidence_(evidence), finder_(finder) {}

  void case_ended(const CaseResult& result) override;
  void measured(const char* test, const Measure& measure) override;
  void cases_not_run(const CasesNotRun& cases) override;
  void passed_unexpectedly(const UnexpectedPass& pass) override;
  void test_ended(const TestResult& result) override;

  // Visits the traits of each fault so far that could spoil a random sequence. A leak spoils only one that
  // looks for leaks.
  void for_each_fault_to_avoid(Callback<void(const Traits&)> visit, bool leaks_too = false);
  // The lines between the last result and the `end` line.
  void print(const RunFacts& facts, LineSink& sink);

 private:
  void print_fault(size_t index, LineSink& sink) const;
  void print_findings_of(size_t index, LineSink& sink) const;

  Evidence& evidence_;
  FaultFinder& finder_;
  Counts counts_;
  u64 allocated_ = 0;                   // the most that an alloc_ test has held
  u64 ram_checked_ = 0;                 // the same for the ram_ tests
  size_t failures_at_last_search_ = 0;  // how many there were when the faults were last found
};

}  // namespace clmemtest
