// Passing a buffer to kernels by its device address (cl_ext_buffer_device_address).
#pragma once

#include "harness/objects/memory_object.hpp"

namespace clmemtest {

// The properties with which create_buffer() makes a buffer that has a device address.
inline constexpr cl_mem_properties with_address[] = {ext::memory_has_address, CL_TRUE, 0};

// A view of the whole buffer whose pointer is its address on the device of the case's queue. It can only be
// used as a kernel argument on that queue, and needs the capability host_sized_pointers.
Mem address_of(const Case& c, const Mem& buffer);

}  // namespace clmemtest
