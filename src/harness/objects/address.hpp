// A buffer as kernels reach it through a plain address, by cl_ext_buffer_device_address.
#pragma once

#include "harness/objects/memory_object.hpp"

namespace clmemtest {

// The property for create_buffer().
inline constexpr cl_mem_properties with_address[] = {ext::memory_has_address, CL_TRUE, 0};

// A view of all of `buffer` that is good as an argument of kernels on the case's queue, and for nothing else.
// Its pointer is the address on that device, so it needs host_sized_pointers.
Mem address_of(const Case& c, const Mem& buffer);

}  // namespace clmemtest
