// The life of buffers and sub-buffers.
#include "driver.hpp"

using namespace host_driver;

namespace {

constexpr cl_mem_flags kernel_access = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
constexpr cl_mem_flags host_access = no_host_read | no_host_write;
constexpr cl_mem_flags placement = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

cl_ulong memory_in_use = 0;

bool are_valid(cl_mem_flags flags) {
  const auto several = [&](cl_mem_flags group) { return __builtin_popcountll(flags & group) > 1; };
  return (flags & ~(kernel_access | host_access | placement)) == 0 && !several(kernel_access) &&
         !several(host_access) && ((flags & CL_MEM_USE_HOST_PTR) == 0 || !several(placement));
}

cl_int check_buffer_request(cl_context context, cl_mem_flags flags, size_t size, const void* host) {
  if (!is_valid(context)) return CL_INVALID_CONTEXT;
  if (!are_valid(flags)) return CL_INVALID_VALUE;
  if (size == 0 || size > max_alloc()) return CL_INVALID_BUFFER_SIZE;
  const bool takes_pointer = (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0;
  return takes_pointer == (host != nullptr) ? CL_SUCCESS : CL_INVALID_HOST_PTR;
}

bool widens(cl_mem_flags parent, cl_mem_flags flags) {
  const auto differ = [&](cl_mem_flags limits, cl_mem_flags wishes) {
    return (parent & limits) != 0 && (flags & wishes & ~parent) != 0;
  };
  return differ(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, kernel_access) ||
         differ(host_access, CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY);
}

cl_int check_sub_buffer_request(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                                const cl_buffer_region* region) {
  if (!is_valid(parent) || parent->parent != nullptr) return CL_INVALID_MEM_OBJECT;
  if (!are_valid(flags) || (flags & placement) != 0 || widens(parent->flags, flags)) return CL_INVALID_VALUE;
  if (type != CL_BUFFER_CREATE_TYPE_REGION || region == nullptr) return CL_INVALID_VALUE;
  if (!holds(parent, region->origin, region->size)) return CL_INVALID_VALUE;
  if (region->size == 0) return CL_INVALID_BUFFER_SIZE;
  return region->origin % alignment == 0 ? CL_SUCCESS : CL_MISALIGNED_SUB_BUFFER_OFFSET;
}

char* allocate(size_t size) {
  const Lock lock;
  void* data = nullptr;
  if (size > global_memory() - memory_in_use || posix_memalign(&data, alignment, size) != 0) return nullptr;
  memory_in_use += size;
  return static_cast<char*>(data);
}

cl_mem make_buffer(cl_context context, cl_mem_flags flags, size_t size, char* data) {
  auto* buffer = make<_cl_mem>();
  buffer->context = retained(context);
  buffer->flags = flags;
  buffer->size = size;
  buffer->data = data;
  return buffer;
}

void destroy(cl_mem buffer) {
  while (Destructor* destructor = buffer->destructors) {
    buffer->destructors = destructor->next;
    destructor->function(buffer, destructor->argument);
    free(destructor);
  }
  while (Mapping* mapping = buffer->mappings) {
    buffer->mappings = mapping->next;
    free(mapping);
  }
  if (buffer->parent != nullptr) {
    clReleaseMemObject(buffer->parent);
  } else if ((buffer->flags & CL_MEM_USE_HOST_PTR) == 0) {
    const Lock lock;
    free(buffer->data);
    memory_in_use -= buffer->size;
  }
  clReleaseContext(buffer->context);
}

cl_uint map_count(cl_mem buffer) {
  const Lock lock;
  cl_uint count = 0;
  for (const Mapping* mapping = buffer->mappings; mapping != nullptr; mapping = mapping->next) ++count;
  return count;
}

}  // namespace

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* error) {
  if (fails(check_buffer_request(context, flags, size, host), error)) return nullptr;
  char* data = (flags & CL_MEM_USE_HOST_PTR) != 0 ? static_cast<char*>(host) : allocate(size);
  if (fails(data != nullptr ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE, error)) return nullptr;
  if ((flags & CL_MEM_COPY_HOST_PTR) != 0) memcpy(data, host, size);
  return make_buffer(context, flags, size, data);
}

cl_mem clCreateSubBuffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type, const void* info,
                         cl_int* error) {
  const auto* region = static_cast<const cl_buffer_region*>(info);
  if (fails(check_sub_buffer_request(parent, flags, type, region), error)) return nullptr;
  const auto inherited = [&](cl_mem_flags group) { return (flags & group) != 0 ? 0 : parent->flags & group; };
  flags |= inherited(kernel_access) | inherited(host_access) | inherited(placement);
  cl_mem buffer = make_buffer(parent->context, flags, region->size, parent->data + region->origin);
  buffer->parent = retained(parent);
  return buffer;
}

cl_int clRetainMemObject(cl_mem buffer) { return retain(buffer, CL_INVALID_MEM_OBJECT); }

cl_int clReleaseMemObject(cl_mem buffer) {
  return release(buffer, CL_INVALID_MEM_OBJECT, [&] { destroy(buffer); });
}

cl_int clSetMemObjectDestructorCallback(cl_mem buffer, void(CL_CALLBACK* function)(cl_mem, void*),
                                        void* argument) {
  if (!is_valid(buffer)) return CL_INVALID_MEM_OBJECT;
  if (function == nullptr) return CL_INVALID_VALUE;
  const Lock lock;
  auto* destructor = make<Destructor>();
  *destructor = {buffer->destructors, function, argument};
  buffer->destructors = destructor;
  return CL_SUCCESS;
}

cl_int clGetMemObjectInfo(cl_mem buffer, cl_mem_info what, size_t room, void* place, size_t* size) {
  if (!is_valid(buffer)) return CL_INVALID_MEM_OBJECT;
  const Reply reply{room, place, size};
  switch (what) {
    case CL_MEM_TYPE: return reply.value<cl_mem_object_type>(CL_MEM_OBJECT_BUFFER);
    case CL_MEM_FLAGS: return reply.value(buffer->flags);
    case CL_MEM_SIZE: return reply.value(buffer->size);
    case CL_MEM_HOST_PTR:
      return reply.value((buffer->flags & CL_MEM_USE_HOST_PTR) != 0 ? buffer->data : nullptr);
    case CL_MEM_MAP_COUNT: return reply.value(map_count(buffer));
    case CL_MEM_REFERENCE_COUNT: return reply.value(buffer->references.load());
    case CL_MEM_CONTEXT: return reply.value(buffer->context);
    case CL_MEM_ASSOCIATED_MEMOBJECT: return reply.value(buffer->parent);
    case CL_MEM_OFFSET:
      return reply.value<size_t>(buffer->parent != nullptr ? buffer->data - buffer->parent->data : 0);
    default: return CL_INVALID_VALUE;
  }
}
