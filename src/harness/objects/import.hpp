// Memory objects on memory that is not OpenCL's, by cl_khr_external_memory_dma_buf and cl_arm_import_memory.
#pragma once

#include "harness/objects/dma_buf.hpp"
#include "harness/objects/memory_object.hpp"

namespace clmemtest {

enum class Importer : u8 { khr, arm };

// A buffer that is a view of `memory`, which is the start of a dma-buf or, for Arm, any host memory. A driver
// that says it cannot map it skips the case.
Mem import_buffer(const Case& c, Importer importer, const Mem& memory, cl_mem_flags flags = CL_MEM_READ_WRITE,
                  cl_int refusal = CL_SUCCESS);
// A 2D image whose rows lie in a dma-buf at the window's pitch. It has a content of its own: see
// track_pixels().
Mem import_image(const Case& c, Importer importer, const Format& format, const Shape& shape,
                 const Window& rows);

// What Khronos's extension demands before and after the commands that use an import.
cl_int enqueue_handover(const Command& command, Span<const Mem> list, bool acquires);

}  // namespace clmemtest
