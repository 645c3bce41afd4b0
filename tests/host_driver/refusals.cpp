// What a device with no images and no compiler answers. No image, program or kernel ever exists.
#include "driver.hpp"

using namespace host_driver;

namespace {

std::nullptr_t refuse(cl_int error, cl_int* place) {
  fails(error, place);
  return nullptr;
}

}  // namespace

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags, cl_mem_object_type, cl_uint,
                                  cl_image_format*, cl_uint* count) {
  if (!is_valid(context)) return CL_INVALID_CONTEXT;
  if (count != nullptr) *count = 0;
  return CL_SUCCESS;
}

cl_mem clCreateImage(cl_context, cl_mem_flags, const cl_image_format*, const cl_image_desc*, void*,
                     cl_int* error) {
  return refuse(CL_INVALID_OPERATION, error);
}

cl_mem clCreateImage2D(cl_context, cl_mem_flags, const cl_image_format*, size_t, size_t, size_t, void*,
                       cl_int* error) {
  return refuse(CL_INVALID_OPERATION, error);
}

cl_mem clCreateImage3D(cl_context, cl_mem_flags, const cl_image_format*, size_t, size_t, size_t, size_t,
                       size_t, void*, cl_int* error) {
  return refuse(CL_INVALID_OPERATION, error);
}

cl_int clGetImageInfo(cl_mem, cl_image_info, size_t, void*, size_t*) { return CL_INVALID_MEM_OBJECT; }

cl_int clEnqueueReadImage(cl_command_queue, cl_mem, cl_bool, const size_t*, const size_t*, size_t, size_t,
                          void*, cl_uint, const cl_event*, cl_event*) {
  return CL_INVALID_MEM_OBJECT;
}

cl_int clEnqueueWriteImage(cl_command_queue, cl_mem, cl_bool, const size_t*, const size_t*, size_t, size_t,
                           const void*, cl_uint, const cl_event*, cl_event*) {
  return CL_INVALID_MEM_OBJECT;
}

cl_int clEnqueueFillImage(cl_command_queue, cl_mem, const void*, const size_t*, const size_t*, cl_uint,
                          const cl_event*, cl_event*) {
  return CL_INVALID_MEM_OBJECT;
}

cl_int clEnqueueCopyImage(cl_command_queue, cl_mem, cl_mem, const size_t*, const size_t*, const size_t*,
                          cl_uint, const cl_event*, cl_event*) {
  return CL_INVALID_MEM_OBJECT;
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue, cl_mem, cl_mem, const size_t*, const size_t*, size_t,
                                  cl_uint, const cl_event*, cl_event*) {
  return CL_INVALID_MEM_OBJECT;
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue, cl_mem, cl_mem, size_t, const size_t*, const size_t*,
                                  cl_uint, const cl_event*, cl_event*) {
  return CL_INVALID_MEM_OBJECT;
}

void* clEnqueueMapImage(cl_command_queue, cl_mem, cl_bool, cl_map_flags, const size_t*, const size_t*,
                        size_t*, size_t*, cl_uint, const cl_event*, cl_event*, cl_int* error) {
  return refuse(CL_INVALID_MEM_OBJECT, error);
}

cl_program clCreateProgramWithSource(cl_context, cl_uint, const char**, const size_t*, cl_int* error) {
  return refuse(CL_COMPILER_NOT_AVAILABLE, error);
}

cl_program clCreateProgramWithBinary(cl_context, cl_uint count, const cl_device_id*, const size_t*,
                                     const unsigned char**, cl_int* statuses, cl_int* error) {
  for (cl_uint i = 0; statuses != nullptr && i < count; ++i) statuses[i] = CL_INVALID_BINARY;
  return refuse(CL_INVALID_BINARY, error);
}

cl_int clBuildProgram(cl_program, cl_uint, const cl_device_id*, const char*,
                      void(CL_CALLBACK*)(cl_program, void*), void*) {
  return CL_INVALID_PROGRAM;
}

cl_int clGetProgramInfo(cl_program, cl_program_info, size_t, void*, size_t*) { return CL_INVALID_PROGRAM; }

cl_int clGetProgramBuildInfo(cl_program, cl_device_id, cl_program_build_info, size_t, void*, size_t*) {
  return CL_INVALID_PROGRAM;
}

cl_kernel clCreateKernel(cl_program, const char*, cl_int* error) { return refuse(CL_INVALID_PROGRAM, error); }

cl_int clReleaseProgram(cl_program) { return CL_INVALID_PROGRAM; }
cl_int clReleaseKernel(cl_kernel) { return CL_INVALID_KERNEL; }

cl_int clSetKernelArg(cl_kernel, cl_uint, size_t, const void*) { return CL_INVALID_KERNEL; }

cl_int clGetKernelInfo(cl_kernel, cl_kernel_info, size_t, void*, size_t*) { return CL_INVALID_KERNEL; }

cl_int clGetKernelWorkGroupInfo(cl_kernel, cl_device_id, cl_kernel_work_group_info, size_t, void*, size_t*) {
  return CL_INVALID_KERNEL;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue, cl_kernel, cl_uint, const size_t*, const size_t*,
                              const size_t*, cl_uint, const cl_event*, cl_event*) {
  return CL_INVALID_KERNEL;
}
