// The kinds of memory that the flight tests copy between.
#pragma once

#include "suites/common/copy_methods.hpp"

namespace clmemtest {

enum class MemoryKind : u8 { host, buffer, use_host_buffer, alloc_host_buffer, image, coarse_svm, fine_svm };

// Memory of this kind with fresh data. Skips the case if the device has none. For an image, `size` must be a
// power of two.
Mem make_memory(const Case& c, MemoryKind kind, u64 size);
// A 2D image of pixel_format() with `size` bytes.
Shape shape_2d_of(u64 size);
// A view of fine-grained SVM that the host stores to and verifies directly, without waiting for any queue.
// Host memory is returned as it is.
Mem seen_by_host(const Case& c, const Mem& mem);

}  // namespace clmemtest
