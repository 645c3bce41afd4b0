#include "runner/process/shrink.hpp"

namespace clmemtest {

DroppedSteps shrink(size_t steps, Callback<bool(const DroppedSteps&)> still_fails) {
  DroppedSteps dropped;
  for (size_t step = steps; step < most_steps; ++step) dropped.add(step);
  for (size_t length = steps; length > 1;) {
    length = (length + 1) / 2;
    for (size_t step = 0; step < steps;) {
      DroppedSteps trial = dropped;
      size_t taken = 0;
      for (; step < steps && taken < length; ++step) {
        taken += trial.has(step) ? 0 : 1;
        trial.add(step);
      }
      if (taken != 0 && still_fails(trial)) dropped = trial;
    }
  }
  return dropped;
}

}  // namespace clmemtest
