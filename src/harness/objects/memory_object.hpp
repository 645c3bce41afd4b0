// What buffers and images have in common: they are memory objects, with a handle.
#pragma once

#include "harness/objects/results.hpp"

namespace clmemtest {

constexpr cl_mem_flags from_host = CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;
constexpr cl_mem_flags kernel_access_flags = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
constexpr cl_mem_flags host_access_flags =
    CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;

struct Creation {
  Refusal refusal = {};
  enum Call : u8 { usual, with_properties, legacy } call = usual;
  bool untouched = false;  // for a test about first use: the object is not made resident
  const Bank* bank = nullptr;
  const cl_mem_properties* properties = nullptr;  // of the call with_properties
};
constexpr Creation untouched{{}, Creation::usual, true};

// Makes the call that creates `mem`, and takes over the handle even where the call was to fail.
bool create_memory_object(const Case& c, const Mem& mem, const Refusal& refusal,
                          Callback<cl_mem(cl_int*)> create);
// From here on the host memory that an object was made from is the driver's, or has nothing more to do with
// it.
void hand_over(const Case& c, const Mem& mem, const Mem& pointer);
// A runtime may serve an object from a copy on the host until the device has needed it. Afterwards it may
// not.
void make_resident(const Case& c, const Mem& mem);
// The flags of a view.
cl_mem_flags inherited(cl_mem_flags flags, cl_mem_flags parent);

// For the table of a Kind.
cl_int release_memory_object(const Object& object);
cl_int migrate_memory_objects(const Command& command, Span<const Mem> list, cl_mem_migration_flags flags);
cl_int unmap_memory_object(const Command& command, const Mem& mapping);
cl_int bind_memory_object(cl_kernel kernel, cl_uint index, const Mem& mem);

}  // namespace clmemtest
