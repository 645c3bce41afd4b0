#include "harness/objects/queues.hpp"

namespace clmemtest {
namespace {

Queue* add_queue_in(const Case& c, Context& context, size_t index, cl_command_queue_properties properties) {
  Resources& resources = c.resources;
  resources.placeholder_queue = {nullptr, context.devices[index], &context};
  if (!c.ok()) return &resources.placeholder_queue;
  cl_int error = CL_SUCCESS;
  name_next_result({"queue", static_cast<u32>(resources.queues.size())});
  cl_command_queue handle =
      api.clCreateCommandQueue(context.handle, context.devices[index], properties, &error);
  return check(c, error) ? &resources.queues.add({handle, context.devices[index], &context})
                         : &resources.placeholder_queue;
}

}  // namespace

Queue* add_queue(const Case& c, size_t index, cl_command_queue_properties properties) {
  return add_queue_in(c, c.test.context, index, properties);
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
  if (availability == Availability::available) return add_queue_in(c, *context, 0, 0);
  c.fail(Rule::legal_call_succeeds, "%s", why.c_str());
  return c.queue;
}

}  // namespace clmemtest
