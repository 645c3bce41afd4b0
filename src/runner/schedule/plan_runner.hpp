// Gives each test of a plan its result.
#pragma once

#include "runner/schedule/test_runner.hpp"

namespace clmemtest {

// How far the run has come.
struct Progress {
  const char* test = nullptr;  // null between tests
  double seconds = 0;          // of that test
  u32 permille = 0;            // likewise; 0 if unknown
};

class PlanRunner : NonCopyable {
 public:
  PlanRunner(const Options& options, const Expectations& expectations, WorkerManager& workers, Clock& clock,
             RunMonitor& monitor, Judge& judge, ResultWriter& writer);

  // False if the run has stopped before the last result. If there is an unfinished test, it must be the first
  // of the plan, and the judge's table of cases must hold its findings.
  bool run(const Plan& plan, const UnfinishedTest& unfinished);
  Progress progress() const { return {running_, tests_.seconds(), tests_.permille()}; }

 private:
  bool judge_unfinished(const PlannedTest& test, const UnfinishedTest& stored, size_t planned_tests);
  void share_duration(const Plan& plan, size_t first);
  bool run_or_skip(const PlannedTest& test, u32 shares_left);
  bool run_test(const PlannedTest& test, double seconds);

  const Options& options_;
  const Expectations& expectations_;
  WorkerManager& workers_;
  Clock& clock_;
  RunMonitor& monitor_;
  Judge& judge_;
  ResultWriter& writer_;
  TestRunner tests_;
  const char* running_ = nullptr;

  // For --duration: when the run is to end, and for each place in the plan how many tests from there on get a
  // share of the time.
  double deadline_ = 0;
  u32 shares_from_[most_tests + 2] = {};
};

}  // namespace clmemtest
