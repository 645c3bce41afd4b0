// Events, and what all commands do with them.
#include "driver.hpp"

using namespace host_driver;

namespace {

pthread_cond_t status_changed = PTHREAD_COND_INITIALIZER;

cl_event make_event(cl_context context, cl_command_queue queue, cl_command_type type, cl_int status) {
  auto* event = make<_cl_event>();
  event->context = retained(context);
  event->queue = queue;
  event->type = type;
  event->status = status;
  return event;
}

bool all_succeed(cl_uint count, const cl_event* events) {
  const Lock lock;
  bool succeeded = true;
  for (cl_uint i = 0; i < count; ++i) {
    while (events[i]->status > CL_COMPLETE) pthread_cond_wait(&status_changed, &mutex);
    succeeded = succeeded && events[i]->status == CL_COMPLETE;
  }
  return succeeded;
}

cl_int run_empty(const Command& command) {
  if (const cl_int error = command.check()) return error;
  return command.run([] {});
}

}  // namespace

cl_int Command::check() const {
  if (!is_valid(queue)) return CL_INVALID_COMMAND_QUEUE;
  if ((wait_count == 0) != (waits == nullptr)) return CL_INVALID_EVENT_WAIT_LIST;
  for (cl_uint i = 0; i < wait_count; ++i) {
    if (!is_valid(waits[i])) return CL_INVALID_EVENT_WAIT_LIST;
    if (waits[i]->context != queue->context) return CL_INVALID_CONTEXT;
  }
  return CL_SUCCESS;
}

cl_int Command::check(cl_mem buffer, cl_mem_flags forbidding) const {
  if (const cl_int error = check()) return error;
  if (!is_valid(buffer)) return CL_INVALID_MEM_OBJECT;
  if (buffer->context != queue->context) return CL_INVALID_CONTEXT;
  return (buffer->flags & forbidding) != 0 ? CL_INVALID_OPERATION : CL_SUCCESS;
}

bool Command::wait() const { return all_succeed(wait_count, waits); }

cl_int Command::conclude(bool ran) const {
  const cl_int status = ran ? CL_COMPLETE : CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  if (!ran && blocking != CL_FALSE) return status;
  if (event != nullptr) *event = make_event(queue->context, queue, type, status);
  return CL_SUCCESS;
}

cl_event clCreateUserEvent(cl_context context, cl_int* error) {
  if (fails(is_valid(context) ? CL_SUCCESS : CL_INVALID_CONTEXT, error)) return nullptr;
  return make_event(context, nullptr, CL_COMMAND_USER, CL_SUBMITTED);
}

cl_int clSetUserEventStatus(cl_event event, cl_int status) {
  if (!is_valid(event) || event->type != CL_COMMAND_USER) return CL_INVALID_EVENT;
  if (status > CL_COMPLETE) return CL_INVALID_VALUE;
  {
    const Lock lock;
    if (event->status <= CL_COMPLETE) return CL_INVALID_OPERATION;
    clRetainEvent(event);
    event->status = status;
    pthread_cond_broadcast(&status_changed);
  }
  for (size_t i = 0; i < event->callback_count; ++i) {
    const auto& callback = event->callbacks[i];
    callback.call(event, status < 0 ? status : callback.status, callback.data);
  }
  return clReleaseEvent(event);
}

cl_int clSetEventCallback(cl_event event, cl_int status, void(CL_CALLBACK* call)(cl_event, cl_int, void*),
                          void* data) {
  if (!is_valid(event)) return CL_INVALID_EVENT;
  if (call == nullptr || status < CL_COMPLETE || status > CL_SUBMITTED) return CL_INVALID_VALUE;
  {
    const Lock lock;
    if (event->status > status) {
      if (event->callback_count == sizeof event->callbacks / sizeof *event->callbacks)
        return CL_OUT_OF_HOST_MEMORY;
      event->callbacks[event->callback_count++] = {call, data, status};
      return CL_SUCCESS;
    }
  }
  call(event, event->status < 0 ? event->status : status, data);
  return CL_SUCCESS;
}

cl_int clWaitForEvents(cl_uint count, const cl_event* events) {
  if (count == 0 || events == nullptr) return CL_INVALID_VALUE;
  for (cl_uint i = 0; i < count; ++i) {
    if (!is_valid(events[i])) return CL_INVALID_EVENT;
    if (events[i]->context != events[0]->context) return CL_INVALID_CONTEXT;
  }
  return all_succeed(count, events) ? CL_SUCCESS : CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
}

cl_int clGetEventInfo(cl_event event, cl_event_info what, size_t room, void* place, size_t* size) {
  if (!is_valid(event)) return CL_INVALID_EVENT;
  const Reply reply{room, place, size};
  const Lock lock;
  switch (what) {
    case CL_EVENT_COMMAND_QUEUE: return reply.value(event->queue);
    case CL_EVENT_CONTEXT: return reply.value(event->context);
    case CL_EVENT_COMMAND_TYPE: return reply.value(event->type);
    case CL_EVENT_COMMAND_EXECUTION_STATUS: return reply.value(event->status);
    case CL_EVENT_REFERENCE_COUNT: return reply.value(event->references.load());
    default: return CL_INVALID_VALUE;
  }
}

cl_int clRetainEvent(cl_event event) { return retain(event, CL_INVALID_EVENT); }

cl_int clReleaseEvent(cl_event event) {
  return release(event, CL_INVALID_EVENT, [&] { clReleaseContext(event->context); });
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint count, const cl_event* waits,
                                   cl_event* event) {
  return run_empty({queue, CL_COMMAND_MARKER, count, waits, event});
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint count, const cl_event* waits,
                                    cl_event* event) {
  return run_empty({queue, CL_COMMAND_BARRIER, count, waits, event});
}
