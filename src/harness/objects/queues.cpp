#include "harness/objects/queues.hpp"

#include <utility>

namespace clmemtest {
namespace {

// Null if the case has failed.
cl_command_queue create_queue(const Case& c, const Queue& queue, cl_command_queue_properties properties,
                              bool by_list) {
  cl_int error = CL_SUCCESS;
  const cl_ulong list[] = {CL_QUEUE_PROPERTIES, properties, 0};
  cl_context context = queue.context->handle;
  cl_command_queue handle = by_list && c.device.version >= 200
                                ? api.clCreateCommandQueueWithProperties(context, queue.device, list, &error)
                                : api.clCreateCommandQueue(context, queue.device, properties, &error);
  return check(c, error) ? handle : nullptr;
}

Queue* add_queue_in(const Case& c, Context& context, size_t index, cl_command_queue_properties properties,
                    bool by_list) {
  Resources& resources = c.resources;
  Queue queue = resources.placeholder_queue = {nullptr, context.devices[index], &context};
  if (!c.ok()) return &resources.placeholder_queue;
  name_next_result({"queue", static_cast<u32>(resources.queues.size())});
  queue.handle = create_queue(c, queue, properties, by_list);
  return queue.handle != nullptr ? &resources.queues.add(queue) : &resources.placeholder_queue;
}

}  // namespace

Queue* add_queue(const Case& c, size_t index, cl_command_queue_properties properties, bool by_list) {
  return add_queue_in(c, c.queue != nullptr ? *c.queue->context : c.test.context, index, properties, by_list);
}

void renew_queue(const Case& c, Queue& queue, cl_command_queue_properties properties) {
  if (!c.ok()) return;
  name_next_result(new_name("new_queue"));
  cl_command_queue handle = create_queue(c, queue, properties, false);
  if (handle == nullptr) return;
  describe_next_call(Trait::early_release);
  check(c, api.clReleaseCommandQueue(std::exchange(queue.handle, handle)));
}

Queues add_queues(const Case& c, cl_command_queue_properties properties) {
  Queues queues;
  for (size_t i = 0; i < c.test.context.devices.size(); ++i) queues.add(add_queue(c, i, properties));
  return queues;
}

Queue* add_separate_queue(const Case& c, size_t index) {
  if (!c.ok()) return c.queue;
  Session& session = c.test.session;
  Devices one;
  one.add(c.test.devices[index]);
  Context* context = nullptr;
  Line why;
  session.worker_status.slow = 1;
  const Availability availability = session.platform.open(one, context, why);
  session.worker_status.slow = 0;
  if (availability == Availability::available) return add_queue_in(c, *context, 0, 0, false);
  c.fail(Rule::legal_call_succeeds, "%s", why.c_str());
  return c.queue;
}

}  // namespace clmemtest
