// New memory that holds fresh data, which is its poison.
#pragma once

#include "harness/objects/buffer.hpp"
#include "harness/objects/host.hpp"
#include "harness/objects/image.hpp"

namespace clmemtest {

// Each supplies the host memory that the flags call for.
Mem buffer(const Case& c, u64 size, cl_mem_flags flags = CL_MEM_READ_WRITE);
Mem image(const Case& c, const Format& format, const Shape& shape, cl_mem_flags flags = CL_MEM_READ_WRITE);
// Any blank object.
Mem filled(const Case& c, const Mem& blank);
// Another object of the same kind and size.
Mem similar_object(const Case& c, const Mem& mem);

// Blank memory that the driver allocated and the host can reach: a mapped CL_MEM_ALLOC_HOST_PTR buffer.
Mem pinned_host(const Case& c, u64 size);

}  // namespace clmemtest
