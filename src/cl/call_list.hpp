// Every driver function that the program calls: its name, the OpenCL version that introduced it (120 is 1.2),
// and a signature that tells the record of calls (cl/record.hpp) what its arguments mean.
//
// A signature has a letter for the result, a colon, and a letter for each parameter. A dot in front marks a
// routine call, such as a query or a wait, which the report of a failure leaves out.
//
// Results
//   s  an error code           v  nothing to record        p  a pointer to memory
//   c  a new context           q  a new queue              m  a new memory object
//   g  a new program           k  a new kernel             e  a new event
//   r  a new command buffer    a  a new sampler            h  a new semaphore
// Numbers
//   u  unsigned                i  signed                   x  shown in hex
//   b  a cl_bool               c  a named constant         f  memory flags
//   m  map flags               n  the length of the lists that follow
// Handles and pointers
//   h  a handle                +  a handle to retain       -  a handle to release
//   p  a pointer to memory     B  a host_ptr, or a vendor's structure in its place
// Lists
//   H  handles                 P  pointers                 Z  sizes
//   Y  sync points             3  three sizes: an origin or a region
//   L  64-bit properties       l  pointer-sized properties
// Bytes
//   v  a value whose size is the previous argument         w  a pattern whose size is the next argument
//   C  a fill colour           s  a string
// Structures
//   F  cl_image_format         D  cl_image_desc            R  cl_buffer_region
// Outputs
//   e  an event                y  a sync point             d  sub-devices
//   !  errcode_ret             o  any other
// Others
//   _  not recorded: a callback, its user data, or the like
//   ?  the `properties` of a clCommand* function. The argument is 0 where NULL is passed, and 1 where the
//      driver's version of the function has no such parameter.
#pragma once

#define OPENCL_CALLS_1_1(X)                            \
  X(clGetPlatformIDs, 100, ".s:uoo")                   \
  X(clGetPlatformInfo, 100, ".s:hcuoo")                \
  X(clGetDeviceIDs, 100, ".s:hxuoo")                   \
  X(clGetDeviceInfo, 100, ".s:hcuoo")                  \
  X(clCreateContext, 100, "c:lnH__!")                  \
  X(clReleaseContext, 100, ".s:-")                     \
  X(clCreateCommandQueue, 100, "q:hhx!")               \
  X(clReleaseCommandQueue, 100, ".s:-")                \
  X(clCreateBuffer, 100, "m:hfuB!")                    \
  X(clCreateSubBuffer, 110, "m:hfcR!")                 \
  X(clCreateImage2D, 100, "m:hfFuuuB!")                \
  X(clCreateImage3D, 100, "m:hfFuuuuup!")              \
  X(clRetainMemObject, 100, "s:+")                     \
  X(clReleaseMemObject, 100, "s:-")                    \
  X(clSetMemObjectDestructorCallback, 110, ".s:h__")   \
  X(clGetSupportedImageFormats, 100, ".s:hfcuoo")      \
  X(clGetMemObjectInfo, 100, ".s:hcuoo")               \
  X(clGetImageInfo, 100, ".s:hcuoo")                   \
  X(clCreateProgramWithSource, 100, ".g:hu__!")        \
  X(clCreateProgramWithBinary, 100, ".g:hnHZ_o!")      \
  X(clBuildProgram, 100, ".s:hnHs__")                  \
  X(clReleaseProgram, 100, ".s:-")                     \
  X(clGetProgramInfo, 100, ".s:hcuoo")                 \
  X(clGetProgramBuildInfo, 100, ".s:hhcuoo")           \
  X(clCreateKernel, 100, ".k:hs!")                     \
  X(clReleaseKernel, 100, ".s:-")                      \
  X(clSetKernelArg, 100, "s:huuv")                     \
  X(clGetKernelInfo, 100, ".s:hcuoo")                  \
  X(clGetKernelWorkGroupInfo, 100, ".s:hhcuoo")        \
  X(clWaitForEvents, 100, ".s:nH")                     \
  X(clGetEventInfo, 100, ".s:hcuoo")                   \
  X(clCreateUserEvent, 110, "e:h!")                    \
  X(clSetUserEventStatus, 110, "s:hi")                 \
  X(clSetEventCallback, 110, "s:hi__")                 \
  X(clRetainEvent, 100, ".s:+")                        \
  X(clReleaseEvent, 100, ".s:-")                       \
  X(clFlush, 100, ".s:h")                              \
  X(clFinish, 100, ".s:h")                             \
  X(clEnqueueReadBuffer, 100, "s:hhbuupnHe")           \
  X(clEnqueueWriteBuffer, 100, "s:hhbuupnHe")          \
  X(clEnqueueCopyBuffer, 100, "s:hhhuuunHe")           \
  X(clEnqueueReadBufferRect, 110, "s:hhb333uuuupnHe")  \
  X(clEnqueueWriteBufferRect, 110, "s:hhb333uuuupnHe") \
  X(clEnqueueCopyBufferRect, 110, "s:hhh333uuuunHe")   \
  X(clEnqueueReadImage, 100, "s:hhb33uupnHe")          \
  X(clEnqueueWriteImage, 100, "s:hhb33uupnHe")         \
  X(clEnqueueCopyImage, 100, "s:hhh333nHe")            \
  X(clEnqueueCopyImageToBuffer, 100, "s:hhh33unHe")    \
  X(clEnqueueCopyBufferToImage, 100, "s:hhhu33nHe")    \
  X(clEnqueueMapBuffer, 100, "p:hhbmuunHe!")           \
  X(clEnqueueMapImage, 100, "p:hhbm33oonHe!")          \
  X(clEnqueueUnmapMemObject, 100, "s:hhpnHe")          \
  X(clEnqueueNDRangeKernel, 100, "s:hhnZZZnHe")

// A library may lack these functions: it implements an earlier version, or has no images and so no samplers.
#define OPENCL_LATER_CALLS(X)                               \
  X(clCreateSampler, 100, "a:hbxx!")                        \
  X(clReleaseSampler, 100, ".s:-")                          \
  X(clCreateSubDevices, 120, "s:hlndo")                     \
  X(clReleaseDevice, 120, ".s:-")                           \
  X(clCreateImage, 120, "m:hfFDp!")                         \
  X(clEnqueueFillBuffer, 120, "s:hhwuuunHe")                \
  X(clEnqueueFillImage, 120, "s:hhC33nHe")                  \
  X(clEnqueueMigrateMemObjects, 120, "s:hnHxnHe")           \
  X(clEnqueueMarkerWithWaitList, 120, "s:hnHe")             \
  X(clEnqueueBarrierWithWaitList, 120, "s:hnHe")            \
  X(clGetExtensionFunctionAddressForPlatform, 120, ".v:hs") \
  X(clCreateCommandQueueWithProperties, 200, "q:hhL!")      \
  X(clSVMAlloc, 200, "p:hfuu")                              \
  X(clSVMFree, 200, "v:hp")                                 \
  X(clEnqueueSVMFree, 200, "s:hnP__nHe")                    \
  X(clEnqueueSVMMemcpy, 200, "s:hbppunHe")                  \
  X(clEnqueueSVMMemFill, 200, "s:hpwuunHe")                 \
  X(clEnqueueSVMMap, 200, "s:hbmpunHe")                     \
  X(clEnqueueSVMUnmap, 200, "s:hpnHe")                      \
  X(clSetKernelArgSVMPointer, 200, "s:hup")                 \
  X(clSetKernelExecInfo, 200, "s:hcuv")                     \
  X(clCreatePipe, 200, "m:hfuu_!")                          \
  X(clEnqueueSVMMigrateMem, 210, "s:hnPZxnHe")              \
  X(clCloneKernel, 210, "k:h!")                             \
  X(clCreateBufferWithProperties, 300, "m:hLfup!")          \
  X(clCreateImageWithProperties, 300, "m:hLfFDp!")

#define OPENCL_CALLS(X) OPENCL_CALLS_1_1(X) OPENCL_LATER_CALLS(X)

// The functions of extensions. In place of a version each has its type, from cl/extensions.hpp.
#define EXTENSION_CALLS(X)                                                        \
  X(clCreateCommandBufferKHR, ext::CreateCommandBuffer, "r:nHL!")                 \
  X(clFinalizeCommandBufferKHR, ext::ChangeCommandBuffer, "s:h")                  \
  X(clReleaseCommandBufferKHR, ext::ChangeCommandBuffer, "s:-")                   \
  X(clGetCommandBufferInfoKHR, ext::GetCommandBufferInfo, ".s:hcuoo")             \
  X(clEnqueueCommandBufferKHR, ext::EnqueueCommandBuffer, "s:nHhnHe")             \
  X(clRemapCommandBufferKHR, ext::RemapCommandBuffer, "r:hbnHu_o!")               \
  X(clUpdateMutableCommandsKHR, ext::UpdateCommands, "s:hu__")                    \
  X(clCommandNDRangeKernelKHR, ext::RecordKernel, "s:hhLhnZZZnYyo")               \
  X(clHostMemAllocINTEL, ext::AllocateHostUsm, "p:hLuu!")                         \
  X(clDeviceMemAllocINTEL, ext::AllocateUsm, "p:hhLuu!")                          \
  X(clSharedMemAllocINTEL, ext::AllocateUsm, "p:hhLuu!")                          \
  X(clMemFreeINTEL, ext::FreeUsm, "s:hp")                                         \
  X(clMemBlockingFreeINTEL, ext::FreeUsm, "s:hp")                                 \
  X(clGetMemAllocInfoINTEL, ext::GetUsmInfo, ".s:hpcuoo")                         \
  X(clSetKernelArgMemPointerINTEL, decltype(::clSetKernelArgSVMPointer), "s:hup") \
  X(clEnqueueMemcpyINTEL, decltype(::clEnqueueSVMMemcpy), "s:hbppunHe")           \
  X(clEnqueueMemFillINTEL, decltype(::clEnqueueSVMMemFill), "s:hpwuunHe")         \
  X(clEnqueueMigrateMemINTEL, ext::MigrateUsm, "s:hpuxnHe")                       \
  X(clSetKernelArgDevicePointerEXT, ext::SetDevicePointer, "s:hup")               \
  X(clEnqueueAcquireExternalMemObjectsKHR, ext::HandOverMemory, "s:hnHnHe")       \
  X(clEnqueueReleaseExternalMemObjectsKHR, ext::HandOverMemory, "s:hnHnHe")       \
  X(clCreateSemaphoreWithPropertiesKHR, ext::CreateSemaphore, "h:hL!")            \
  X(clEnqueueSignalSemaphoresKHR, ext::UseSemaphores, "s:hnH_nHe")                \
  X(clEnqueueWaitSemaphoresKHR, ext::UseSemaphores, "s:hnH_nHe")                  \
  X(clReleaseSemaphoreKHR, ext::ReleaseSemaphore, ".s:-")                         \
  X(clImportMemoryARM, ext::ImportMemory, "m:hflpu!")                             \
  X(clGetDeviceImageInfoQCOM, ext::GetImagePitch, ".s:huuFcuoo")                  \
  X(clEnqueueCopyBufferP2PAMD, decltype(::clEnqueueCopyBuffer), "s:hhhuuunHe")

// The functions that record a command in a command buffer. The type lists only the parameters that are
// specific to the command; see RecordingCall in cl/api.hpp.
#define RECORDING_CALLS(X)                                                   \
  X(clCommandCopyBufferKHR, ext::CopyBuffer, "s:hh?hhuuunYyo")               \
  X(clCommandCopyBufferRectKHR, ext::CopyBufferRect, "s:hh?hh333uuuunYyo")   \
  X(clCommandCopyImageKHR, ext::CopyImage, "s:hh?hh333nYyo")                 \
  X(clCommandCopyImageToBufferKHR, ext::CopyImageToBuffer, "s:hh?hh33unYyo") \
  X(clCommandCopyBufferToImageKHR, ext::CopyBufferToImage, "s:hh?hhu33nYyo") \
  X(clCommandFillBufferKHR, ext::FillBuffer, "s:hh?hwuuunYyo")               \
  X(clCommandFillImageKHR, ext::FillImage, "s:hh?hC33nYyo")                  \
  X(clCommandSVMMemcpyKHR, ext::CopySvm, "s:hh?ppunYyo")                     \
  X(clCommandSVMMemFillKHR, ext::FillSvm, "s:hh?pwuunYyo")                   \
  X(clCommandBarrierWithWaitListKHR, ext::Barrier, "s:hh?nYyo")

#define ALL_CALLS(X) OPENCL_CALLS(X) EXTENSION_CALLS(X) RECORDING_CALLS(X)
