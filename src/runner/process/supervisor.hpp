// The run from the first line of TAP to the last. It owns stdout, the clock and the journal.
#pragma once

#include "runner/options.hpp"

namespace clmemtest {

ExitStatus run_tests(Options& options);
ExitStatus list_devices(const Options& options);

}  // namespace clmemtest
