// Creating kernel objects, setting their arguments and launching them.
#pragma once

#include "harness/enqueue/options.hpp"

namespace clmemtest {

// Whether the harness can use all of these kernels, which must come from one file, in the queue's context. It
// cannot if kernels are ruled out, or if the file fails to build, which a note then says. In a test that
// needs kernels those two do not count: running one then skips or fails the case.
bool can_run(const Case& c, KernelList list);
bool can_run(const Case& c, const KernelId& id);

// The -cl-std build option that enables the features of OpenCL C 2.0 on this device.
const char* opencl_c_2_option(const Case& c);

// The NDRange of a launch. A local size of 0 leaves the choice to the driver.
struct Dispatch {
  cl_uint dimensions = 1;
  size_t global[3] = {1, 1, 1};
  size_t local[3] = {};
  size_t offset[3] = {};
};

// A kernel object, which is released when the current scope ends. Arguments are set in order, starting at
// index 0.
class Kernel {
 public:
  // `options` are build options that depend on the device, for the kernel's file. They start with a space.
  Kernel(const Case& c, const KernelId& id, const char* options = "");
  // Creates a copy with the same arguments, with clCloneKernel. It needs OpenCL 2.1.
  Kernel clone() const;

  // Makes `index` the next argument to be set.
  Kernel& at(cl_uint index);
  Kernel& arg(const Mem& mem);
  Kernel& arg(cl_mem handle);
  Kernel& arg(u32 value);
  Kernel& arg(u32 x, u32 y, u32 z, u32 w);
  Kernel& bytes(const void* value, size_t size);
  Kernel& local(size_t size) { return bytes(nullptr, size); }
  // Sets the `range` argument of a kernel that loops over `count` elements, and chooses the number of
  // work-items to suit. See FOR_EACH_VECTOR in kernels/pattern.cl.
  Kernel& range(u64 count, u32 first_low = 0, u32 first_high = 0, u64 most_items = unlimited);
  // Declares the SVM allocations that the kernel accesses through pointers, rather than through its
  // arguments.
  Kernel& uses_svm(Span<const Mem> list);
  // Calls clSetKernelExecInfo.
  Kernel& set_exec_info(cl_kernel_exec_info what, const void* value, size_t size);

  // The largest work-group size that this kernel can have.
  u64 largest_group();
  // The bytes of local memory that a work-group uses with the current arguments.
  u64 local_memory();
  // Sets the work-group size. The default is 1 on a CPU, and elsewhere a power of two up to 256.
  Kernel& in_groups_of(u64 size);
  // Sets the number of work-items, for a kernel without a `range` argument. It must be a multiple of the
  // work-group size.
  Kernel& with_work_items(u64 items);
  u64 items() const { return groups_ * group_size_; }
  // The most work-items that range() ever chooses in this context.
  u64 most_items() const;

  // Both return whether the caller should now update the expected contents; see submit(). The second form may
  // use another queue of the same context.
  bool launch(const EnqueueOptions& options = default_options);
  bool launch(const Case& c, const Dispatch& dispatch, const EnqueueOptions& options = default_options);

  cl_kernel handle() const { return handle_; }
  // Releases the kernel before its scope ends, so that a loop does not accumulate kernel objects.
  void release();

 private:
  const Case c_;
  const KernelId& id_;
  cl_kernel handle_ = nullptr;
  cl_uint next_argument_ = 0;
  u64 group_size_ = 1;
  u64 groups_ = 1;
};

}  // namespace clmemtest
