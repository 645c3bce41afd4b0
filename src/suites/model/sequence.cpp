#include "suites/model/sequence.hpp"

#include "harness/enqueue/threads.hpp"
#include "harness/objects/context.hpp"
#include "harness/objects/svm.hpp"

namespace clmemtest {
namespace {

bool overlap(u64 a, u64 a_size, u64 b, u64 b_size) { return a < b + b_size && b < a + a_size; }

// Between two views of the same memory, the specification defines a copy only for separate ranges of one
// object, and for sub-buffers that do not overlap.
bool copy_is_defined(const Mem& to, const Mem& from) {
  if (to.object == from.object) return !overlap(to.offset, from.size, from.offset, from.size);
  return to.root().object != from.root().object ||
         !overlap(to.object->base, to.object->size, from.object->base, from.object->size);
}

// SVM and USM have no commands for rectangles.
bool has_rect_commands(const Mem& mem) { return mem.on_host() || mem.handle() != nullptr; }

// An unmap is made even if it is ruled out, so the sequence has to ask before the map.
Traits traits_of_early_unmap(const Mem& mem) {
  const Traits call =
      mem.is(svm_kind) ? Traits(CallId::clEnqueueSVMUnmap) | Trait::svm : CallId::clEnqueueUnmapMemObject;
  return call | Trait::early_unmap | state_of_handle(mem.handle()).traits;
}

// Whether the operation is a single call, which need not block. A launch may first have to build a program.
bool suits_a_callback(const Operation& operation) {
  return (operation.kind == Operation::copy && operation.method == CopyMethod::command) ||
         operation.kind == Operation::copy_rect || operation.kind == Operation::fill ||
         operation.kind == Operation::migrate;
}

}  // namespace

Sequence::Sequence(const Case& c, Ordering ordering, unsigned features, cl_event gate)
    : c(c),
      schedule(c, ordering, features, gate),
      objects(c, schedule, features),
      features_(features),
      read_targets_(host(c, 48 * KiB + objects.write_source().size)) {
  u64 seed = c.random.next();
  for (CommandBuffer& command_buffer : command_buffers) command_buffer.seed = seed++;
}

bool Sequence::allows(const Operation& operation) const {
  if (!c.ok()) return false;
  const Mem& to = operation.to;
  const Mem& from = operation.from;
  const auto can_record = [&](const Mem& mem) {
    if (mem.is(image_kind) && mem.object->parent != nullptr) return has(also_on_buffer_images);
    return mem.handle() != nullptr || (mem.is(svm_kind) && c.device.has(recorded_svm));
  };
  switch (operation.kind) {
    case Operation::copy: return copy_is_defined(to, from) && can_copy_by(c, operation.method, to, from);
    case Operation::copy_rect: return has_rect_commands(to) && has_rect_commands(from);
    case Operation::fill: return c.device.version >= 120;
    // The host must wait for a map before it uses the pointer.
    case Operation::map: return to.kind().map != nullptr && schedule.host_may_wait();
    case Operation::early_unmap: return to.kind().map != nullptr && !is_excluded(traits_of_early_unmap(to));
    case Operation::migrate: return objects.can_migrate(to);
    case Operation::delay: return true;
    case Operation::replay: return can_record(to) && can_record(from);
    case Operation::release: return objects.can_release(to);
  }
  return false;
}

void Sequence::enqueue(const Operation& operation, Callback<void(const Case&, const EnqueueOptions&)> call,
                       unsigned demands) {
  if (!allows(operation)) return;
  if (recording_ != nullptr) return enqueue_recorded(call);
  const Schedule::Slot slot = schedule.next(random, operation.to, operation.from, demands);
  if (has(with_callbacks) && schedule.host_may_wait() && suits_a_callback(operation) && random.one_in(4)) {
    enqueue_from_callback(slot, call);
  } else {
    call(c.on(slot.queue), slot.options);
  }
  if (c.resume_after_exclusion()) return schedule.cancel_last();
  has_enqueued_ = true;
  if (operation.method != CopyMethod::command && has(with_handle_releases) && random.one_in(2))
    release_kernel();
}

void Sequence::enqueue_from_callback(const Schedule::Slot& slot,
                                     Callback<void(const Case&, const EnqueueOptions&)> call) {
  EnqueueOptions options = slot.options;
  options.blocking = false;
  const auto enqueue = [&] { call(c.on(slot.queue), options); };
  cl_event event = is_excluded(Trait::callback) ? nullptr : schedule.earlier_event();
  event != nullptr ? in_callback_of(c, event, callbacks_++, enqueue) : enqueue();
}

// The kernel object of the latest launch is the newest handle that is no event.
void Sequence::release_kernel() {
  if (!c.ok()) return;
  const Owned* kernel = &c.resources.owned.last();
  while (state_of_handle(kernel->handle).kind == ObjectState::event) --kernel;
  if (!may_release_early(c, CallId::clReleaseKernel, kernel->handle)) return;
  schedule.wait_for_user_events();
  describe_next_call(Trait::early_release);
  release_owned(c, kernel->handle);
}

void Sequence::enqueue_recorded(Callback<void(const Case&, const EnqueueOptions&)> call) {
  RecordingPass& pass = *recording_;
  const u32 bit = 1U << pass.commands++;
  if ((pass.buffer.excluded_commands & bit) != 0) return;
  // Within a command buffer each command waits for the one before it.
  EnqueueOptions options = pass.options;
  if (pass.has_last_point) options.after_point(pass.last_point);
  call(c.on(schedule.queue_for_recordings()), options.signal_point(pass.last_point));
  if (c.resume_after_exclusion()) {
    pass.buffer.excluded_commands |= bit;
  } else {
    pass.has_last_point = true;
  }
}

void Sequence::as_recorded_commands(CommandBuffer& buffer, const EnqueueOptions& options,
                                    Callback<void()> operations) {
  RecordingPass pass{buffer, options};
  recording_ = &pass;
  operations();
  recording_ = nullptr;
}

Mem Sequence::take_read_target(u64 size) {
  const Mem target = read_targets_.part(read_targets_used_ + random.below(16), size);
  if (target.offset + size > read_targets_.size) return {};
  read_targets_used_ = target.offset + size;
  return target;
}

// The usual verification may have to create objects, which a released context no longer allows.
void Sequence::read_all_and_release_context() {
  List<Mem, 32> copies;
  objects.for_each_root([&](const Mem& mem) {
    const Mem& block = copies.add(host(c, mem.size));
    enqueue({Operation::copy, block, mem}, [&](const Case& on_queue, const EnqueueOptions& options) {
      copy(on_queue, block, mem, options);
    });
  });
  if (may_release_early(c, CallId::clReleaseContext, c.queue->context->handle)) {
    describe_next_call(Trait::early_release);
    release_context(c);
  }
  schedule.finish_all();
  for (const Mem& block : copies) verify(c, block);
}

void Sequence::verify_all() {
  has(with_context_release) ? read_all_and_release_context() : schedule.finish_all();
  if (!has_enqueued_ && c.verdict.report->steered)
    return c.skip("every operation of the sequence is ruled out");
  verify(c, read_targets_);
  verify(c, objects.write_source());
  if (!has(with_context_release))
    objects.for_each_root([&](const Mem& mem) { verify(c, mem, Path::transfer); });
}

}  // namespace clmemtest
