// Buffers and sub-buffers. What is blank holds no known data; check/filled.hpp makes objects that do.
#pragma once

#include "harness/objects/memory_object.hpp"

namespace clmemtest {

// The call just as given. `pointer` is host memory or SVM, or {} for none.
Mem create_buffer(const Case& c, u64 size, cl_mem_flags flags, const Mem& pointer,
                  const Creation& creation = {});
Mem blank_buffer(const Case& c, u64 size, cl_mem_flags flags = CL_MEM_READ_WRITE, const Bank* bank = nullptr);
Mem sub_buffer(const Case& c, const Mem& part, cl_mem_flags flags = 0, cl_int refusal = CL_SUCCESS);

// Write, read or copy of a rectangle of bytes.
cl_int enqueue_rect(const Command& command, const Window& to, const Window& from, const Vec3& region);

}  // namespace clmemtest
