#include "suites/model/sequence.hpp"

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

}  // namespace

Sequence::Sequence(const Case& c, Ordering ordering, unsigned features, cl_event gate)
    : c(c),
      schedule(c, ordering, gate),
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
  call(c.on(slot.queue), slot.options);
  if (c.resume_after_exclusion()) return schedule.cancel_last();
  has_enqueued_ = true;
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

void Sequence::verify_all() {
  schedule.finish_all();
  if (!has_enqueued_ && c.verdict.report->steered)
    return c.skip("every operation of the sequence is ruled out");
  verify(c, read_targets_);
  objects.verify_all();
}

}  // namespace clmemtest
