#include "harness/objects/context.hpp"

#include <utility>

#include "harness/objects/queues.hpp"
#include "harness/objects/scope.hpp"

namespace clmemtest {

void in_own_context(const Case& c, Callback<void(const Case&)> body) {
  if (c.device.keeps_host_copy) c.skip("a new context of an FPGA may have to load the bitstream again");
  if (!c.ok()) return;
  Context context;
  context.devices = c.test.context.devices;
  context.facts = c.device;
  context.facts.capabilities &= ~compiler;
  context.facts.graphics_card = false;  // so that no object is kept for the driver's pools
  cl_int error = CL_SUCCESS;
  name_next_result(new_name("own_context"));
  context.handle = create_context(context.devices, &error);
  if (!check(c, error)) return;
  context.programs.attach(context.handle, &context.devices, &context.facts);
  Queue none{nullptr, context.devices[0], &context};
  {
    const Scope scope(c);
    body(c.on(add_queue(c.on(&none))));
  }
  release_context(c.on(&none));
}

void release_context(const Case& c) {
  if (cl_context handle = std::exchange(c.queue->context->handle, nullptr))
    check(c, api.clReleaseContext(handle));
}

}  // namespace clmemtest
