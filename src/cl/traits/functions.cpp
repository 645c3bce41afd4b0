#include "cl/traits/functions.hpp"

#include <fnmatch.h>

namespace clmemtest {
namespace {

using T = Trait;

// A function that is not listed has only the trait of its own name, and those of its arguments.
constexpr FunctionTraits functions[] = {
    {CallId::clCreateBuffer, {T::create, T::buffer}, "..n"},
    {CallId::clCreateBufferWithProperties, {T::create, T::buffer}, "...n"},
    {CallId::clCreateSubBuffer, {T::create, T::buffer, T::sub_buffer}},
    {CallId::clCreateImage, {T::create, T::image}},
    {CallId::clCreateImageWithProperties, {T::create, T::image}},
    {CallId::clCreateImage2D, {T::create, T::image, T::image_2d}, ".....r"},
    {CallId::clCreateImage3D, {T::create, T::image, T::image_3d}, "......rl"},
    {CallId::clCreatePipe, {T::create, T::pipe}},
    {CallId::clCreateSampler, T::sampler},
    {CallId::clCreateSemaphoreWithPropertiesKHR, T::semaphore},
    {CallId::clCreateSubDevices, T::sub_device},
    {CallId::clCloneKernel, T::cloned_kernel},
    {CallId::clSVMAlloc, {T::create, T::svm}, "..n"},
    {CallId::clHostMemAllocINTEL, {T::create, T::usm, T::usm_host}, "..n"},
    {CallId::clDeviceMemAllocINTEL, {T::create, T::usm, T::usm_device}, "...n"},
    {CallId::clSharedMemAllocINTEL, {T::create, T::usm, T::usm_shared}, "...n"},
    {CallId::clImportMemoryARM, {T::create, T::buffer, T::imported}, "....n"},

    {CallId::clGetMemObjectInfo, T::query},
    {CallId::clGetImageInfo, {T::query, T::image}},
    {CallId::clGetMemAllocInfoINTEL, {T::query, T::usm}},
    {CallId::clGetCommandBufferInfoKHR, {T::query, T::command_buffer}},

    {CallId::clEnqueueWriteBuffer, T::write, "...tn"},
    {CallId::clEnqueueReadBuffer, T::read, "...sn"},
    {CallId::clEnqueueCopyBuffer, T::copy, "...stn"},
    {CallId::clEnqueueCopyBufferP2PAMD, T::copy, "...stn"},
    {CallId::clEnqueueFillBuffer, T::fill, "...ptn"},
    {CallId::clEnqueueMapBuffer, T::map, "....sn"},
    {CallId::clEnqueueMigrateMemObjects, T::migrate, "...m"},
    {CallId::clEnqueueWriteBufferRect, {T::write, T::rect}, "...tsnrlrl"},
    {CallId::clEnqueueReadBufferRect, {T::read, T::rect}, "...stnrlrl"},
    {CallId::clEnqueueCopyBufferRect, {T::copy, T::rect}, "...stnrlrl"},
    {CallId::clEnqueueWriteImage, {T::write, T::image}, "...tnrl"},
    {CallId::clEnqueueReadImage, {T::read, T::image}, "...snrl"},
    {CallId::clEnqueueCopyImage, {T::copy, T::image}, "...stn"},
    {CallId::clEnqueueCopyImageToBuffer, {T::copy, T::image}, "...snt"},
    {CallId::clEnqueueCopyBufferToImage, {T::copy, T::image}, "...stn"},
    {CallId::clEnqueueFillImage, {T::fill, T::image}, "...tn"},
    {CallId::clEnqueueMapImage, {T::map, T::image}, "....sn"},

    {CallId::clEnqueueSVMMemcpy, {T::copy, T::svm}, "..tsn"},
    {CallId::clEnqueueSVMMemFill, {T::fill, T::svm}, ".t.pn"},
    {CallId::clEnqueueSVMMap, {T::map, T::svm}, "...sn"},
    {CallId::clEnqueueSVMMigrateMem, {T::migrate, T::svm}, "....m"},
    {CallId::clEnqueueSVMUnmap, T::svm},
    {CallId::clEnqueueSVMFree, T::svm},
    {CallId::clSVMFree, T::svm},
    {CallId::clMemFreeINTEL, T::usm},
    {CallId::clMemBlockingFreeINTEL, T::usm},
    {CallId::clEnqueueAcquireExternalMemObjectsKHR, T::imported},
    {CallId::clEnqueueReleaseExternalMemObjectsKHR, T::imported},
    {CallId::clEnqueueMemcpyINTEL, {T::copy, T::usm}, "..tsn"},
    {CallId::clEnqueueMemFillINTEL, {T::fill, T::usm}, ".t.pn"},
    {CallId::clEnqueueMigrateMemINTEL, {T::migrate, T::usm}, ".snm"},

    {CallId::clSetKernelArg, T::set_argument},
    {CallId::clSetKernelArgSVMPointer, {T::set_argument, T::svm}, "..s"},
    {CallId::clSetKernelArgMemPointerINTEL, {T::set_argument, T::usm}, "..s"},
    {CallId::clSetKernelArgDevicePointerEXT, {T::set_argument, T::device_address}, "..s"},
    {CallId::clSetKernelExecInfo, {T::set_argument, T::indirect_access}},
    {CallId::clEnqueueNDRangeKernel, T::kernel, "...tn"},

    {CallId::clCreateCommandBufferKHR, {T::command_buffer, T::empty_command_buffer}},
    {CallId::clFinalizeCommandBufferKHR, T::command_buffer},
    {CallId::clEnqueueCommandBufferKHR, T::command_buffer},
    {CallId::clRemapCommandBufferKHR, T::command_buffer},
    {CallId::clReleaseCommandBufferKHR, T::command_buffer},
    {CallId::clUpdateMutableCommandsKHR, {T::command_buffer, T::changed_argument}},
    {CallId::clCommandNDRangeKernelKHR, {T::recorded, T::kernel}, ".....tn"},
    {CallId::clCommandCopyBufferKHR, {T::recorded, T::copy}, ".....stn"},
    {CallId::clCommandCopyBufferRectKHR, {T::recorded, T::copy, T::rect}, ".....stnrlrl"},
    {CallId::clCommandCopyImageKHR, {T::recorded, T::copy, T::image}, ".....stn"},
    {CallId::clCommandCopyImageToBufferKHR, {T::recorded, T::copy, T::image}, ".....snt"},
    {CallId::clCommandCopyBufferToImageKHR, {T::recorded, T::copy, T::image}, ".....stn"},
    {CallId::clCommandFillBufferKHR, {T::recorded, T::fill}, ".....ptn"},
    {CallId::clCommandFillImageKHR, {T::recorded, T::fill, T::image}, ".....tn"},
    {CallId::clCommandSVMMemcpyKHR, {T::recorded, T::copy, T::svm}, "...tsn"},
    {CallId::clCommandSVMMemFillKHR, {T::recorded, T::fill, T::svm}, "...t.pn"},
    {CallId::clCommandBarrierWithWaitListKHR, T::recorded},
};

// Globs over the names of the kernels in kernels/*.cl.
constexpr struct {
  const char* names;
  Trait trait;
} kernel_traits[] = {
    {"through_local*", T::local_memory},
    {"through_private*", T::private_memory},
    {"*_constant*", T::constant_memory},
    {"keep", T::program_variables},
    {"recall", T::program_variables},
    {"async_copies", T::async_copies},
    {"draw_tickets", T::atomics},
    {"add_shared", T::atomics},
    {"move_values*", T::typed_access},
    {"convert_halves", T::half_access},
    {"drawn_arguments", T::many_arguments},
    {"invert_once*", T::branches},
    {"follow_pointers*", T::indirect_access},
    {"read_*", T::image_read},
    {"load_*", T::image_read},
    {"sample_*", T::image_read},
    {"image_check*", T::image_read},
    {"write_*", T::image_write},
    {"store_*", T::image_write},
    {"image_fill*", T::image_write},
    {"measure_images", T::image_size},
    {"*_values", T::many_arguments},
    {"most_*", T::many_arguments},
    {"largest_struct", T::many_arguments},
};

}  // namespace

FunctionTraits traits_of_function(CallId id) {
  for (const FunctionTraits& function : functions) {
    if (function.id == id) return {id, function.traits | id, function.roles};
  }
  return {id, id};
}

Traits traits_of_kernel(const char* name) {
  for (const auto& kernel : kernel_traits) {
    if (fnmatch(kernel.names, name, 0) == 0) return kernel.trait;
  }
  return {};
}

}  // namespace clmemtest
