// Large tests on a driver that may run out of memory below its advertised limits.
#pragma once

#include "harness/test.hpp"

namespace clmemtest {

// Runs `body` with `target` bytes and, while the driver runs out of memory, with a sixteenth less. Returns
// the size that worked, a multiple of `unit`. The test fails if that would be an eighth of the target or
// less.
u64 with_most_memory(Test& t, u64 target, u64 unit, Callback<void(u64)> body);

// Runs `body`, and skips the test if the driver runs out of memory.
void if_memory_allows(Test& t, Callback<void()> body);

// Runs one of a test's cases, and only notes it if the driver runs out of memory.
void large_case(Test& t, Callback<void()> body);

// Skips the test, and is false, unless it may hold `objects` objects of `size` bytes.
bool can_hold(Test& t, u64 objects, u64 size);

}  // namespace clmemtest
