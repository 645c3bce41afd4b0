// Checking every byte, and turning a mismatch into a failure that a driver's author can act on.
#pragma once

#include "harness/check/paths.hpp"

namespace clmemtest {

// Bytes whose contents are unknown usually mean that a test checks less than it means to.
enum class Unknown : u8 { is_a_mistake, is_left_out };

// Fails the case unless `mem` holds its expected contents. Host memory and mappings are always read directly,
// whatever the path.
void verify(const Case& c, const Mem& mem, Path path = Path::other, Unknown unknown = Unknown::is_a_mistake);

// Counts the bytes of a comparison that the caller made, and fails the case if any were wrong. `intact` says
// whether the wrong bytes are still in `mem`, so that they can be read again for the diagnosis.
void conclude_comparison(const Case& c, const Mem& mem, Path path, const Mismatch& mismatch,
                         bool intact = true);

// Runs `body` in a scope of its own, and returns whether it passed. A failure is not printed and does not
// fail the case. This also works after the case has failed. If the case is still running and `body` needs a
// call that is ruled out, the case is excluded.
bool passes_quietly(const Case& c, Callback<void(const Case&)> body);

}  // namespace clmemtest
