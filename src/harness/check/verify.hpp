// Checking every byte, and turning a mismatch into a failure that a driver's author can act on.
#pragma once

#include "harness/check/paths.hpp"

namespace clmemtest {

// Fails the case unless `mem` holds what it should. Host memory and mappings are looked at directly.
void verify(const Case& c, const Mem& mem, Path path = Path::other);

// Counts what was compared and fails the case if any of it was wrong. `intact` says whether the bytes are
// still there for a second look.
void conclude_comparison(const Case& c, const Mem& mem, Path path, const Mismatch& mismatch,
                         bool intact = true);

// Runs `body` in a scope of its own, without reports or effect on the verdict, even after a failure.
bool passes_quietly(const Case& c, Callback<void(const Case&)> body);

}  // namespace clmemtest
