// Every driver call that the program makes: its name, the version that brought it (120 is 1.2), and a
// signature that tells the record how to write it down.
//
// A signature is the result, a colon, and a letter for each parameter. A dot in front marks a routine call,
// which the report of a failure leaves out.
//
//   results     s status   v none   p pointer
//               a new object: c context   q queue   m memory   g program   k kernel   e event   r command
//               buffer   a sampler
//   numbers     u unsigned   i signed   x hexadecimal   b boolean   c constant   f memory flags   m map flags
//   objects     h handle   + retained   - released   p pointer to memory
//   lists       n their length, then   H handles   P pointers   Z sizes   Y sync points
//               L properties   l the same in pointer-sized words   3 three sizes
//   bytes       v sized by the parameter before   w by the one after   C a colour   s a string
//   structures  F image format   D image description   R buffer region
//               B a buffer's host pointer, or a vendor's structure in its place
//   outputs     e event   y sync point   d sub-devices   ! error   o any other
//   others      _ a callback, its data, or the like   ? properties: null, or 1 where the call has none
#pragma once

#define OPENCL_CALLS_1_1(X)                            \
  X(clGetPlatformIDs, 100, ".s:uoo")                   \
  X(clGetPlatformInfo, 100, ".s:hcuoo")                \
  X(clGetDeviceIDs, 100, ".s:hxuoo")                   \
  X(clGetDeviceInfo, 100, ".s:hcuoo")                  \
  X(clCreateContext, 100, "c:lnH__!")                  \
  X(clCreateCommandQueue, 100, "q:hhx!")               \
  X(clReleaseCommandQueue, 100, ".s:-")                \
  X(clCreateBuffer, 100, "m:hfuB!")                    \
  X(clCreateSubBuffer, 110, "m:hfcR!")                 \
  X(clCreateImage2D, 100, "m:hfFuuup!")                \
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

// A library may lack these: it is older, or has no images and so no samplers.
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

// The calls of extensions have their type, from cl/extensions.hpp, in place of a version.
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
  X(clImportMemoryARM, ext::ImportMemory, "m:hflpu!")                             \
  X(clEnqueueCopyBufferP2PAMD, decltype(::clEnqueueCopyBuffer), "s:hhhuuunHe")

// Calls that put a command into a command buffer. The type has only the parameters that are the command's
// own.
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
