// Blocks of host memory, and the stores and comparisons that the host makes itself. All of them are traced.
#pragma once

#include "harness/objects/resources.hpp"

namespace clmemtest {

// A block from the arena with guard bytes on both sides. It starts `skew` bytes after a 4 KiB boundary.
Mem blank_host(const Case& c, u64 size, u64 skew = 0);
// Like blank_host(), but filled with a new pattern.
Mem host(const Case& c, u64 size, u64 skew = 0);
Mem host(const Case& c, u64 size, u64 skew, Mask mask);
// Fails the case if the guard bytes around the block have changed. Memory without guards is ignored.
void check_guards(const Case& c, const Mem& mem);

// The following functions do not update the expected contents, and may be called from any thread.
void write_bytes(u8* data, u64 size, const Source& source);
Mismatch compare_bytes(const u8* data, u64 size, const Source& source, u64 position);
// Only writes the trace line, for a store or a comparison that was made without the two functions above.
void trace_bytes(const char* verb, const u8* data, u64 size, const Source& source);

}  // namespace clmemtest
