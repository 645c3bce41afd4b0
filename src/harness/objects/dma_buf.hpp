// Allocating Linux dma-bufs, and accessing them from the CPU.
#pragma once

#include "harness/objects/results.hpp"

namespace clmemtest {

// The kernel driver that a dma-buf comes from.
enum class Exporter : u8 { system_heap, cma_heap, udmabuf };
inline constexpr const char* exporter_names[] = {"system_heap", "cma_heap", "udmabuf"};

// Allocates and maps a dma-buf of at least `size` bytes, in whole pages. Skips the case if that fails.
Mem blank_dma_buf(const Case& c, Exporter exporter, u64 size);
// Passes the range to `use` as host memory, between the two DMA_BUF_IOCTL_SYNC calls that CPU access
// requires. It does not wait for any OpenCL command.
void access_dma_buf(const Case& c, const Mem& mem, Callback<void(const Mem&)> use);
// The kernel's reference count of the dma-buf, which includes descriptors, mappings and drivers. It is 0 if
// the kernel does not report one.
u64 references_to(const Mem& dma_buf);

}  // namespace clmemtest
