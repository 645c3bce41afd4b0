// Buffers and sub-buffers. Throughout the harness, a "blank" object is one whose contents are unknown.
// check/filled.hpp creates objects that hold test data.
#pragma once

#include "harness/objects/memory_object.hpp"

namespace clmemtest {

// Creates a buffer with exactly these arguments. `pointer` is the host_ptr: host memory, SVM, or {} for none.
Mem create_buffer(const Case& c, u64 size, cl_mem_flags flags, const Mem& pointer,
                  const Creation& creation = {});
Mem blank_buffer(const Case& c, u64 size, cl_mem_flags flags = CL_MEM_READ_WRITE, const Bank* bank = nullptr);
// Creates a sub-buffer for the range `part`. `refusal` is the error that the call must return, if it is
// illegal.
Mem sub_buffer(const Case& c, const Mem& part, cl_mem_flags flags = 0, cl_int refusal = CL_SUCCESS);

// Makes the driver call that writes, reads or copies a rectangle of bytes. Tests use copy_rect().
cl_int enqueue_rect(const Command& command, const Window& to, const Window& from, const Vec3& region);

}  // namespace clmemtest
