// The run from the first line of TAP to the last. It connects the parts of the runner with the system.
#pragma once

#include "runner/selection/plan.hpp"

namespace clmemtest {

// A resumed run changes the seed in `options` to the stored one.
ExitStatus run_tests(Options& options, const Expectations& expectations, const Plan& plan);
ExitStatus list_devices(const Options& options, const Expectations& expectations);

}  // namespace clmemtest
