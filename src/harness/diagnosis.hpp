// Turning a mismatch into a failure that a driver's author can act on.
#pragma once

#include "harness/test.hpp"

namespace clmemtest {

// Counts what was compared and fails the test if any of it was wrong. `intact` says whether the bytes are
// still there for a second look.
void judge(Test& t, const Mem& mem, Route route, const Mismatch& mismatch, bool intact = true);

}  // namespace clmemtest
