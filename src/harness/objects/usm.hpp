// The unified shared memory of cl_intel_unified_shared_memory.
//
// A copy has USM or host memory on its other side. There are no maps and no recorded commands. A migration
// takes one allocation, whole, and to the device only with usm_migration_to_device.
#pragma once

#include "harness/objects/results.hpp"

namespace clmemtest {

extern const Kind usm_kind;

// In the order of the extension's constants.
enum class Usm : u8 { host, device, shared };

struct UsmOptions {
  u32 alignment = 0;
  cl_bitfield flags = 0;  // of CL_MEM_ALLOC_FLAGS_INTEL
  bool has_owner = true;  // shared memory may belong to no device
  Refusal refusal = {};
};

// Device and shared memory belong to the device of the case's queue.
Mem blank_usm(const Case& c, Usm type, u64 size, const UsmOptions& options = {});
// Host memory as a shared system allocation.
Mem blank_system_usm(const Case& c, u64 size);
// Frees it, and waits for the commands that use it. Its content stays known.
void free_when_unused(const Case& c, const Mem& mem);

}  // namespace clmemtest
