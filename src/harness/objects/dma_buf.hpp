// Linux's dma-bufs, and the processor's access to them.
#pragma once

#include "harness/objects/results.hpp"

namespace clmemtest {

enum class Exporter : u8 { system_heap, cma_heap, udmabuf };
inline constexpr const char* exporter_names[] = {"system_heap", "cma_heap", "udmabuf"};

// At least `size` bytes, in whole pages. Skips the case if the kernel gives none.
Mem blank_dma_buf(const Case& c, Exporter exporter, u64 size);
// Shows `use` the range as host memory, between two DMA_BUF_IOCTL_SYNC. It waits for no command.
void access_dma_buf(const Case& c, const Mem& mem, Callback<void(const Mem&)> use);
// The descriptors, mappings and drivers that hold it, as the kernel counts them. 0 if it does not say.
u64 references_to(const Mem& dma_buf);

}  // namespace clmemtest
