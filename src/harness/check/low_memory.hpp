// Large cases on a driver that may run out of memory below its advertised limits.
//
// An out-of-memory error is believed only if memory is short indeed. If as much again as the largest operand
// can still be had, the driver has refused a legal command, and the case fails.
#pragma once

#include "harness/objects/resources.hpp"

namespace clmemtest {

// Runs `body` in a scope of its own. False, and no failure, if memory ran out; the verdict's reason says
// where.
bool fits_in_memory(const Case& c, Callback<void()> body);

// Runs `body`, and skips the case if memory runs out.
void if_memory_allows(const Case& c, Callback<void()> body);

// Runs `body` with `target` bytes and, while memory runs out, with a sixteenth less. Returns the size that
// worked, a multiple of `unit`. By our policy the case fails if that would be an eighth of the target or
// less.
u64 with_most_memory(const Case& c, u64 target, u64 unit, Callback<void(u64)> body);

// Runs `body` in a scope of its own, for work that the specification allows a driver to refuse for lack of
// resources even when memory is plentiful, such as a kernel with a large private array. Returns false,
// without failing the case, if a call or a command gave an out-of-resources or out-of-memory error. The
// verdict's `reason` then names it, and the caller should try something smaller.
bool runs_within_resources(const Case& c, Callback<void()> body);

// Skips the case, and is false, unless it may hold `objects` objects of `size` bytes.
bool can_hold(const Case& c, u64 objects, u64 size);

}  // namespace clmemtest
