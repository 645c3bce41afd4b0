// Makes a random sequence that fails as short as it can be.
#pragma once

#include "runner/schedule/worker_manager.hpp"

namespace clmemtest {

// Drops all steps after the first `steps`, and then ever shorter runs of those, for as long as the sequence
// still fails.
DroppedSteps minimize(size_t steps, Callback<bool(const DroppedSteps&)> still_fails);

class Shrinker {
 public:
  Shrinker(const Options& options, WorkerManager& workers, const Clock& clock, Explainer& explainer)
      : options_(options), workers_(workers), clock_(clock), explainer_(explainer) {}

  // Adds the shortest sequence that it finds to the explanation of the failure. The case must be the last
  // that the worker has begun of `task`. Returns the calls of that sequence until the worker's next task, or
  // none if it did not fail again.
  Span<const Traits> shrink(Task task, const CaseReport& failure);

 private:
  bool fails_again(const Task& task, const CaseReport& failure);

  const Options& options_;
  WorkerManager& workers_;
  const Clock& clock_;
  Explainer& explainer_;
};

}  // namespace clmemtest
