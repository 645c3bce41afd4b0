#include "harness/check/filled.hpp"

#include "harness/check/paths.hpp"
#include "harness/enqueue/mapping.hpp"

namespace clmemtest {

Mem filled(const Case& c, const Mem& blank) {
  store(c, blank);
  return blank;
}

Mem buffer(const Case& c, u64 size, cl_mem_flags flags) {
  return (flags & host_pointer_flags) != 0 ? create_buffer(c, size, flags, host(c, size))
                                           : filled(c, blank_buffer(c, size, flags));
}

Mem image(const Case& c, const Format& format, const Shape& shape, cl_mem_flags flags) {
  if ((flags & host_pointer_flags) == 0) return filled(c, blank_image(c, format, shape, flags));
  const Mem pixels = host(c, shape.extent.volume() * format.pixel_bytes, 0, format.mask());
  if (shape.type != CL_MEM_OBJECT_IMAGE1D_BUFFER) return create_image(c, format, shape, flags, {pixels});
  return create_image(c, format, shape, flags & kernel_access_flags,
                      {create_buffer(c, pixels.size, flags, pixels)});
}

// After a failure or a skip, `mem` may be a placeholder whose kind has no such operation.
Mem similar_object(const Case& c, const Mem& mem) {
  return c.ok() ? filled(c, mem.kind().similar_object(c, mem)) : mem;
}

Mem pinned_host(const Case& c, u64 size) {
  return map(c, blank_buffer(c, size, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR), CL_MAP_READ | CL_MAP_WRITE);
}

}  // namespace clmemtest
