// Creating memory that is filled with a new pattern. For a destination, that pattern is the poison which
// shows whether a command wrote anything.
#pragma once

#include "harness/objects/buffer.hpp"
#include "harness/objects/host.hpp"
#include "harness/objects/image.hpp"

namespace clmemtest {

// If the flags need a host pointer, these two allocate the host memory as well.
Mem buffer(const Case& c, u64 size, cl_mem_flags flags = CL_MEM_READ_WRITE);
Mem image(const Case& c, const Format& format, const Shape& shape, cl_mem_flags flags = CL_MEM_READ_WRITE);
// Fills a blank object of any kind, and returns it.
Mem filled(const Case& c, const Mem& blank);
// Creates and fills another object of the same kind, size and shape.
Mem similar_object(const Case& c, const Mem& mem);

// Blank host memory that the driver has allocated, and usually pinned: a mapped CL_MEM_ALLOC_HOST_PTR buffer.
Mem pinned_host(const Case& c, u64 size);

}  // namespace clmemtest
