#include "harness/enqueue/kernel.hpp"

#include "harness/enqueue/submit.hpp"
#include "harness/objects/lifetime.hpp"

namespace clmemtest {
namespace {

constexpr u64 largest_usual_group = 256;

cl_program program_with(const Case& c, const KernelId& id, Line& why, const char* options = "") {
  Programs& programs = c.queue->context->programs;
  std::atomic<u32>& slow = c.test.session.worker_status.slow;
  const u32 was_slow = slow.fetch_or(programs.must_build(id) ? 1 : 0);
  cl_program program = programs.program_with(id, why, options);
  slow = was_slow;
  return program;
}

cl_int release_kernel(void* handle) { return api.clReleaseKernel(static_cast<cl_kernel>(handle)); }

}  // namespace

bool can_run(const Case& c, KernelList list) {
  Line why;
  if (!c.ok() || !c.queue->context->programs.offers(list, why)) return false;
  if (c.test.needs_kernels) return true;
  if (is_excluded(traits_of_function(CallId::clEnqueueNDRangeKernel).traits |
                  traits_of_kernel(list[0]->name))) {
    c.note_steering();
    return false;
  }
  if (program_with(c, *list[0], why) != nullptr) return true;
  c.test.note("%s does not build, so other paths take its place", list[0]->name);
  return false;
}

bool can_run(const Case& c, const KernelId& id) {
  const KernelId* const list[] = {&id};
  return can_run(c, list);
}

Kernel::Kernel(const Case& c, const KernelId& id, const char* options) : c_(c), id_(id) {
  if (!c.ok()) return;
  Line why;
  cl_program program = program_with(c, id, why, options);
  if (program == nullptr) {
    if (c.device.custom) {
      c.skip("the device does not build OpenCL C");  // a custom device need not
    } else {
      c.fail(Rule::kernels_build, "%s", why.c_str());
      c.blame(CallId::clBuildProgram);
    }
    return;
  }
  cl_int error = CL_SUCCESS;
  const u32 was_slow = c.test.session.worker_status.slow.exchange(1);
  handle_ = api.clCreateKernel(program, id.name, &error);
  c.test.session.worker_status.slow = was_slow;
  if (check(c, error)) own(c, handle_, release_kernel);
  if (id.file->single_use) check(c, api.clReleaseProgram(program));
  if (!c.queue->context->facts.runs_items_in_turn)
    group_size_ = power_of_two_below(min(largest_group(), largest_usual_group));
}

Kernel Kernel::clone() const {
  Kernel copy = *this;
  if (!c_.ok()) return copy;
  cl_int error = CL_SUCCESS;
  copy.handle_ = api.clCloneKernel(handle_, &error);
  if (check(c_, error)) own(c_, copy.handle_, release_kernel);
  return copy;
}

Kernel& Kernel::at(cl_uint index) {
  next_argument_ = index;
  return *this;
}

Kernel& Kernel::bytes(const void* value, size_t size) {
  if (c_.ok()) check(c_, api.clSetKernelArg(handle_, next_argument_++, size, value));
  return *this;
}

Kernel& Kernel::arg(const Mem& mem) {
  if (c_.ok()) check(c_, mem.kind().bind(handle_, next_argument_++, mem));
  return *this;
}

Kernel& Kernel::arg(cl_mem handle) {
  // The call alone cannot tell a null buffer from a number that is 0.
  if (handle == nullptr && c_.ok()) describe_next_call(Trait::null_argument);
  return bytes(&handle, sizeof(cl_mem));
}

Kernel& Kernel::arg(u32 value) { return bytes(&value, sizeof value); }

Kernel& Kernel::arg(u32 x, u32 y, u32 z, u32 w) {
  const cl_uint4 value = {{x, y, z, w}};
  return bytes(&value, sizeof value);
}

Kernel& Kernel::range(u64 count, u32 first_low, u32 first_high, u64 most_items) {
  const u64 least_per_item = group_size_ == 1 ? 256 : 4;
  groups_ = clamp(divide_up(count, group_size_ * least_per_item), 1,
                  max(1, min(most_items, this->most_items()) / group_size_));
  return arg(first_low, first_high, static_cast<u32>(count), static_cast<u32>(divide_up(count, items())));
}

Kernel& Kernel::uses_svm(Span<const Mem> list) {
  List<void*, 16> pointers;
  for (const Mem& mem : list) pointers.add(mem.pointer());
  return set_exec_info(CL_KERNEL_EXEC_INFO_SVM_PTRS, pointers.begin(), pointers.size() * sizeof(void*));
}

Kernel& Kernel::set_exec_info(cl_kernel_exec_info what, const void* value, size_t size) {
  if (c_.ok()) check(c_, api.clSetKernelExecInfo(handle_, what, size, value));
  return *this;
}

u64 Kernel::largest_group() {
  size_t allowed = 1;
  if (c_.ok()) {
    check(c_, api.clGetKernelWorkGroupInfo(handle_, c_.queue->device, CL_KERNEL_WORK_GROUP_SIZE,
                                           sizeof allowed, &allowed, nullptr));
  }
  return max(1, min(allowed, c_.queue->context->facts.max_group));
}

u64 Kernel::local_memory() {
  cl_ulong used = 0;
  if (c_.ok()) {
    check(c_, api.clGetKernelWorkGroupInfo(handle_, c_.queue->device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof used,
                                           &used, nullptr));
  }
  return used;
}

Kernel& Kernel::in_groups_of(u64 size) {
  group_size_ = size;
  return *this;
}

Kernel& Kernel::with_work_items(u64 items) {
  groups_ = items / group_size_;
  return *this;
}

u64 Kernel::most_items() const {
  // Enough to fill a GPU: each compute unit runs about eight groups at once.
  return c_.device.runs_items_in_turn ? 1024
                                      : clamp(c_.device.compute_units * 8, 4, 2048) * largest_usual_group;
}

bool Kernel::launch(const EnqueueOptions& options) {
  return launch(c_, {1, {narrow(items())}, {narrow(group_size_)}}, options);
}

bool Kernel::launch(const Case& c, const Dispatch& dispatch, const EnqueueOptions& options) {
  const size_t* local = dispatch.local[0] != 0 ? dispatch.local : nullptr;
  const size_t* offset =
      dispatch.offset[0] + dispatch.offset[1] + dispatch.offset[2] != 0 ? dispatch.offset : nullptr;
  return submit(c, options, [&](const Command& command) {
    // Some drivers compile a kernel at its first launch, so allow that the longer time-out.
    if (c.queue->context->programs.is_first_launch(id_)) c.test.session.worker_status.slow = 1;
    const RecordingArguments* common = command.recorded;
    if (common == nullptr)
      return command.enqueue(api.clEnqueueNDRangeKernel, handle_, dispatch.dimensions, offset,
                             dispatch.global, local);
    return api.clCommandNDRangeKernelKHR(common->buffer, common->queue, nullptr, handle_, dispatch.dimensions,
                                         offset, dispatch.global, local, common->point_count, common->points,
                                         common->point, nullptr);
  });
}

void Kernel::release() { release_owned(c_, handle_); }

const char* opencl_c_2_option(const Case& c) {
  return c.device.claimed_version >= 300 ? " -cl-std=CL3.0" : " -cl-std=CL2.0";
}

}  // namespace clmemtest
