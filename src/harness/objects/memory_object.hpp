// What buffers and images have in common as OpenCL memory objects.
#pragma once

#include "harness/objects/results.hpp"

namespace clmemtest {

// The flags that need a host pointer.
constexpr cl_mem_flags host_pointer_flags = CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;
constexpr cl_mem_flags kernel_access_flags = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
constexpr cl_mem_flags host_access_flags =
    CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;

// The less common choices in creating a buffer or an image.
struct Creation {
  Refusal refusal = {};
  // `with_properties` uses the functions of OpenCL 3.0, and `legacy` uses clCreateImage2D or clCreateImage3D.
  enum Call : u8 { usual, with_properties, legacy } call = usual;
  bool untouched = false;  // skip make_resident(), for a test about the first use of an object
  const Bank* bank = nullptr;
  const cl_mem_properties* properties = nullptr;  // used with `with_properties`
};
constexpr Creation untouched{{}, Creation::usual, true};

// Lets `create` make the driver call for `mem`, and checks the result. If the driver returns a handle, it is
// released at the end of the scope, even if the call should have failed.
bool create_memory_object(const Case& c, const Mem& mem, const Refusal& refusal,
                          Callback<cl_mem(cl_int*)> create);
// Call this after creating `mem` from the host memory `pointer`. With CL_MEM_USE_HOST_PTR that memory now
// belongs to the driver, so its contents become unknown. With CL_MEM_COPY_HOST_PTR it is overwritten, to
// expose a driver that did not take its copy.
void track_host_pointer(const Case& c, const Mem& mem, const Mem& pointer);
// Forces the object onto the device. Until the device has needed an object, an FPGA runtime may serve reads
// and writes from a copy on the host, and a test would pass without ever reaching the device.
void make_resident(const Case& c, const Mem& mem);
// The effective flags of a sub-buffer or an image on a buffer: its own, and those that it inherits.
cl_mem_flags inherited(cl_mem_flags flags, cl_mem_flags parent);

// The operations that buffer_kind and image_kind share.
cl_int release_memory_object(const Object& object);
cl_int migrate_memory_objects(const Command& command, Span<const Mem> list, cl_mem_migration_flags flags);
cl_int unmap_memory_object(const Command& command, const Mem& mapping);
cl_int bind_memory_object(cl_kernel kernel, cl_uint index, const Mem& mem);

}  // namespace clmemtest
