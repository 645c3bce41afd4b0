#include "runner/schedule/plan_runner.hpp"

#include <algorithm>

#include "runner/report/resume.hpp"

namespace clmemtest {

PlanRunner::PlanRunner(const Options& options, const Expectations& expectations, WorkerManager& workers,
                       Clock& clock, RunMonitor& monitor, Judge& judge, ResultWriter& writer)
    : options_(options),
      expectations_(expectations),
      workers_(workers),
      clock_(clock),
      monitor_(monitor),
      judge_(judge),
      writer_(writer),
      tests_(options, workers, clock, judge, writer) {}

bool PlanRunner::run(const Plan& plan, const UnfinishedTest& unfinished) {
  const bool has_unfinished = !unfinished.name.empty();
  const size_t first = has_unfinished && judge_unfinished(plan[0], unfinished, plan.size()) ? 1 : 0;
  if (options_.duration != 0) share_duration(plan, first);
  for (size_t i = first; i < plan.size(); ++i) {
    if (plan[i].has_result) continue;
    if (!monitor_.may_go_on()) return false;
    // The judge already has the unfinished test.
    if (i != 0 || !has_unfinished) judge_.begin_test(plan[i]);
    if (!run_or_skip(plan[i], shares_from_[i])) return false;
  }
  return true;
}

// A failure that the stored run has seen stands, though the test might pass now. False if the test is to run
// again.
bool PlanRunner::judge_unfinished(const PlannedTest& test, const UnfinishedTest& stored,
                                  size_t planned_tests) {
  judge_.resume_test(test, stored);
  if (stored.died) {
    // The round in which it died is not known, so a rerun gets all of them.
    judge_.explainer().set_rounds(
        rounds_text(options_.repeat, options_.duration / static_cast<double>(planned_tests)));
    const CaseReport report = failure_of_dead_machine(test);
    judge_.failure_message(report, dead_machine_message);
    judge_.case_failed(report);
  } else if (judge_.has_new_failure()) {
    judge_.test_broken("this test had failed when the run was cut off");
  } else if (test.row != nullptr) {
    return false;
  }
  judge_.end_test("this version of clmemtest has no such test", 0);
  return true;
}

// Only tests that run get a share. A resumed run has spent the shares of the tests that have their results.
void PlanRunner::share_duration(const Plan& plan, size_t first) {
  const double start = clock_.now();
  u32 all_shares = 0;
  for (size_t i = plan.size(); i-- > 0;) {
    const PlannedTest& test = plan[i];
    const bool is_pending = i >= first && !test.has_result;
    // What a test leaves of its share goes to those after it. So only the last needs a closer look.
    const bool is_last = is_pending && shares_from_[i + 1] == 0 && i != 0;
    const bool runs = test.row != nullptr && !expectations_.of_test(test.name).is_skip() &&
                      tests_.will_run(*test.row, is_last ? Task::preview : Task::count_cases);
    all_shares += runs ? 1 : 0;
    shares_from_[i] = shares_from_[i + 1] + (runs && is_pending ? 1 : 0);
  }
  deadline_ = start + options_.duration * shares_from_[0] / static_cast<double>(max(1, all_shares));
}

// False if the run has stopped before the test got its result.
bool PlanRunner::run_or_skip(const PlannedTest& test, u32 shares_left) {
  if (options_.fail_fast && writer_.totals().count(TestStatus::fail) != 0) {
    judge_.skip_test("an earlier test failed (--fail-fast)");
  } else if (judge_.expectation().is_skip()) {
    judge_.skip_test(reason_text(NotRunReason::listed_as_skip));
  } else if (workers_.device_lost() != nullptr) {
    judge_.test_broken(workers_.device_lost());
    judge_.end_test("", 0);
  } else {
    const double share = (deadline_ - clock_.now()) / static_cast<double>(max(1, shares_left));
    return run_test(test, options_.duration != 0 ? std::max(share, 0.0) : 0);
  }
  return true;
}

bool PlanRunner::run_test(const PlannedTest& test, double seconds) {
  writer_.test_started(test.name);
  monitor_.test_started(test.name);
  const double start = clock_.now();
  running_ = test.name;
  const Line skip_reason = tests_.run(*test.row, seconds);
  running_ = nullptr;
  // With a new failure the result is settled. Any other test that was stopped runs again with --resume.
  if (!monitor_.may_go_on() && !judge_.has_new_failure()) {
    writer_.lines().print(Key::interrupted, test.name);
    return false;
  }
  monitor_.before_result();
  monitor_.test_ended(test.name, judge_.end_test(skip_reason.c_str(), clock_.now() - start));
  return true;
}

}  // namespace clmemtest
