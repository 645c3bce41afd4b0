// The unified shared memory of cl_intel_unified_shared_memory.
//
// A copy has USM or host memory on its other side. There are no maps and no recorded commands. A migration
// takes the start of one shared allocation, and to the device only with usm_migration_to_device.
#pragma once

#include "harness/objects/results.hpp"

namespace clmemtest {

extern const Kind usm_kind;

// In the order of the extension's constants. The last is the host's own memory, and takes no options.
enum class Usm : u8 { host, device, shared, system };

struct UsmOptions {
  u32 alignment = 0;
  cl_bitfield flags = 0;  // of CL_MEM_ALLOC_FLAGS_INTEL
  Refusal refusal = {};
};

// Device and shared memory belong to the device of the case's queue.
Mem blank_usm(const Case& c, Usm type, u64 size, const UsmOptions& options = {});
// Frees it, and waits for the commands that use it. Its content stays known.
void free_when_unused(const Case& c, const Mem& mem);

}  // namespace clmemtest
