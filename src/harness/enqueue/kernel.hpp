// Running kernels.
#pragma once

#include "harness/enqueue/options.hpp"

namespace clmemtest {

// Whether the queue's context can run all of these as an aid. A build that fails makes it false with a note,
// unless the test is about kernels: then running one fails the case.
bool can_run(const Case& c, KernelList list);
bool can_run(const Case& c, const KernelId& id);

// The build option for the features of OpenCL C 2.0.
const char* later_language(const Case& c);

// The work-items of a dispatch. A group size of 0 leaves the choice to the driver.
struct Dispatch {
  cl_uint dimensions = 1;
  size_t global[3] = {1, 1, 1};
  size_t local[3] = {};
  size_t offset[3] = {};
};

// A kernel object of the current scope. Its arguments are given in order, and can be given anew.
class Kernel {
 public:
  // `options` are for the build of its file, where they depend on the device. They start with a space.
  Kernel(const Case& c, const KernelId& id, const char* options = "");
  // Another kernel object with the same arguments. Needs OpenCL 2.1.
  Kernel clone() const;

  // The next argument is that of this index.
  Kernel& at(cl_uint index);
  Kernel& arg(const Mem& mem);
  Kernel& arg(cl_mem handle);
  Kernel& arg(u32 value);
  Kernel& arg(u32 x, u32 y, u32 z, u32 w);
  Kernel& bytes(const void* value, size_t size);
  Kernel& local(size_t size) { return bytes(nullptr, size); }
  // The `range` argument, which also settles the dispatch; see FOR_EACH_VECTOR in kernels/pattern.cl.
  Kernel& range(u64 count, u32 first_low = 0, u32 first_high = 0, u64 most_items = unlimited);
  // Tells the driver of SVM that the kernel reaches through pointers.
  Kernel& reaches(Span<const Mem> list);
  // Any other execution information.
  Kernel& set_exec_info(cl_kernel_exec_info what, const void* value, size_t size);

  // The most work-items that a group of this kernel can have.
  u64 largest_group();
  // The bytes of local memory that a group takes with the current arguments.
  u64 local_memory();
  // Until this is called, a group has one work-item on a CPU, and elsewhere a power of two up to 256.
  Kernel& in_groups_of(u64 size);
  // For a kernel without a range: a multiple of the group size.
  Kernel& exactly(u64 items);
  u64 items() const { return groups_ * group_size_; }
  // No range() in this context makes more.
  u64 most_items() const;

  // Each returns whether the expected contents are to follow. The second may go to another queue of the
  // context.
  bool launch(const EnqueueOptions& options = default_options);
  bool launch(const Case& c, const Dispatch& dispatch, const EnqueueOptions& options = default_options);

  cl_kernel handle() const { return handle_; }
  // Before the scope ends, for a loop that would pile kernels up.
  void release();

 private:
  const Case c_;
  const KernelId& id_;
  cl_kernel handle_ = nullptr;
  cl_uint next_ = 0;
  u64 group_size_ = 1;
  u64 groups_ = 1;
};

}  // namespace clmemtest
