#include "harness/recording.hpp"

#include "harness/issue.hpp"

namespace clmemtest {
namespace {

List<cl_command_queue, most_devices> handles_of(const Queues& queues) {
  List<cl_command_queue, most_devices> handles;
  for (const Queue* queue : queues) handles.add(queue->handle);
  return handles;
}

// Announces the call too. Null if it is not to be made.
template <class Function>
Function announced(Test& t, const char* name, size_t queue_count) {
  const auto function = extension_call<Function>(t, name);
  return t.call("%s(%zu queue(s))", name, queue_count) ? function : nullptr;
}

Recording adopt(Test& t, ext::CommandBuffer handle, cl_int error, const Queues& queues) {
  if (t.check(error)) own(t, Handle::command_buffer, handle);
  return {handle, queues};
}

void expect_info(Test& t, const Recording& recording, cl_uint what, const char* name, u64 expected) {
  const Test::Compound compound(t);
  const auto query =
      announced<ext::GetCommandBufferInfo>(t, "clGetCommandBufferInfoKHR", recording.queues.size());
  cl_uint value = ~0U;
  if (query == nullptr || !t.check(query(recording.handle, what, sizeof value, &value, nullptr))) return;
  t.expect(value == expected, "the command buffer's %s is %u, not %llu", name, value, expected);
}

}  // namespace

Recording start_recording(Test& t, const Queues& queues) {
  const auto create = announced<ext::CreateCommandBuffer>(t, "clCreateCommandBufferKHR", queues.size());
  if (create == nullptr) return {nullptr, queues};
  const cl_ulong simultaneous[] = {ext::command_buffer_flags, ext::flag_simultaneous_use, 0};
  cl_int error = CL_SUCCESS;
  ext::CommandBuffer handle = create(queues.size(), handles_of(queues).begin(),
                                     t.device.has(simultaneous_use) ? simultaneous : nullptr, &error);
  return adopt(t, handle, error, queues);
}

void finalize(Test& t, const Recording& recording) {
  expect_info(t, recording, ext::command_buffer_state, "state while recording", ext::state_recording);
  const auto call =
      announced<ext::ChangeCommandBuffer>(t, "clFinalizeCommandBufferKHR", recording.queues.size());
  if (call != nullptr) t.check(call(recording.handle));
  expect_info(t, recording, ext::command_buffer_state, "state once finalized", ext::state_executable);
}

void replay(Test& t, const Recording& recording, const How& how, Queue* substitute) {
  const auto call = extension_call<ext::EnqueueCommandBuffer>(t, "clEnqueueCommandBufferKHR");
  if (!t.ok()) return;
  Queue* current = t.queue;
  t.queue = substitute != nullptr ? substitute : recording.queues[0];
  submit(t, how, "CommandBufferKHR", {}, [&](const Enqueue& e) {
    return call(substitute != nullptr ? 1 : 0, substitute != nullptr ? &substitute->handle : nullptr,
                recording.handle, e.wait_count, e.waits, e.event);
  });
  for (Queue* queue : recording.queues) {
    t.queue = queue;
    queue->last_use = ++t.ledger.clock;
    if (how.flush) flush(t);
  }
  t.queue = current;
}

Recording remap(Test& t, const Recording& recording, const Queues& queues, bool automatic) {
  const auto call = announced<ext::RemapCommandBuffer>(t, "clRemapCommandBufferKHR", queues.size());
  if (call == nullptr) return {nullptr, queues};
  cl_int error = CL_SUCCESS;
  ext::CommandBuffer handle = call(recording.handle, automatic ? CL_TRUE : CL_FALSE, queues.size(),
                                   handles_of(queues).begin(), 0, nullptr, nullptr, &error);
  const Recording copy = adopt(t, handle, error, queues);
  expect_info(t, copy, ext::command_buffer_state, "state after remapping", ext::state_executable);
  expect_info(t, copy, ext::command_buffer_queue_count, "number of queues after remapping", queues.size());
  return copy;
}

}  // namespace clmemtest
