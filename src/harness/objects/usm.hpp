// Unified shared memory (USM), from cl_intel_unified_shared_memory.
//
// The other operand of a copy must be USM or host memory. USM cannot be mapped, or used in command buffers. A
// migration takes the start of one shared allocation, and can go to the device only with the capability
// usm_migration_to_device.
#pragma once

#include "harness/objects/results.hpp"

namespace clmemtest {

extern const Kind usm_kind;

// The first three are in the order of the extension's constants. `system` is ordinary host memory, for which
// UsmOptions are ignored.
enum class Usm : u8 { host, device, shared, system };

struct UsmOptions {
  u32 alignment = 0;
  cl_bitfield flags = 0;  // of CL_MEM_ALLOC_FLAGS_INTEL
  Refusal refusal = {};
};

// Device and shared memory belong to the device of the case's queue.
Mem blank_usm(const Case& c, Usm type, u64 size, const UsmOptions& options = {});
// Frees the memory with clMemBlockingFreeINTEL, which waits for the commands that use it. The expected
// contents are kept.
void free_when_unused(const Case& c, const Mem& mem);

}  // namespace clmemtest
