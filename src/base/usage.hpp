// What this process holds, for the tests of leaks. Each function gives 0 where the host does not tell.
#pragma once

#include "base/types.hpp"

namespace clmemtest {

// The bytes that are allocated from the C library's heap. musl does not tell.
u64 heap_in_use();
u64 mapping_count();
u64 thread_count();
u64 descriptor_count();
// The bytes that the kernel's DRM drivers have allocated for the process. `root` is put before /proc, for
// tests.
u64 drm_memory(const char* root = "");

}  // namespace clmemtest
