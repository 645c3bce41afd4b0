#include "harness/enqueue/recording.hpp"

#include "harness/enqueue/submit.hpp"

namespace clmemtest {
namespace {

List<cl_command_queue, most_devices> handles_of(const Queues& queues) {
  List<cl_command_queue, most_devices> handles;
  for (const Queue* queue : queues) handles.add(queue->handle);
  return handles;
}

Recording check_and_own(const Case& c, ext::CommandBuffer handle, cl_int error, const Queues& queues) {
  if (check(c, error))
    own(c, handle,
        [](void* owned) { return api.clReleaseCommandBufferKHR(static_cast<ext::CommandBuffer>(owned)); });
  return {handle, queues};
}

void expect_info(const Case& c, const Recording& recording, cl_uint what, const char* name, u64 expected) {
  cl_uint value = ~0U;
  if (!c.ok() ||
      !check(c, api.clGetCommandBufferInfoKHR(recording.handle, what, sizeof value, &value, nullptr)))
    return;
  trace("answer %llu", expected);
  c.expect(value == expected, Rule::command_buffer_tells_state, "the command buffer's %s is %u, not %llu",
           name, value, expected);
}

}  // namespace

Recording start_recording(const Case& c, const Queues& queues, cl_ulong flags) {
  if (!c.ok()) return {nullptr, queues};
  if (c.device.has(simultaneous_use)) flags |= ext::flag_simultaneous_use;
  const cl_ulong properties[] = {ext::command_buffer_flags, flags, 0};
  cl_int error = CL_SUCCESS;
  ext::CommandBuffer handle = api.clCreateCommandBufferKHR(queues.size(), handles_of(queues).begin(),
                                                           flags != 0 ? properties : nullptr, &error);
  return check_and_own(c, handle, error, queues);
}

void finalize(const Case& c, const Recording& recording) {
  expect_info(c, recording, ext::command_buffer_state, "state while recording", ext::state_recording);
  if (c.ok()) check(c, api.clFinalizeCommandBufferKHR(recording.handle));
  expect_info(c, recording, ext::command_buffer_state, "state once finalized", ext::state_executable);
}

void replay(const Case& c, const Recording& recording, const EnqueueOptions& options, Queue* substitute) {
  submit(c.on(substitute != nullptr ? substitute : recording.queues[0]), options,
         [&](const Command& command) {
           return api.clEnqueueCommandBufferKHR(
               substitute != nullptr ? 1 : 0, substitute != nullptr ? &substitute->handle : nullptr,
               recording.handle, command.wait_count, command.waits, command.event);
         });
  for (Queue* queue : recording.queues) {
    queue->last_use = ++c.resources.clock;
    if (options.flush) flush(c.on(queue));
  }
}

Recording remap(const Case& c, const Recording& recording, const Queues& queues, bool automatic) {
  if (!c.ok()) return {nullptr, queues};
  cl_int error = CL_SUCCESS;
  ext::CommandBuffer handle =
      api.clRemapCommandBufferKHR(recording.handle, automatic ? CL_TRUE : CL_FALSE, queues.size(),
                                  handles_of(queues).begin(), 0, nullptr, nullptr, &error);
  const Recording copy = check_and_own(c, handle, error, queues);
  expect_info(c, copy, ext::command_buffer_state, "state after remapping", ext::state_executable);
  expect_info(c, copy, ext::command_buffer_queue_count, "number of queues after remapping", queues.size());
  return copy;
}

}  // namespace clmemtest
