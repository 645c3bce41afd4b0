// Making checked memory. Unless its name says otherwise, each new object holds fresh data, which is its
// poison.
#pragma once

#include "harness/test.hpp"

namespace clmemtest {

// One for each way in which a buffer can relate to host memory.
constexpr cl_mem_flags placements[] = {0, CL_MEM_USE_HOST_PTR, CL_MEM_ALLOC_HOST_PTR, CL_MEM_COPY_HOST_PTR,
                                       CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR};

// Host memory between guard bytes. It starts `skew` bytes after a page boundary.
Mem host(Test& t, u64 size, u64 skew = 0, Mask mask = {});
Mem blank_host(Test& t, u64 size, u64 skew = 0);
// The size of the largest host block that leaves room in the arena for checking it.
u64 largest_host(const Test& t);
void check_guards(Test& t, const Mem& mem);

// Supplies the host memory that the flags call for.
Mem buffer(Test& t, u64 size, cl_mem_flags flags = CL_MEM_READ_WRITE);
Mem blank_buffer(Test& t, u64 size, cl_mem_flags flags = CL_MEM_READ_WRITE);

struct Creation {
  cl_int refusal = CL_SUCCESS;  // the error that the call must return
  enum Call : u8 { usual, with_properties, legacy } call = usual;
};

// The call just as given. `pointer` is host memory or SVM, or {} for none.
Mem create_buffer(Test& t, u64 size, cl_mem_flags flags, const Mem& pointer, Creation creation = {});
Mem sub_buffer(Test& t, const Mem& part, cl_mem_flags flags = 0, cl_int refusal = CL_SUCCESS);
// Memory that the driver allocated and the host can reach: a mapped CL_MEM_ALLOC_HOST_PTR buffer.
Mem pinned_host(Test& t, u64 size);

using Formats = List<Format, 200>;
// Those that the device lists and whose layout is known; a note names the others.
Formats image_formats(Test& t, cl_mem_object_type type, cl_mem_flags access = CL_MEM_READ_WRITE);
Mem image(Test& t, const Format& format, const Shape& shape, cl_mem_flags flags = CL_MEM_READ_WRITE);
Mem blank_image(Test& t, const Format& format, const Shape& shape, cl_mem_flags flags = CL_MEM_READ_WRITE);
// The call just as given. `source` is host memory with its pitches, the buffer of a buffer image, or {}.
Mem create_image(Test& t, const Format& format, const Shape& shape, cl_mem_flags flags, const Window& source,
                 Creation creation = {});

// `grain` is svm_coarse, svm_fine or svm_system.
Mem svm(Test& t, u64 size, Feature grain);
Mem blank_svm(Test& t, u64 size, cl_mem_flags flags, u32 alignment = 0);

// Another object of the same kind and size.
Mem twin(Test& t, const Mem& mem);

}  // namespace clmemtest
