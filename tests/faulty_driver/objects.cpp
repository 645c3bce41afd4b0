// Creating, querying and destroying memory objects.

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <utility>
#include <vector>

#include "driver.hpp"

namespace faulty {
namespace {

using Destructor = void(CL_CALLBACK*)(cl_mem, void*);

constexpr cl_mem_flags from_host = CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;
constexpr cl_mem_flags host_access = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;

std::map<cl_mem, ObjectState> objects;
std::map<char*, size_t> svm_sizes;
size_t memory_used = 0;

bool fails_late() { return on("fails_at_enqueue") || on("fails_in_event"); }

bool is_view(cl_mem mem) { return mem_info<cl_mem>(mem, CL_MEM_ASSOCIATED_MEMOBJECT) != nullptr; }

void CL_CALLBACK forget(cl_mem mem, void* /*data*/) {
  const Guard guard(lock);
  call_back_when_due([bytes = objects[mem].charged] {
    const Guard later(lock);
    memory_used -= bytes;
  });
  objects.erase(mem);
}

template <class T>
T refusal(cl_int* error, cl_int code) {
  *error = code;
  return nullptr;
}

// Applies the simulated memory and the mistakes that all kinds of creation share.
cl_mem register_object(const std::string& mistake, cl_mem mem, cl_mem_flags flags, size_t size,
                       cl_int* error) {
  if (mem == nullptr) return mistake == "wrong_error" ? refusal<cl_mem>(error, CL_OUT_OF_RESOURCES) : nullptr;
  const bool too_large = size > (mistake == "low_limit"     ? 2 * MiB
                                 : on("refuses_near_limit") ? 3 * MiB
                                                            : SIZE_MAX);
  const bool fits = !too_large && charge(size);
  if (!fits && !fails_late()) {
    real.clReleaseMemObject(mem);
    return refusal<cl_mem>(error, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  }
  if (mistake == "leaks") real.clRetainMemObject(mem);
  // With a callback, PoCL destroys a sub-buffer on another thread, and crashes if the parent is in use then.
  if (!is_view(mem)) real.clSetMemObjectDestructorCallback(mem, forget, nullptr);
  const Guard guard(lock);
  objects[mem] = {flags, fits ? size : 0, !fits};
  return mem;
}

// A second handle to a live buffer of this size, once there are several.
cl_mem alias(size_t size) {
  const Guard guard(lock);
  for (const auto& [mem, facts] : objects) {
    if (objects.size() >= 3 && facts.charged >= size && facts.charged < 2 * size &&
        real.clRetainMemObject(mem) == CL_SUCCESS)
      return mem;
  }
  return nullptr;
}

cl_mem make_buffer(const std::string& mistake, cl_context context, cl_mem_flags flags, size_t size,
                   void* pointer, cl_int* error) {
  misbehave(mistake);
  *error = CL_SUCCESS;
  if (on("small_memory") && size > 4 * MiB)
    return refusal<cl_mem>(error, mistake == "wrong_error" ? CL_OUT_OF_RESOURCES : CL_INVALID_BUFFER_SIZE);
  if (cl_mem twin = mistake == "aliases" && pointer == nullptr ? alias(size) : nullptr) return twin;
  const bool uses =
      (flags & (from_host | CL_MEM_ALLOC_HOST_PTR)) == CL_MEM_USE_HOST_PTR && pointer != nullptr;
  const bool shadows = uses && on("shadows") && (flags & host_access) == 0 && svm_start(pointer) == nullptr;
  cl_mem_flags passed = flags;
  if (shadows || (uses && mistake == "use_is_copy")) passed ^= from_host;
  if ((flags & CL_MEM_COPY_HOST_PTR) != 0 && mistake == "copy_is_use")
    passed = (flags & ~(from_host | CL_MEM_ALLOC_HOST_PTR)) | CL_MEM_USE_HOST_PTR;
  if (mistake == "host_access_dropped") passed &= ~host_access;
  if (mistake == "read_only_bars_host" && (flags & CL_MEM_READ_ONLY) != 0) passed |= CL_MEM_HOST_READ_ONLY;
  if (mistake == "write_only_bars_host" && (flags & CL_MEM_WRITE_ONLY) != 0) passed |= CL_MEM_HOST_WRITE_ONLY;
  if (mistake == "restriction_bars_all" && (flags & host_access) != 0)
    passed = (flags & ~host_access) | CL_MEM_HOST_NO_ACCESS;
  std::vector<char> corrupted;
  if (mistake == "copy_short" && (flags & CL_MEM_COPY_HOST_PTR) != 0 && pointer != nullptr) {
    corrupted.assign(static_cast<char*>(pointer), static_cast<char*>(pointer) + size);
    corrupted.back() ^= 1;
    pointer = corrupted.data();
  }
  if (mistake == "pointer_aligned_down" && uses)
    pointer = static_cast<char*>(pointer) - reinterpret_cast<uintptr_t>(pointer) % 16;
  cl_mem mem = register_object(mistake, real.clCreateBuffer(context, passed, size, pointer, error), flags,
                               size, error);
  if (mem != nullptr && shadows) state_of(mem).shadowed = static_cast<char*>(pointer);
  return mem;
}

cl_mem CL_API_CALL create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                                     const void* info, cl_int* error) {
  const std::string mistake = mistake_of("create_sub");
  cl_buffer_region region = *static_cast<const cl_buffer_region*>(info);
  if (region.origin + region.size < region.origin)
    return refusal<cl_mem>(error, mistake == "wrong_error" ? CL_OUT_OF_RESOURCES : CL_INVALID_VALUE);
  if (mistake == "origin_dropped") region.origin = 0;
  if (mistake == "origin_24_bits") region.origin &= 0xffffff;
  if (mistake == "origin_aligned_down") region.origin &= ~size_t{4095};
  if (mistake == "size_to_end") region.size = mem_info<size_t>(parent, CL_MEM_SIZE) - region.origin;
  if (mistake == "flags_dropped") flags = 0;
  if (mistake == "detached") {
    // A buffer of its own, which does not keep the parent alive.
    char* start = mem_info<char*>(parent, CL_MEM_HOST_PTR);
    return real.clCreateBuffer(mem_info<cl_context>(parent, CL_MEM_CONTEXT),
                               start != nullptr ? CL_MEM_COPY_HOST_PTR : 0, region.size,
                               start != nullptr ? start + region.origin : nullptr, error);
  }
  cl_mem mem =
      register_object(mistake, real.clCreateSubBuffer(parent, flags, type, &region, error), flags, 0, error);
  if (mem == nullptr) return mem;
  state_of(mem).over_limit = state_of(parent).over_limit;
  if (state_of(parent).shadowed != nullptr)
    state_of(mem).shadowed = state_of(parent).shadowed + region.origin;
  return mem;
}

// The buffer is never released.
void* address_of(cl_mem buffer) {
  auto* context = mem_info<cl_context>(buffer, CL_MEM_CONTEXT);
  cl_device_id device = nullptr;
  real.clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof(void*), &device, nullptr);
  cl_command_queue queue = real.clCreateCommandQueue(context, device, 0, nullptr);
  void* pointer =
      real.clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, 1, 0, nullptr, nullptr, nullptr);
  real.clEnqueueUnmapMemObject(queue, buffer, pointer, 0, nullptr, nullptr);
  real.clFinish(queue);
  real.clReleaseCommandQueue(queue);
  real.clRetainMemObject(buffer);
  return pointer;
}

cl_mem make_image(const std::string& mistake, cl_context context, cl_mem_flags flags,
                  const cl_image_format* format, cl_image_desc desc, void* pointer, cl_int* error) {
  if (on("no_images")) return refusal<cl_mem>(error, CL_INVALID_OPERATION);
  if (mistake == "pitches_dropped") desc.image_row_pitch = desc.image_slice_pitch = 0;
  if (mistake == "slice_pitch_dropped") desc.image_slice_pitch = 0;
  if (mistake == "pixels_dropped" && pointer != nullptr) {
    flags &= ~from_host;
    desc.image_row_pitch = desc.image_slice_pitch = 0;
    pointer = nullptr;
  }
  if (mistake == "own_buffer" && desc.buffer != nullptr) {
    desc.buffer =
        real.clCreateBuffer(context, 0, mem_info<size_t>(desc.buffer, CL_MEM_SIZE), nullptr, nullptr);
  }
  // PoCL has no 2D images from buffers. Its buffers are host memory, which an image can use.
  if (desc.image_type == CL_MEM_OBJECT_IMAGE2D && desc.buffer != nullptr) {
    flags |= CL_MEM_USE_HOST_PTR;
    pointer = address_of(std::exchange(desc.buffer, nullptr));
  }
  cl_mem mem = real.clCreateImage(context, flags, format, &desc, pointer, error);
  return register_object(mistake, mem, flags,
                         mem != nullptr && desc.buffer == nullptr ? mem_info<size_t>(mem, CL_MEM_SIZE) : 0,
                         error);
}

cl_int CL_API_CALL get_mem_info(cl_mem mem, cl_mem_info what, size_t room, void* out, size_t* size) {
  const cl_int error = real.clGetMemObjectInfo(mem, what, room, out, size);
  auto* parent = mem_info<cl_mem>(mem, CL_MEM_ASSOCIATED_MEMOBJECT);
  if (what == CL_MEM_HOST_PTR && state_of(mem).shadowed != nullptr)
    *static_cast<void**>(out) = state_of(mem).shadowed;
  if (what == CL_MEM_FLAGS && state_of(parent != nullptr ? parent : mem).shadowed != nullptr)
    *static_cast<cl_mem_flags*>(out) ^= from_host;
  if (what == CL_MEM_FLAGS && on("query:flags_not_inherited"))
    *static_cast<cl_mem_flags*>(out) = state_of(mem).flags;
  if (what == CL_MEM_SIZE && on("query:size_rounded"))
    *static_cast<size_t*>(out) = clmemtest::round_up(*static_cast<size_t*>(out), 64);
  if (what == CL_MEM_TYPE && on("query:always_buffer"))
    *static_cast<cl_mem_object_type*>(out) = CL_MEM_OBJECT_BUFFER;
  return error;
}

std::multimap<cl_mem, std::pair<Destructor, void*>> waiting_callbacks;

// A callback comes only when four more have been set.
cl_int call_back_late(cl_mem mem, Destructor callback, void* data) {
  static std::vector<std::pair<Destructor, void*>> owed;
  const Guard guard(lock);
  for (; owed.size() > 3; owed.erase(owed.begin())) owed.front().first(mem, owed.front().second);
  owed.emplace_back(callback, data);
  return CL_SUCCESS;
}

cl_int CL_API_CALL set_destructor(cl_mem mem, Destructor callback, void* data) {
  if (on("destructor:refused")) return CL_INVALID_VALUE;
  if (on("destructor:never")) return CL_SUCCESS;
  if (on("destructor:late")) return call_back_late(mem, callback, data);
  if (on("destructor:twice")) real.clSetMemObjectDestructorCallback(mem, callback, data);
  if (!on("destructor:at_release")) return real.clSetMemObjectDestructorCallback(mem, callback, data);
  const Guard guard(lock);
  waiting_callbacks.insert({mem, {callback, data}});
  return CL_SUCCESS;
}

cl_int CL_API_CALL release_object(cl_mem mem) {
  {
    const Guard guard(lock);
    for (auto [entry, end] = waiting_callbacks.equal_range(mem); entry != end; ++entry)
      entry->second.first(mem, entry->second.second);
    waiting_callbacks.erase(mem);
    if (is_view(mem)) objects.erase(mem);
  }
  const bool is_sub_buffer =
      is_view(mem) && mem_info<cl_mem_object_type>(mem, CL_MEM_TYPE) == CL_MEM_OBJECT_BUFFER;
  const cl_int error = is_sub_buffer ? defer_sub_buffer_release(mem) : real.clReleaseMemObject(mem);
  free_idle_sub_buffers();
  return error;
}

void* CL_API_CALL svm_alloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  if (!charge(size)) return nullptr;
  const size_t skew = on("svm_alloc:misaligned") ? 4 : 0;
  char* start = static_cast<char*>(real.clSVMAlloc(context, flags, size + skew, alignment));
  const Guard guard(lock);
  if (start != nullptr) svm_sizes[start] = size;
  return start != nullptr ? start + skew : nullptr;
}

void CL_API_CALL svm_free(cl_context context, void* pointer) {
  char* start = svm_start(static_cast<char*>(pointer) - (on("svm_alloc:misaligned") ? 4 : 0));
  forget_svm(start);
  real.clSVMFree(context, start);
}

}  // namespace

ObjectState& state_of(cl_mem mem) {
  static ObjectState nothing;
  const Guard guard(lock);
  return objects.count(mem) != 0 ? objects[mem] : nothing;
}

void join_pool(cl_mem mem) {
  const Guard guard(lock);
  const auto in_pool = [](const auto& entry) { return entry.second.mapped; };
  if (on("pool") && std::none_of(objects.begin(), objects.end(), in_pool)) puts("pool made");
  state_of(mem).mapped = true;
}

bool charge(size_t bytes) {
  const Guard guard(lock);
  const size_t limit = on("small_memory")            ? 16 * MiB
                       : mistake_of("holds").empty() ? SIZE_MAX
                                                     : std::stoul(mistake_of("holds")) * KiB;
  if (memory_used > limit || bytes > limit - memory_used) return false;
  memory_used += bytes;
  return true;
}

void leak(size_t bytes) {
  const Guard guard(lock);
  memory_used += bytes;
}

void forget_svm(void* start) {
  const Guard guard(lock);
  const auto known = svm_sizes.extract(static_cast<char*>(start));
  if (known && !on("svm_alloc:leaks")) memory_used -= known.mapped();
}

char* svm_start(const void* pointer) {
  const Guard guard(lock);
  for (const auto& [start, size] : svm_sizes) {
    if (pointer >= start && pointer < start + size) return start;
  }
  return nullptr;
}

void hook_objects(cl_icd_dispatch& table) {
  table.clCreateBuffer = [](auto... args) { return make_buffer(mistake_of("create"), args...); };
  table.clCreateBufferWithProperties = [](cl_context context, const cl_mem_properties*, auto... args) {
    return make_buffer(mistake_of("create_with_properties"), context, args...);
  };
  table.clCreateSubBuffer = create_sub_buffer;
  table.clCreateImage = [](cl_context context, cl_mem_flags flags, const cl_image_format* format,
                           const cl_image_desc* desc, auto... rest) {
    return make_image(mistake_of("create_image"), context, flags, format, *desc, rest...);
  };
  table.clCreateImageWithProperties = [](cl_context context, const cl_mem_properties*, cl_mem_flags flags,
                                         const cl_image_format* format, const cl_image_desc* desc,
                                         auto... rest) {
    return make_image(mistake_of("create_with_properties"), context, flags, format, *desc, rest...);
  };
  table.clCreateImage2D = [](cl_context context, cl_mem_flags flags, const cl_image_format* format,
                             size_t width, size_t height, size_t pitch, auto... rest) {
    return make_image(mistake_of("create_image_2d"), context, flags, format,
                      {CL_MEM_OBJECT_IMAGE2D, width, height, 0, 0, pitch, 0, 0, 0, {}}, rest...);
  };
  table.clGetMemObjectInfo = get_mem_info;
  table.clSetMemObjectDestructorCallback = set_destructor;
  table.clReleaseMemObject = release_object;
  table.clSVMAlloc = svm_alloc;
  table.clSVMFree = svm_free;
}

}  // namespace faulty
