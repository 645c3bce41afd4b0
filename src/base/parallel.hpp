// Spreading work on a large block over threads. One core cannot generate or compare data as fast as memory,
// or the link to a device, delivers it.
#pragma once

#include "base/types.hpp"

namespace clmemtest {

constexpr size_t most_parallel_parts = 8;

// Divides `size` bytes into parts, calls `work` with the number, offset and size of each, and returns when
// all are done. If there are several megabytes, the parts run on separate threads.
void in_parallel(size_t size, Callback<void(size_t, size_t, size_t)> work);

}  // namespace clmemtest
