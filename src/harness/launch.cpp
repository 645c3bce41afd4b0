#include "harness/launch.hpp"

#include <cstring>

#include "harness/issue.hpp"
#include "harness/tracking.hpp"

namespace clmemtest {
namespace {

constexpr u64 largest_group = 256;

u32 low(u64 value) { return static_cast<u32>(value); }
u32 high(u64 value) { return static_cast<u32>(value >> 32); }

}  // namespace

bool offers(const Test& t, KernelSet kernels) {
  Line ignored;
  return t.ok() && t.queue->context->programs.offers(kernels, ignored);
}

Kernel::Kernel(Test& t, KernelId id) : t_(t), id_(id) {
  const Test::Compound compound(t);
  if (!t.call("clBuildProgram(for %s)", kernel_name(id))) return;
  Context& context = *t.queue->context;
  Line why;
  const bool was_slow = t.session.pulse.slow.fetch_or(context.programs.must_build(id) ? 1 : 0) != 0;
  cl_program program = context.programs.program_with(id, why);
  if (program == nullptr) t.fail("%s", why.c_str());
  cl_int error = CL_SUCCESS;
  if (t.call("clCreateKernel(%s)", kernel_name(id)))
    handle_ = api.clCreateKernel(program, kernel_name(id), &error);
  t.session.pulse.slow = was_slow ? 1 : 0;
  if (!t.check(error)) return;
  own(t, Handle::kernel, handle_);
  restart();
  // On a CPU one work-item walks a stretch by itself, which is what the caches like.
  if (context.facts.cpu) return;
  size_t allowed = 1;
  t.call("clGetKernelWorkGroupInfo(%s)", kernel_name(id));
  t.check(api.clGetKernelWorkGroupInfo(handle_, t.queue->device, CL_KERNEL_WORK_GROUP_SIZE, sizeof allowed,
                                       &allowed, nullptr));
  group_size_ = power_of_two_below(clamp(min(allowed, context.facts.max_group), 1, largest_group));
}

Kernel& Kernel::restart() {
  next_ = 0;
  text_ = Phrase("%s", kernel_name(id_));
  return *this;
}

Kernel& Kernel::set(size_t size, const void* value) {
  const Test::Compound compound(t_);
  if (t_.call("clSetKernelArg(%s, %u)", kernel_name(id_), next_))
    t_.check(api.clSetKernelArg(handle_, next_++, size, value));
  return *this;
}

Kernel& Kernel::arg(const Mem& mem) {
  text_.add(", %s", mem.name().c_str());
  if (!mem.is(Object::svm)) return arg(mem.handle());
  const Test::Compound compound(t_);
  if (t_.call("clSetKernelArgSVMPointer(%s, %u)", kernel_name(id_), next_))
    t_.check(api.clSetKernelArgSVMPointer(handle_, next_++, mem.pointer()));
  return *this;
}

Kernel& Kernel::arg(cl_mem handle) { return set(sizeof(cl_mem), &handle); }

Kernel& Kernel::arg(u32 value) { return set(sizeof value, &value); }

Kernel& Kernel::arg(u32 x, u32 y, u32 z, u32 w) {
  const cl_uint4 value = {{x, y, z, w}};
  return set(sizeof value, &value);
}

u64 Kernel::most_items() const {
  // Enough to fill a GPU: each compute unit runs about eight groups at once.
  return t_.device.cpu ? 1024 : clamp(t_.device.compute_units * 8, 4, 2048) * largest_group;
}

Kernel& Kernel::range(u64 count, u32 first_low, u32 first_high, u64 most_items) {
  const u64 shortest_run = group_size_ == 1 ? 256 : 4;
  groups_ = clamp(divide_up(count, group_size_ * shortest_run), 1,
                  min(most_items, this->most_items()) / group_size_);
  text_.add(", %llu elements", count);
  return arg(first_low, first_high, low(count), low(divide_up(count, items())));
}

Kernel& Kernel::exactly(u64 items) {
  groups_ = items / group_size_;
  return *this;
}

void Kernel::release() { release_handle(t_, handle_); }

Kernel& Kernel::reaches(Span<const Mem> list) {
  List<void*, 16> pointers;
  for (const Mem& mem : list) pointers.add(mem.pointer());
  if (t_.call("clSetKernelExecInfo(%s, %zu SVM pointers)", kernel_name(id_), pointers.size())) {
    t_.check(api.clSetKernelExecInfo(handle_, CL_KERNEL_EXEC_INFO_SVM_PTRS, pointers.size() * sizeof(void*),
                                     pointers.begin()));
  }
  return *this;
}

bool Kernel::launch(const How& how) {
  if ((t_.session.launched & kernel_set(id_)) == 0) t_.session.pulse.slow = 1;
  t_.session.launched |= kernel_set(id_);
  const size_t global = t_.narrow(items());
  const size_t local = t_.narrow(group_size_);
  const size_t* offset = nullptr;
  if (how.recording == nullptr) {
    return issue(t_, how, "NDRangeKernel", text_, api.clEnqueueNDRangeKernel, handle_, 1, offset, &global,
                 &local);
  }
  // This call has had its property list from the first version on.
  return record(t_, how, "NDRangeKernel", text_, [&](const Record& r) {
    return r(no_properties, handle_, cl_uint{1}, offset, &global, &local);
  });
}

void copy_by_kernel(Test& t, const Mem& to, const Mem& from, const How& how) {
  if (how.calls_driver) {
    Kernel kernel(t, KernelId::copy_bytes);
    kernel.arg(to.whole())
        .arg(from.whole())
        .range(from.size)
        .arg(low(to.offset), high(to.offset), low(from.offset), high(from.offset));
    if (!kernel.launch(how)) return;
  }
  track_copy(t, to, from);
  to.object->came_by = Route::kernel;
}

void add_by_kernel(Test& t, const Mem& sum, const Mem& a, const Mem& b, u32 value, const How& how) {
  Kernel(t, KernelId::add_words).arg(sum).arg(a).arg(b).range(sum.size / 4).arg(value).launch(how);
  sum.object->came_by = Route::kernel;
}

void make_addend(Test& t, const Mem& b, const Source& a, u32 value, const Source& sum) {
  forget(t, b);
  for (u64 i = 0; t.ok() && i < b.size / 4; ++i) {
    const u32 word = sum.pattern.word(sum.offset / 4 + i) - a.pattern.word(a.offset / 4 + i) - value;
    memcpy(b.pointer() + 4 * i, &word, sizeof word);
  }
}

void copy_pixels_by_kernel(Test& t, const Mem& to, const Mem& from) {
  if (!t.ok()) return;
  const bool writes = to.is(Object::image);
  const Object& image = *(writes ? to : from).object;
  const Format& format = image.format;
  const u64 size = min(to.size, from.size);
  Kernel kernel(t, pixel_kernel(image.shape.type, writes));
  kernel.arg(writes ? to : from).arg(writes ? from : to).range(size / format.pixel_bytes);
  kernel.arg(format.encoding, format.channel_bytes, format.channels, format.lanes);
  if (!kernel.arg(low(image.shape.extent.x), low(image.shape.extent.y), 0, 0).launch()) return;
  track_copy(t, to, from.part(0, size));
  to.object->came_by = Route::kernel;
}

}  // namespace clmemtest
