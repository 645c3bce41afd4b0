// A sweep is a pass of a kernel over a range of memory, which writes a pattern or checks one at the speed of
// the device. It is divided into dispatches of about 25 ms, so that no GPU watchdog ends it.
#pragma once

#include "harness/enqueue/options.hpp"

namespace clmemtest {

// Whether the functions below can handle this range with this data. The range must be aligned 16-byte vectors
// of linear memory, or pixels of a 2D image in the format RGBA/UNSIGNED_INT32.
bool sweepable(const Mem& mem, const Source& source);

// Fills the range. Unless `blocking` is set, each dispatch is enqueued while the previous one runs. Speed
// tests use `times` to repeat each dispatch.
void sweep_fill(const Case& c, const Mem& mem, const Source& source, bool blocking = true, u64 times = 1);
// Compares the range with `source`. Positions in the result are offsets in the expected contents; see
// Mem::position().
Mismatch sweep_check(const Case& c, const Mem& mem, const Source& source, u64 times = 1);

// An inverting pass checks each vector and then writes its complement, in ascending or descending order.
enum class Pass : u8 { check, invert_upwards, invert_downwards };
// Like sweep_check(), for any kind of pass. `found` is also told of the wrong bytes in parts, up to 1024 for
// each dispatch, which shows where they lie.
Mismatch sweep_pass(const Case& c, const Mem& mem, const Source& source, Pass pass,
                    Callback<void(const Mismatch&)> found, u64 times = 1);

}  // namespace clmemtest
