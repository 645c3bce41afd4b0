// Memory objects that are created on a dma-buf with Qualcomm's cl_qcom_dmabuf_host_ptr. The CPU may access
// such a dma-buf only while the object is mapped.
#pragma once

#include "harness/objects/memory_object.hpp"

namespace clmemtest {

// The arguments of an import that a test may vary, or make illegal.
struct QcomImport {
  cl_uint cache_policy = ext::qcom_write_back;
  cl_uint allocation_type = ext::qcom_dma_buf;
  cl_mem_flags placement = CL_MEM_USE_HOST_PTR;
  cl_int refusal = CL_SUCCESS;
};

// How many bytes a dma-buf must have beyond those that are imported.
u64 qcom_padding(const Case& c);

// The row pitches that an imported image may have: multiples of `alignment`, from `least` on.
struct QcomPitches {
  u64 least = 0;
  u64 alignment = 0;
};
QcomPitches qcom_pitches(const Case& c, const Format& format, const Shape& shape);

// Imports `memory`, the start of a dma-buf, as a buffer that shares its expected contents.
Mem import_qcom_buffer(const Case& c, const Mem& memory, const QcomImport& import);
// Imports a dma-buf as a 2D image whose rows lie at the pitch of `rows`. The image has expected contents of
// its own, which the caller keeps in step with the dma-buf's through track_pixels().
Mem import_qcom_image(const Case& c, const Format& format, const Shape& shape, const Window& rows,
                      const QcomImport& import);

}  // namespace clmemtest
