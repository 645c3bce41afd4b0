// One core cannot keep up with the memory, let alone with a link to a device.
#pragma once

#include "base/types.hpp"

namespace clmemtest {

constexpr size_t most_shares = 8;

// Cuts `size` bytes into shares, and calls `work` with the number, offset and size of each. Many megabytes
// get a thread for each share. Returns when all are done.
void in_shares(size_t size, Callback<void(size_t, size_t, size_t)> work);

}  // namespace clmemtest
