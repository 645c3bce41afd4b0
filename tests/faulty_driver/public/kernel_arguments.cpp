// Public bugs in what is given to a kernel.
#include <cstring>

#include "bugs.hpp"

namespace faulty::bugs {
namespace {

// An empty list of the pointers that a kernel reaches indirectly is refused.
// https://github.com/pocl/pocl/commit/cee82d34b0fe86133d43c5012ec55b709a6b04f2
void empty_pointer_list_refused(cl_icd_dispatch& table) {
  table.clSetKernelExecInfo = [](cl_kernel kernel, cl_kernel_exec_info what, size_t size, const void* value) {
    const bool is_list = what == CL_KERNEL_EXEC_INFO_SVM_PTRS || what == ext::kernel_usm_pointers ||
                         what == ext::kernel_device_pointers;
    return is_list && size == 0 ? CL_INVALID_ARG_VALUE : next.clSetKernelExecInfo(kernel, what, size, value);
  };
}

// To a kernel, a 1D image of a buffer is as wide as the whole buffer. The host sees the right width.
// https://github.com/kpet/clvk/commit/a300662551a718be34d948dc0f12cf35cb741d7d
void kernel_sees_width_of_buffer(cl_icd_dispatch& table) {
  static auto& wide_twins = *new std::map<void*, cl_mem>;
  watch_new_images(table, [](cl_mem image, cl_mem_flags flags, const cl_image_desc& given) {
    if (given.image_type != CL_MEM_OBJECT_IMAGE1D_BUFFER) return;
    cl_image_desc desc = given;
    desc.image_width = mem_info<size_t>(desc.buffer, CL_MEM_SIZE) / image_info(image, CL_IMAGE_ELEMENT_SIZE);
    if (desc.image_width == given.image_width) return;
    cl_image_format format = {};
    real.clGetImageInfo(image, CL_IMAGE_FORMAT, sizeof format, &format, nullptr);
    cl_mem twin = real.clCreateImage(mem_info<cl_context>(image, CL_MEM_CONTEXT), flags, &format, &desc,
                                     nullptr, nullptr);
    const Guard guard(lock);
    if (twin != nullptr) wide_twins[image] = twin;
  });
  after_last_release = [](void* object, const Handle&) {
    const Guard guard(lock);
    if (const auto twin = wide_twins.extract(object)) real.clReleaseMemObject(twin.mapped());
  };
  table.clSetKernelArg = [](cl_kernel kernel, cl_uint index, size_t size, const void* value) {
    void* object = nullptr;
    if (size == sizeof object && value != nullptr) memcpy(&object, value, size);
    const Guard guard(lock);
    return next.clSetKernelArg(kernel, index, size,
                               wide_twins.count(object) != 0 ? &wide_twins[object] : value);
  };
}

// The start of cl_mutable_dispatch_config_khr.
struct Update {
  void* command;
  cl_uint argument_count;
  cl_uint pointer_count;
};
cl_int(CL_API_CALL* next_update)(void*, cl_uint, const cl_uint*, const Update* const*);

// Each pointer argument that is changed in a recorded launch leaks a copy of the pointer.
// https://github.com/uxlfoundation/oneapi-construction-kit/commit/0176c97c582c23d86182d149889e5319cd6af8c8
cl_int CL_API_CALL update_and_leak(void* buffer, cl_uint count, const cl_uint* types,
                                   const Update* const* list) {
  const cl_int error = next_update(buffer, count, types, list);
  for (cl_uint i = 0; i < count && error == CL_SUCCESS; ++i) {
    for (cl_uint k = 0; k < list[i]->pointer_count; ++k) lose_memory(sizeof(void*));
  }
  return error;
}

void pointer_update_leaks(cl_icd_dispatch& table) {
  table.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id platform, const char* name) {
    void* found = next.clGetExtensionFunctionAddressForPlatform(platform, name);
    if (found == nullptr || strcmp(name, "clUpdateMutableCommandsKHR") != 0) return found;
    next_update = reinterpret_cast<decltype(next_update)>(found);
    return reinterpret_cast<void*>(update_and_leak);
  };
}

}  // namespace

void plant_in_arguments(const std::string& name, cl_icd_dispatch& table) {
  if (name == "empty_pointer_list_refused") empty_pointer_list_refused(table);
  if (name == "kernel_sees_width_of_buffer") kernel_sees_width_of_buffer(table);
  if (name == "pointer_update_leaks") pointer_update_leaks(table);
}

}  // namespace faulty::bugs
