// Public bugs in buffers, sub-buffers and SVM.
#include <algorithm>
#include <cstdlib>
#include <set>
#include <tuple>
#include <utility>

#include "bugs.hpp"

namespace faulty::bugs {
namespace {

cl_mem parent_of(cl_mem mem) { return mem_info<cl_mem>(mem, CL_MEM_ASSOCIATED_MEMOBJECT); }
cl_device_id device_of(cl_command_queue queue) { return queue_info<cl_device_id>(queue, CL_QUEUE_DEVICE); }
bool is_buffer(cl_mem mem) { return mem_info<cl_mem_object_type>(mem, CL_MEM_TYPE) == CL_MEM_OBJECT_BUFFER; }
size_t end_of(cl_mem sub) {
  return mem_info<size_t>(sub, CL_MEM_OFFSET) + mem_info<size_t>(sub, CL_MEM_SIZE);
}

// The start and the end of each.
std::set<std::pair<size_t, size_t>> sub_buffers_of(cl_mem parent) {
  std::set<std::pair<size_t, size_t>> found;
  for (const auto& [object, handle] : handles()) {
    auto* sub = static_cast<cl_mem>(object);
    if (handle.owner == parent && is_buffer(sub))
      found.emplace(mem_info<size_t>(sub, CL_MEM_OFFSET), end_of(sub));
  }
  return found;
}

// PoCL adds sub-buffers of its own, which last as long as the parent: at the unaligned end of a sub-buffer
// that is used, and, when the parent is used, at all such ends and over all gaps.
auto& patched = *new std::set<void*>;

bool has_only_patches_left(cl_mem mem, cl_command_queue queue) {
  if (!is_buffer(mem)) return false;
  cl_uint bits = 8;
  real.clGetDeviceInfo(device_of(queue), CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof bits, &bits, nullptr);
  const size_t alignment = bits / 8;
  const Guard guard(lock);
  if (cl_mem parent = parent_of(mem)) {
    if (end_of(mem) % alignment != 0) patched.insert(parent);
    return false;
  }
  const auto subs = sub_buffers_of(mem);
  if (subs.empty()) return patched.count(mem) != 0;
  size_t covered = 0;
  for (const auto& [start, end] : subs) {
    if (start > covered || end % alignment != 0) patched.insert(mem);
    covered = std::max(covered, end);
  }
  if (covered < mem_info<size_t>(mem, CL_MEM_SIZE)) patched.insert(mem);
  return false;
}

void forget_patches(void* object, const Handle& /*handle*/) {
  const Guard guard(lock);
  patched.erase(object);
}

// A write to a buffer crashes once the program has released its sub-buffers and only the driver's are left.
// https://github.com/pocl/pocl/commit/3b89ed6848a383f2f6cd11cd76069e3f6f6a6dbf
void parent_write_crashes_after_sub_buffers() {
  after_last_release = forget_patches;
  on_enqueue = [](Enqueue& command) {
    for (const Use& use : command.uses) {
      if (has_only_patches_left(use.mem, command.queue) && use.writes) segfault();
    }
    return command.make();
  };
}

// In that same state, any command on the buffer fails an assertion.
// https://github.com/pocl/pocl/commit/71e04e7b7c95d65f7ae0c1587d3cf6a6afe2f690
void parent_use_crashes_after_sub_buffers() {
  after_last_release = forget_patches;
  on_enqueue = [](Enqueue& command) {
    for (const Use& use : command.uses) {
      if (has_only_patches_left(use.mem, command.queue)) abort();
    }
    return command.make();
  };
}

// An enqueued free with no callback gives the memory back, but not the hidden buffer object that tracked it.
// https://github.com/pocl/pocl/commit/daa1b27952b366906dc86223265e210b25139eaa
void enqueued_svm_free_leaks(cl_icd_dispatch& table) {
  table.clEnqueueSVMFree = [](cl_command_queue queue, cl_uint length, void** list, auto callback,
                              auto... rest) {
    static char byte;
    const cl_int error = next.clEnqueueSVMFree(queue, length, list, callback, rest...);
    for (cl_uint i = 0; i < length && callback == nullptr && error == CL_SUCCESS; ++i)
      real.clCreateBuffer(context_of(queue), CL_MEM_USE_HOST_PTR, 1, &byte, nullptr);
    return error;
  };
}

// CL_MEM_HOST_PTR gives the pointer that an object was only copied from, where it has to be null.
// https://github.com/kpet/clvk/commit/4078c3785438ab0e4211a3074caf0f4f618b7394
auto& sources = *new std::map<void*, char*>;

template <auto slot>
void remember_source(cl_icd_dispatch& table) {
  table.*slot = [](auto... args) {
    cl_mem mem = (next.*slot)(args...);
    const Guard guard(lock);
    sources[mem] = static_cast<char*>(std::get<sizeof...(args) - 2>(std::tuple(args...)));
    return mem;
  };
}

void copied_pointer_reported(cl_icd_dispatch& table) {
  remember_source<&cl_icd_dispatch::clCreateBuffer>(table);
  remember_source<&cl_icd_dispatch::clCreateBufferWithProperties>(table);
  remember_source<&cl_icd_dispatch::clCreateImage>(table);
  remember_source<&cl_icd_dispatch::clCreateImageWithProperties>(table);
  remember_source<&cl_icd_dispatch::clCreateImage2D>(table);
  remember_source<&cl_icd_dispatch::clCreateImage3D>(table);
  table.clGetMemObjectInfo = [](cl_mem mem, cl_mem_info what, size_t room, void* out, size_t* size) {
    if (what != CL_MEM_HOST_PTR) return next.clGetMemObjectInfo(mem, what, room, out, size);
    cl_mem whole = parent_of(mem) != nullptr ? parent_of(mem) : mem;
    if ((mem_info<cl_mem_flags>(whole, CL_MEM_FLAGS) & CL_MEM_COPY_HOST_PTR) == 0)
      return next.clGetMemObjectInfo(mem, what, room, out, size);
    const Guard guard(lock);
    const char* pointer = sources[whole] + mem_info<size_t>(mem, CL_MEM_OFFSET);
    return answer(&pointer, sizeof pointer, room, out, size);
  };
}

// Each time an object goes to another device of its context, the staging copy for the trip is never freed.
// https://github.com/microsoft/OpenCLOn12/commit/1435fce0dae35343b133a34381795df45e92d388
void move_between_devices_leaks() {
  static auto& homes = *new std::map<void*, cl_device_id>;
  after_last_release = [](void* object, const Handle&) {
    const Guard guard(lock);
    homes.erase(object);
  };
  on_enqueue = [](Enqueue& command) {
    const cl_int error = command.make();
    if (error != CL_SUCCESS) return error;
    const Guard guard(lock);
    for (const Use& use : command.uses) {
      cl_mem whole = parent_of(use.mem) != nullptr ? parent_of(use.mem) : use.mem;
      cl_device_id before = std::exchange(homes[whole], device_of(command.queue));
      if (before != nullptr && before != homes[whole] && !command.discards)
        lose_memory(mem_info<size_t>(whole, CL_MEM_SIZE));
    }
    return error;
  };
}

// A rectangular write is refused if a pitch on the host's side is larger than the buffer.
// https://github.com/microsoft/OpenCLOn12/commit/0869bc6d6c1848b382872eaa759d05fdafdd304a
void host_pitch_above_size_refused(cl_icd_dispatch& table) {
  table.clEnqueueWriteBufferRect = [](cl_command_queue queue, cl_mem mem, cl_bool blocking,
                                      const size_t* origin, const size_t* host_origin, const size_t* region,
                                      size_t row, size_t slice, size_t host_row, size_t host_slice,
                                      auto... rest) {
    if (std::max(host_row, host_slice) > mem_info<size_t>(mem, CL_MEM_SIZE)) return CL_INVALID_VALUE;
    return next.clEnqueueWriteBufferRect(queue, mem, blocking, origin, host_origin, region, row, slice,
                                         host_row, host_slice, rest...);
  };
}

}  // namespace

void plant_in_buffers(const std::string& name, cl_icd_dispatch& table) {
  if (name == "parent_write_crashes_after_sub_buffers") parent_write_crashes_after_sub_buffers();
  if (name == "parent_use_crashes_after_sub_buffers") parent_use_crashes_after_sub_buffers();
  if (name == "enqueued_svm_free_leaks") enqueued_svm_free_leaks(table);
  if (name == "copied_pointer_reported") copied_pointer_reported(table);
  if (name == "move_between_devices_leaks") move_between_devices_leaks();
  if (name == "host_pitch_above_size_refused") host_pitch_above_size_refused(table);
}

}  // namespace faulty::bugs
