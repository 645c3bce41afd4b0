// Making a random sequence that fails as short as it can be.
#pragma once

#include "runner/process/task.hpp"

namespace clmemtest {

// Drops ever smaller runs of the first `steps` steps, and all after them, for as long as the case still
// fails.
DroppedSteps shrink(size_t steps, Callback<bool(const DroppedSteps&)> still_fails);

}  // namespace clmemtest
