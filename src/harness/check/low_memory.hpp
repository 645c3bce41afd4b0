// Running large cases on a driver that may run out of memory below the limits that it reports.
//
// An out-of-memory error is accepted only if memory is really short. If another buffer as large as the
// largest operand can still be allocated and used, the driver has refused a legal command, and the case
// fails.
#pragma once

#include "harness/objects/resources.hpp"

namespace clmemtest {

// Runs `body` in a scope of its own. Returns false, without failing the case, if memory ran out. The
// verdict's `reason` then names the call.
bool fits_in_memory(const Case& c, Callback<void()> body);

// Runs `body`, and skips the case if memory runs out.
void if_memory_allows(const Case& c, Callback<void()> body);

// Runs `body` with the size `target`. Each time that memory runs out, it tries again with a sixteenth of
// `target` less. Returns the size that worked, which is a multiple of `unit`. By our policy the case fails if
// no size above an eighth of `target` works.
u64 with_largest_size_that_fits(const Case& c, u64 target, u64 unit, Callback<void(u64)> body);

// Runs `body` in a scope of its own, for work that the specification allows a driver to refuse for lack of
// resources even when memory is plentiful, such as a kernel with a large private array. Returns false,
// without failing the case, if a call or a command gave an out-of-resources or out-of-memory error. The
// verdict's `reason` then names it, and the caller should try something smaller.
bool runs_within_resources(const Case& c, Callback<void()> body);

// Whether the budget and the device allow `objects` objects of `size` bytes each. If not, the case is
// skipped.
bool can_hold(const Case& c, u64 objects, u64 size);

}  // namespace clmemtest
