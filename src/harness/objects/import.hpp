// Memory objects that are created on memory from outside OpenCL, with cl_khr_external_memory or
// cl_arm_import_memory.
#pragma once

#include "harness/objects/dma_buf.hpp"
#include "harness/objects/memory_object.hpp"

namespace clmemtest {

enum class Importer : u8 { khr, arm };

// Imports `memory` as a buffer, which shares its expected contents. `memory` is the start of a dma-buf or,
// with Arm's extension, any host memory. The case is skipped if the driver says that it cannot map the
// memory.
Mem import_buffer(const Case& c, Importer importer, const Mem& memory, cl_mem_flags flags = CL_MEM_READ_WRITE,
                  cl_int refusal = CL_SUCCESS);
// Imports a dma-buf as a 2D image whose rows lie at the pitch of `rows`. The image has expected contents of
// its own, which the caller keeps in step with the dma-buf's through track_pixels().
Mem import_image(const Case& c, Importer importer, const Format& format, const Shape& shape,
                 const Window& rows);

// Enqueues clEnqueueAcquireExternalMemObjectsKHR or its Release counterpart. cl_khr_external_memory requires
// these before and after the commands that use imported memory.
cl_int enqueue_acquire_or_release(const Command& command, Span<const Mem> list, bool acquires);

}  // namespace clmemtest
