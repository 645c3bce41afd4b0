// Mutable dispatch, with the faults update:lost, update:first_only and update:offset_dropped.
#include <memory>
#include <vector>

#include "driver.hpp"

namespace faulty {
namespace {

cl_icd_dispatch next;

template <class Function>
Function next_call(const char* name) {
  return reinterpret_cast<Function>(next.clGetExtensionFunctionAddressForPlatform(real_platform, name));
}

// PoCL updates only ranges. A command whose arguments may change is kept here as a clone, for one work-item.
struct Emulated {
  cl_command_queue queue = nullptr;
  std::vector<std::shared_ptr<_cl_kernel>> commands;
};
// Never destroyed, since the real driver may be gone by then.
auto& emulated = *new std::map<ext::CommandBuffer, Emulated>;

ext::CommandBuffer CL_API_CALL create(cl_uint count, const cl_command_queue* queues,
                                      const cl_ulong* properties, cl_int* error) {
  auto* buffer = next_call<decltype(&create)>("clCreateCommandBufferKHR")(count, queues, properties, error);
  emulated[buffer] = {queues[0], {}};
  return buffer;
}

cl_int CL_API_CALL release(ext::CommandBuffer buffer) {
  emulated.erase(buffer);
  return next_call<decltype(&release)>("clReleaseCommandBufferKHR")(buffer);
}

cl_int CL_API_CALL record(ext::CommandBuffer buffer, cl_command_queue queue, const cl_ulong* properties,
                          cl_kernel kernel, cl_uint dimensions, ext::Sizes offset, ext::Sizes global,
                          ext::Sizes local, cl_uint count, const ext::SyncPoint* points,
                          ext::SyncPoint* point, void* handle) {
  if (properties == nullptr || properties[1] != ext::field_arguments) {
    return next_call<ext::RecordKernel>("clCommandNDRangeKernelKHR")(
        buffer, queue, properties, kernel, dimensions, offset, global, local, count, points, point, handle);
  }
  cl_kernel clone = real.clCloneKernel(kernel, nullptr);
  emulated[buffer].commands.emplace_back(clone, real.clReleaseKernel);
  *static_cast<void**>(handle) = clone;
  return CL_SUCCESS;
}

cl_int CL_API_CALL replay(cl_uint queue_count, cl_command_queue* queues, ext::CommandBuffer buffer,
                          cl_uint count, const cl_event* waits, cl_event* event) {
  const Emulated& own = emulated[buffer];
  if (own.commands.empty())
    return next_call<decltype(&replay)>("clEnqueueCommandBufferKHR")(queue_count, queues, buffer, count,
                                                                     waits, event);
  const size_t one = 1;
  for (const auto& kernel : own.commands)
    next.clEnqueueNDRangeKernel(own.queue, kernel.get(), 1, nullptr, &one, &one, count, waits, nullptr);
  return next.clEnqueueMarkerWithWaitList(own.queue, 0, nullptr, event);
}

cl_int CL_API_CALL update(ext::CommandBuffer buffer, cl_uint count, const cl_uint* types,
                          const ext::DispatchUpdate* const* list) {
  if (on("update:lost")) return CL_SUCCESS;
  cl_int error = CL_SUCCESS;
  for (cl_uint i = 0; i < (on("update:first_only") ? 1 : count) && error == CL_SUCCESS; ++i) {
    ext::DispatchUpdate change = *list[i];
    const ext::DispatchUpdate* const only = &change;
    if (on("update:offset_dropped")) change.offset = nullptr;
    if (emulated[buffer].commands.empty())
      error = next_call<ext::UpdateCommands>("clUpdateMutableCommandsKHR")(buffer, 1, types + i, &only);
    for (const auto& [index, size, value] : clmemtest::Span(change.arguments, change.argument_count))
      real.clSetKernelArg(static_cast<cl_kernel>(change.command), index, size, value);
    for (const auto& [index, size, pointer] : clmemtest::Span(change.svm_arguments, change.svm_count))
      real.clSetKernelArgSVMPointer(static_cast<cl_kernel>(change.command), index, pointer);
  }
  return error;
}

void* CL_API_CALL find_extension(cl_platform_id platform, const char* name) {
  const std::map<std::string, void*> own = {{"clCreateCommandBufferKHR", reinterpret_cast<void*>(create)},
                                            {"clReleaseCommandBufferKHR", reinterpret_cast<void*>(release)},
                                            {"clCommandNDRangeKernelKHR", reinterpret_cast<void*>(record)},
                                            {"clEnqueueCommandBufferKHR", reinterpret_cast<void*>(replay)},
                                            {"clUpdateMutableCommandsKHR", reinterpret_cast<void*>(update)}};
  void* found = next.clGetExtensionFunctionAddressForPlatform(platform, name);
  return found != nullptr && own.count(name) != 0 ? own.at(name) : found;
}

}  // namespace

void hook_updates(cl_icd_dispatch& table) {
  next = table;
  table.clGetExtensionFunctionAddressForPlatform = find_extension;
  table.clGetDeviceInfo = [](cl_device_id device, cl_device_info what, size_t room, void* out, size_t* size) {
    const cl_int error = next.clGetDeviceInfo(device, what, room, out, size);
    if (what == ext::device_mutable_fields && error == CL_SUCCESS && out != nullptr)
      *static_cast<cl_bitfield*>(out) |= ext::field_arguments;
    return error;
  };
}

}  // namespace faulty
