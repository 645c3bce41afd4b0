// The OpenCL calls that the program uses, as a table that is filled at run time.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include "base/text.hpp"

// Each call, with the version that brought it. Versions are written as in the headers: 120 is 1.2.
#define OPENCL_CALLS_1_1(X)                \
  X(clGetPlatformIDs, 110)                 \
  X(clGetPlatformInfo, 110)                \
  X(clGetDeviceIDs, 110)                   \
  X(clGetDeviceInfo, 110)                  \
  X(clCreateContext, 110)                  \
  X(clCreateCommandQueue, 110)             \
  X(clReleaseCommandQueue, 110)            \
  X(clCreateBuffer, 110)                   \
  X(clCreateSubBuffer, 110)                \
  X(clCreateImage2D, 110)                  \
  X(clCreateImage3D, 110)                  \
  X(clRetainMemObject, 110)                \
  X(clReleaseMemObject, 110)               \
  X(clSetMemObjectDestructorCallback, 110) \
  X(clGetSupportedImageFormats, 110)       \
  X(clGetMemObjectInfo, 110)               \
  X(clGetImageInfo, 110)                   \
  X(clCreateProgramWithSource, 110)        \
  X(clCreateProgramWithBinary, 110)        \
  X(clBuildProgram, 110)                   \
  X(clGetProgramInfo, 110)                 \
  X(clGetProgramBuildInfo, 110)            \
  X(clCreateKernel, 110)                   \
  X(clReleaseKernel, 110)                  \
  X(clSetKernelArg, 110)                   \
  X(clGetKernelInfo, 110)                  \
  X(clGetKernelWorkGroupInfo, 110)         \
  X(clWaitForEvents, 110)                  \
  X(clGetEventInfo, 110)                   \
  X(clCreateUserEvent, 110)                \
  X(clSetUserEventStatus, 110)             \
  X(clRetainEvent, 110)                    \
  X(clReleaseEvent, 110)                   \
  X(clFlush, 110)                          \
  X(clFinish, 110)                         \
  X(clEnqueueReadBuffer, 110)              \
  X(clEnqueueWriteBuffer, 110)             \
  X(clEnqueueCopyBuffer, 110)              \
  X(clEnqueueReadBufferRect, 110)          \
  X(clEnqueueWriteBufferRect, 110)         \
  X(clEnqueueCopyBufferRect, 110)          \
  X(clEnqueueReadImage, 110)               \
  X(clEnqueueWriteImage, 110)              \
  X(clEnqueueCopyImage, 110)               \
  X(clEnqueueCopyImageToBuffer, 110)       \
  X(clEnqueueCopyBufferToImage, 110)       \
  X(clEnqueueMapBuffer, 110)               \
  X(clEnqueueMapImage, 110)                \
  X(clEnqueueUnmapMemObject, 110)          \
  X(clEnqueueNDRangeKernel, 110)

#define OPENCL_LATER_CALLS(X)                      \
  X(clCreateSubDevices, 120)                       \
  X(clReleaseDevice, 120)                          \
  X(clCreateImage, 120)                            \
  X(clEnqueueFillBuffer, 120)                      \
  X(clEnqueueFillImage, 120)                       \
  X(clEnqueueMigrateMemObjects, 120)               \
  X(clEnqueueMarkerWithWaitList, 120)              \
  X(clEnqueueBarrierWithWaitList, 120)             \
  X(clGetExtensionFunctionAddressForPlatform, 120) \
  X(clSVMAlloc, 200)                               \
  X(clSVMFree, 200)                                \
  X(clEnqueueSVMFree, 200)                         \
  X(clEnqueueSVMMemcpy, 200)                       \
  X(clEnqueueSVMMemFill, 200)                      \
  X(clEnqueueSVMMap, 200)                          \
  X(clEnqueueSVMUnmap, 200)                        \
  X(clSetKernelArgSVMPointer, 200)                 \
  X(clSetKernelExecInfo, 200)                      \
  X(clEnqueueSVMMigrateMem, 210)                   \
  X(clCreateBufferWithProperties, 300)             \
  X(clCreateImageWithProperties, 300)

#define OPENCL_CALLS(X) OPENCL_CALLS_1_1(X) OPENCL_LATER_CALLS(X)

namespace clmemtest {

struct Api {
#define MEMBER(name, since) decltype(&::name) name;  // NOLINT(bugprone-macro-parentheses)
  OPENCL_CALLS(MEMBER)
#undef MEMBER
};

extern Api api;

struct CallFacts {
  const char* name;
  uint16_t since;
  uint16_t icd_slot;  // its index in an ICD's dispatch table
};

// Fills the table with what `find` returns for each call.
void fill_api(Callback<void*(const CallFacts&)> find);

// The first call of OpenCL `version` or earlier that the table lacks, or null.
const char* missing_call(u32 version);

// "CL_INVALID_VALUE (-30)".
Text<64> error_text(cl_int error);
// "READ_ONLY|USE_HOST_PTR".
Phrase flags_text(cl_mem_flags flags);

constexpr bool is_out_of_memory(cl_int error) {
  return error == CL_MEM_OBJECT_ALLOCATION_FAILURE || error == CL_OUT_OF_RESOURCES ||
         error == CL_OUT_OF_HOST_MEMORY;
}

}  // namespace clmemtest
