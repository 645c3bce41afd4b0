// Host memory, and the host's own stores and comparisons. The trace has each of them.
#pragma once

#include "harness/objects/resources.hpp"

namespace clmemtest {

// Between guard bytes. It starts `skew` bytes after a page boundary.
Mem blank_host(const Case& c, u64 size, u64 skew = 0);
// The same with fresh data.
Mem host(const Case& c, u64 size, u64 skew = 0);
Mem host(const Case& c, u64 size, u64 skew, Mask mask);
void check_guards(const Case& c, const Mem& mem);

// These three leave the expected contents alone, and may be called from any thread.
void write_bytes(u8* data, u64 size, const Source& source);
Mismatch compare_bytes(const u8* data, u64 size, const Source& source, u64 position);
// For a store or comparison that was made without the two above.
void trace_bytes(const char* verb, const u8* data, u64 size, const Source& source);

}  // namespace clmemtest
