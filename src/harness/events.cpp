#include "harness/events.hpp"

#include "base/system.hpp"
#include "harness/issue.hpp"

namespace clmemtest {
namespace {

Queue* add_queue_in(Test& t, Context& context, cl_device_id device, cl_command_queue_properties properties) {
  const auto id = static_cast<u32>(t.ledger.queues.size());
  const Test::Compound compound(t);
  if (t.ledger.queues.full()) t.fail("the test holds more queues than the harness can track");
  if (!t.call("clCreateCommandQueue(properties %#llx)", static_cast<u64>(properties))) return t.queue;
  cl_int error = CL_SUCCESS;
  cl_command_queue handle = api.clCreateCommandQueue(context.handle, device, properties, &error);
  if (!t.check(error)) return t.queue;
  t.ledger.queues.add({handle, device, &context, id});
  return &t.ledger.queues.last();
}

cl_int status_of(cl_event event) {
  cl_int status = CL_COMPLETE;
  const cl_int error =
      api.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  return error != CL_SUCCESS ? error : status;
}

void* keep_gate(void* argument) {
  Gate& gate = *static_cast<Gate*>(argument);
  while (!gate.requested && now() < gate.deadline) sleep_for(200e-6);
  gate.opening = true;
  api.clSetUserEventStatus(gate.event, CL_COMPLETE);
  return nullptr;
}

}  // namespace

Queue* add_queue(Test& t, size_t index, cl_command_queue_properties properties) {
  return add_queue_in(t, t.context, t.context.devices[index], properties);
}

Queues add_queues(Test& t, cl_command_queue_properties properties) {
  Queues queues;
  for (size_t i = 0; i < t.context.devices.size(); ++i) queues.add(add_queue(t, i, properties));
  return queues;
}

Queue* add_separate_queue(Test& t, size_t index) {
  if (!t.call("clCreateContext(device %zu)", index)) return t.queue;
  Devices one;
  one.add(t.devices[index]);
  Context* context = nullptr;
  Line why;
  t.session.pulse.slow = 1;
  const Supply supply = t.session.platform.open(one, context, why);
  t.session.pulse.slow = 0;
  if (supply == Supply::available) return add_queue_in(t, *context, one[0], 0);
  t.fail("%s", why.c_str());
  return t.queue;
}

void flush(Test& t) {
  const Test::Compound compound(t);
  if (t.ok() && t.call("clFlush(queue%u)", t.queue->id)) t.check(api.clFlush(t.queue->handle));
}

void finish(Test& t) {
  if (t.ok() && t.call("clFinish(queue%u)", t.queue->id)) t.check(api.clFinish(t.queue->handle));
  t.session.pulse.slow = 0;
  audit_events(t);
}

void wait_for(Test& t, cl_event& event) {
  if (event == nullptr || !t.call("clWaitForEvents")) return;
  const cl_int error = api.clWaitForEvents(1, &event);
  t.session.pulse.slow = 0;
  const cl_int status = status_of(event);
  if (status < 0) audit_events(t);
  if (t.check_status(status, "the command") && t.check(error) && status != CL_COMPLETE) {
    t.fail("clWaitForEvents returned while the command's status was still %d", status);
  }
  release_handle(t, event);
  event = nullptr;
}

bool is_complete(Test& t, cl_event event) {
  if (!t.ok()) return false;
  const cl_int status = status_of(event);
  return t.check_status(status, "the command") && status == CL_COMPLETE;
}

void marker(Test& t, const How& how) {
  issue(t, how, "MarkerWithWaitList", {}, api.clEnqueueMarkerWithWaitList);
}

void barrier(Test& t, const How& how) {
  issue_or_record(t, how, "BarrierWithWaitList", {}, api.clEnqueueBarrierWithWaitList);
}

Gate& add_gate(Test& t, double seconds) {
  if (t.ledger.gate_count == count_of(t.ledger.gates))
    t.fail("the test holds more gates than the harness can track");
  if (!t.call("clCreateUserEvent")) return t.ledger.gates[0];
  Gate& gate = t.ledger.gates[t.ledger.gate_count++];
  cl_int error = CL_SUCCESS;
  gate.event = api.clCreateUserEvent(t.queue->context->handle, &error);
  if (!t.check(error)) return gate;
  own(t, Handle::event, gate.event);
  gate.deadline = now() + seconds;
  gate.requested = gate.opening = false;
  gate.joined = pthread_create(&gate.thread, nullptr, keep_gate, &gate) != 0;
  if (gate.joined) t.fail("cannot start a thread");
  return gate;
}

void open(Test& t, Gate& gate) {
  if (gate.joined) return;
  t.call("clSetUserEventStatus(CL_COMPLETE)");
  gate.requested = true;
  pthread_join(gate.thread, nullptr);
  gate.joined = true;
}

void let_through(Test& t, Gate& gate, cl_event& command, const char* name) {
  sleep_for(0.005);
  t.expect(!is_complete(t, command) || gate.opening, "the %s was over before what it had to wait for", name);
  open(t, gate);
  wait_for(t, command);
}

void watch_event(Test& t, cl_event event, bool shared) {
  if (shared) api.clRetainEvent(event);
  t.ledger.watched.add({event, Text<120>("%s", t.session.pulse.call)});
}

void audit_events(Test& t) {
  // The oldest first: a command that failed takes the later ones with it.
  for (auto& [event, call] : t.ledger.watched) {
    if (t.ok()) {
      api.clWaitForEvents(1, &event);
      t.session.pulse.beat();
      t.check_status(status_of(event), call.c_str());
    }
    api.clReleaseEvent(event);
  }
  t.ledger.watched.truncate(0);
}

}  // namespace clmemtest
