// Running kernels.
#pragma once

#include "harness/how.hpp"

namespace clmemtest {

// Whether the current queue's context can run all of these.
bool offers(const Test& t, KernelSet kernels);

// A kernel object of the current scope. Its arguments are given in order, and can be given anew.
class Kernel {
 public:
  Kernel(Test& t, KernelId id);

  Kernel& restart();
  Kernel& arg(const Mem& mem);
  Kernel& arg(cl_mem handle);
  Kernel& arg(u32 value);
  Kernel& arg(u32 x, u32 y, u32 z, u32 w);
  // The `range` argument, which also settles the size of the dispatch; see FOR_EACH_VECTOR in
  // kernels/pattern.cl.
  Kernel& range(u64 count, u32 first_low = 0, u32 first_high = 0, u64 most_items = unlimited);
  // For a kernel without a range: a power of two of work-items, at least 256.
  Kernel& exactly(u64 items);
  // Tells the driver of SVM that the kernel reaches through pointers.
  Kernel& reaches(Span<const Mem> list);
  // Whether the expected contents are to follow.
  bool launch(const How& how = plainly);

  // Before the scope ends, for a loop that would pile kernels up.
  void release();

  u64 items() const { return groups_ * group_size_; }
  // No dispatch in this context has more.
  u64 most_items() const;

 private:
  Kernel& set(size_t size, const void* value);

  Test& t_;
  KernelId id_;
  cl_kernel handle_ = nullptr;
  cl_uint next_ = 0;
  u64 group_size_ = 1;
  u64 groups_ = 1;
  Phrase text_;
};

// A copy by a kernel, byte by byte: for small ranges of buffers or SVM.
void copy_by_kernel(Test& t, const Mem& to, const Mem& from, const How& how = plainly);

// sum = a + b + value, word by word. The caller tracks the result; see make_addend().
void add_by_kernel(Test& t, const Mem& sum, const Mem& a, const Mem& b, u32 value, const How& how = plainly);
// Makes host memory hold the b for which a + b + value is `sum`. So the result can be checked like any data.
void make_addend(Test& t, const Mem& b, const Source& a, u32 value, const Source& sum);

// The kernel that reads or writes images of this type. There is none that writes a 3D image.
constexpr KernelId pixel_kernel(cl_mem_object_type type, bool writes) {
  constexpr KernelId readers[] = {KernelId::read_2d, KernelId::read_3d,       KernelId::read_2d_array,
                                  KernelId::read_1d, KernelId::read_1d_array, KernelId::read_1d_buffer};
  return static_cast<KernelId>(static_cast<int>(readers[type - CL_MEM_OBJECT_IMAGE2D]) + (writes ? 1 : 0));
}
// As many pixels as both have, between an image and a buffer, through the image functions of OpenCL C.
void copy_pixels_by_kernel(Test& t, const Mem& to, const Mem& from);

}  // namespace clmemtest
