// The run from the first line of TAP to the last. It owns stdout, the clock and the journal.
#pragma once

#include "runner/options.hpp"

namespace clmemtest {

// Not inlined: their large frames must come after the check of the stack's size.
[[gnu::noinline]] ExitStatus run_tests(Options& options);
[[gnu::noinline]] ExitStatus list_devices(const Options& options);

}  // namespace clmemtest
