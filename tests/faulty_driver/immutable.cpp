// cl_ext_immutable_memory_objects, by its specification.
//   immutable:is_read_only     it bars only kernels
//   immutable:not_inherited    a sub-buffer may be changed
//   immutable:not_for_images   so may an image
//   immutable:data_dropped     the first data is a write like any other, and is refused
#include <set>

#include "command.hpp"

namespace faulty {
namespace {

constexpr cl_mem_flags from_host = CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;
constexpr cl_mem_flags writable = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_HOST_WRITE_ONLY;
cl_icd_dispatch next;
bool made_any = false;

cl_mem_flags without_extension(cl_mem_flags flags) {
  return (flags & ext::memory_immutable) != 0 ? (flags ^ ext::memory_immutable) | CL_MEM_READ_ONLY : flags;
}

cl_mem create(cl_mem_flags flags, void* pointer, cl_int* error,
              const std::function<cl_mem(cl_mem_flags, void*)>& make) {
  if ((flags & ext::memory_immutable) == 0) return make(flags, pointer);
  if ((flags & writable) != 0 || (flags & from_host) == 0) {
    *error = CL_INVALID_VALUE;
    return nullptr;
  }
  cl_mem mem = on("immutable:data_dropped") ? make(CL_MEM_READ_ONLY, nullptr)
                                            : make(without_extension(flags), pointer);
  made_any = true;
  if (mem != nullptr) state_of(mem).flags = flags;
  return mem;
}

bool is_immutable(cl_mem mem) {
  if (!made_any || on("immutable:is_read_only")) return false;
  if (on("immutable:not_for_images") && mem_info<cl_uint>(mem, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER)
    return false;
  auto* parent = on("immutable:not_inherited") ? nullptr : mem_info<cl_mem>(mem, CL_MEM_ASSOCIATED_MEMOBJECT);
  return (state_of(parent != nullptr ? parent : mem).flags & ext::memory_immutable) != 0;
}

}  // namespace

bool changes_immutable(const Command& c) {
  if (c.call == "map" || c.call == "map_image") return c.flags != CL_MAP_READ && is_immutable(c.from.mem);
  static const std::set<std::string> writes = {
      "write",       "write_rect", "copy",       "copy_rect",       "fill",
      "write_image", "copy_image", "fill_image", "image_to_buffer", "buffer_to_image"};
  return writes.count(c.call) != 0 && is_immutable(c.to.mem);
}

void hook_immutable(cl_icd_dispatch& table) {
  next = table;
  offer("cl_ext_immutable_memory_objects");
  table.clCreateBuffer = [](cl_context context, cl_mem_flags flags, size_t size, void* pointer,
                            cl_int* error) {
    return create(flags, pointer, error, [&](cl_mem_flags passed, void* data) {
      return next.clCreateBuffer(context, passed, size, data, error);
    });
  };
  table.clCreateImage = [](cl_context context, cl_mem_flags flags, const cl_image_format* format,
                           const cl_image_desc* desc, void* pointer, cl_int* error) {
    return create(flags, pointer, error, [&](cl_mem_flags passed, void* data) {
      return next.clCreateImage(context, passed, format, desc, data, error);
    });
  };
  table.clGetSupportedImageFormats = [](cl_context context, cl_mem_flags flags, auto... rest) {
    return next.clGetSupportedImageFormats(context, without_extension(flags), rest...);
  };
}

}  // namespace faulty
