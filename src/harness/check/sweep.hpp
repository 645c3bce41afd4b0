// Making and checking patterns in kernels, at the speed of the device and in short dispatches.
#pragma once

#include "harness/enqueue/options.hpp"

namespace clmemtest {

// Whether the kernels below can take this range with this data: whole vectors of linear memory, or pixels
// of a 2D image of four 32-bit unsigned integers.
bool sweepable(const Mem& mem, const Source& source);

// Without blocking, the next dispatch is enqueued while the last one runs.
void sweep_fill(const Case& c, const Mem& mem, const Source& source, bool blocking = true);
// Positions in the result are those of the content.
Mismatch sweep_check(const Case& c, const Mem& mem, const Source& source);
// Checks each vector and then writes its complement.
Mismatch sweep_invert(const Case& c, const Mem& mem, const Source& source, bool downwards);

}  // namespace clmemtest
