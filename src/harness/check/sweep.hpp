// Making and checking patterns in kernels, at the speed of the device and in short dispatches.
#pragma once

#include "harness/enqueue/options.hpp"

namespace clmemtest {

// Whether the kernels below can take this range with this data: whole vectors of linear memory, or pixels
// of a 2D image of four 32-bit unsigned integers.
bool sweepable(const Mem& mem, const Source& source);

// Without blocking, the next dispatch is enqueued while the last one runs. To be timed, a dispatch can be
// made several `times` in a row.
void sweep_fill(const Case& c, const Mem& mem, const Source& source, bool blocking = true, u64 times = 1);
// Positions in the result are those of the content.
Mismatch sweep_check(const Case& c, const Mem& mem, const Source& source, u64 times = 1);

// To invert is to check each vector and then write its complement.
enum class Pass : u8 { check, invert_upwards, invert_downwards };
// `found` gets the wrong bytes in parts: up to 1024 for each dispatch.
Mismatch sweep_pass(const Case& c, const Mem& mem, const Source& source, Pass pass,
                    Callback<void(const Mismatch&)> found, u64 times = 1);

}  // namespace clmemtest
