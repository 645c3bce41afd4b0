// The command buffers of a random sequence.
#include "harness/enqueue/recording.hpp"
#include "suites/model/operations.hpp"

namespace clmemtest {
namespace {

// Draws the same commands at each call. `options` send them into the recording, or only into the model.
void draw_commands(Sequence& sequence, CommandBuffer& buffer, const EnqueueOptions& options) {
  sequence.random = Random(buffer.seed);
  // On buffer images one command is enough to crash a driver that a second would hang, and a crash is
  // reported sooner.
  const size_t length = sequence.has(also_on_buffer_images) ? 1 : 4;
  sequence.as_recorded_commands(buffer, options, [&] {
    for (size_t i = 0; i < length; ++i)
      change_on_device(sequence, buffer.operands[i % 2], buffer.operands[1 - i % 2]);
  });
}

// Leaves the command buffer without a recording if its operands cannot be recorded.
void record(Sequence& sequence, CommandBuffer& buffer) {
  Random random(~buffer.seed);
  for (Mem& mem : buffer.operands) {
    mem = sequence.objects.any(random);
    if (mem.object == nullptr || !sequence.allows({Operation::replay, mem, mem})) return;
    sequence.objects.never_release(mem);
  }
  Queues queues;
  queues.add(sequence.schedule.queue_for_recordings());
  buffer.recording = start_recording(sequence.c, queues);
  draw_commands(sequence, buffer, recorded(buffer.recording));
  finalize(sequence.c, buffer.recording);
  buffer.is_excluded = sequence.c.resume_after_exclusion();
}

}  // namespace

void replay_command_buffer(Sequence& sequence) {
  const DeviceFacts& device = sequence.c.device;
  if (!device.has(command_buffers | command_buffer_version_known)) return;
  CommandBuffer& buffer = sequence.command_buffers[sequence.random.below(count_of(sequence.command_buffers))];
  // Recording replaces the step's random numbers, so those for the replay's queue are set aside first.
  const Random for_schedule(sequence.random.next());
  if (buffer.recording.handle == nullptr && !buffer.is_excluded) record(sequence, buffer);
  if (buffer.recording.handle == nullptr || buffer.is_excluded) return;
  // Some devices take a command buffer again only when its last replay is complete.
  if (buffer.was_replayed && !device.has(queued_replays)) {
    if (!sequence.schedule.host_may_wait()) return;
    sequence.schedule.finish_all();
  }
  sequence.random = for_schedule;
  const auto replay_and_predict = [&](const Case& /*on_queue*/, const EnqueueOptions& options) {
    replay(sequence.c, buffer.recording, options);
    if (!sequence.c.ok()) return;
    buffer.was_replayed = true;
    draw_commands(sequence, buffer, predicted());
  };
  sequence.enqueue({Operation::replay, buffer.operands[0], buffer.operands[1]}, replay_and_predict,
                   Schedule::writes_both | Schedule::first_queue);
}

}  // namespace clmemtest
