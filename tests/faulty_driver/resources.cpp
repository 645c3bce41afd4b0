// Correct devices that use freedoms of the specification which most drivers do not.
//   resources:tight    CL_OUT_OF_RESOURCES for a launch with over 60% of the local or constant memory, or
//   with a
//                      private array in work-groups of more than 4
//   resources:none     the same for every launch of those kernels. Our policy does not accept this
//   unpinnable_files   CL_OUT_OF_RESOURCES for CL_MEM_USE_HOST_PTR on a mapped file
//   staged_writes      a non-blocking write copies its source during the call
//   embedded           an embedded profile with no extensions
#include <vector>

#include "driver.hpp"

namespace faulty {
namespace {

cl_icd_dispatch next;
std::map<cl_kernel, cl_mem> second_arguments;

bool is_most_of(cl_ulong used, cl_device_id device, cl_device_info limit) {
  cl_ulong size = 0;
  real.clGetDeviceInfo(device, limit, sizeof size, &size, nullptr);
  return used > size / 10 * 6;
}

bool lacks_resources(cl_command_queue queue, cl_kernel kernel, const size_t* group_size) {
  auto* const device = queue_info<cl_device_id>(queue, CL_QUEUE_DEVICE);
  char name[64] = {};
  real.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, nullptr);
  const auto is = [&](const char* prefix) { return std::string(name).rfind(prefix, 0) == 0; };
  if (on("resources:none")) return is("through_private") || is("through_local") || is("from_constant");
  if (is("through_private")) return group_size[0] > 4;
  if (is("from_constant")) {
    const Guard guard(lock);
    return is_most_of(mem_info<size_t>(second_arguments[kernel], CL_MEM_SIZE), device,
                      CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
  }
  cl_ulong local = 0;
  real.clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local, &local, nullptr);
  return is_most_of(local, device, CL_DEVICE_LOCAL_MEM_SIZE);
}

void hook_launches(cl_icd_dispatch& table) {
  table.clSetKernelArg = [](cl_kernel kernel, cl_uint index, size_t size, const void* value) {
    if (index == 1 && size == sizeof(cl_mem) && value != nullptr) {
      const Guard guard(lock);
      second_arguments[kernel] = *static_cast<const cl_mem*>(value);
    }
    return next.clSetKernelArg(kernel, index, size, value);
  };
  table.clEnqueueNDRangeKernel = [](cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                    const size_t* offset, const size_t* global, const size_t* local,
                                    auto... rest) {
    if (lacks_resources(queue, kernel, local)) return CL_OUT_OF_RESOURCES;
    return next.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, rest...);
  };
}

cl_mem CL_API_CALL create_buffer(cl_context context, cl_mem_flags flags, size_t size, void* pointer,
                                 cl_int* error) {
  if ((flags & CL_MEM_USE_HOST_PTR) == 0 || !is_in_mapped_file(static_cast<char*>(pointer) + size - 1))
    return next.clCreateBuffer(context, flags, size, pointer, error);
  *error = CL_OUT_OF_RESOURCES;
  return nullptr;
}

cl_int CL_API_CALL write_staged(cl_command_queue queue, cl_mem mem, cl_bool blocks, size_t offset,
                                size_t size, const void* source, cl_uint wait_count, const cl_event* waits,
                                cl_event* event) {
  if (blocks == CL_TRUE)
    return next.clEnqueueWriteBuffer(queue, mem, blocks, offset, size, source, wait_count, waits, event);
  using Bytes = std::vector<char>;
  auto* staged = new Bytes(static_cast<const char*>(source), static_cast<const char*>(source) + size);
  cl_event done = nullptr;
  const cl_int error =
      next.clEnqueueWriteBuffer(queue, mem, blocks, offset, size, staged->data(), wait_count, waits, &done);
  if (error != CL_SUCCESS) {
    delete staged;
    return error;
  }
  real.clSetEventCallback(
      done, CL_COMPLETE, [](cl_event, cl_int, void* bytes) { delete static_cast<Bytes*>(bytes); }, staged);
  if (event == nullptr) return next.clReleaseEvent(done);
  *event = done;
  return CL_SUCCESS;
}

cl_int CL_API_CALL embedded_info(cl_device_id device, cl_device_info what, size_t room, void* out,
                                 size_t* size) {
  constexpr char profile[] = "EMBEDDED_PROFILE";
  if (what == CL_DEVICE_PROFILE) return answer(profile, sizeof profile, room, out, size);
  if (what == CL_DEVICE_EXTENSIONS) return answer("", 1, room, out, size);
  return next.clGetDeviceInfo(device, what, room, out, size);
}

}  // namespace

void hook_resources(cl_icd_dispatch& table) {
  next = table;
  if (on("resources:tight") || on("resources:none")) hook_launches(table);
  if (on("unpinnable_files")) table.clCreateBuffer = create_buffer;
  if (on("staged_writes")) table.clEnqueueWriteBuffer = write_staged;
  if (on("embedded")) table.clGetDeviceInfo = embedded_info;
}

}  // namespace faulty
