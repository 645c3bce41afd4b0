#include "harness/enqueue/events.hpp"

#include "harness/objects/lifetime.hpp"

namespace clmemtest {

void finish(const Case& c) {
  if (c.ok()) check(c, api.clFinish(c.queue->handle));
  c.test.session.worker_status.slow = 0;
  check_watched_events(c);
}

void wait_for(const Case& c, cl_event& event) {
  if (event == nullptr || !c.ok()) return;
  const cl_int error = api.clWaitForEvents(1, &event);
  c.test.session.worker_status.slow = 0;
  if (error != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST && !check(c, error)) return;
  const cl_int status = status_of(event);
  if (status < 0) check_watched_events(c);
  if (check_status(c, status, "the command") && (error != CL_SUCCESS || status != CL_COMPLETE)) {
    trace("complete %s", name_of_handle(event).text().c_str());
    c.fail(Rule::wait_means_complete, "clWaitForEvents returned %s while the command's status was %d",
           error_text(error).c_str(), status);
  }
  release_owned(c, event);
  event = nullptr;
}

bool is_complete(const Case& c, cl_event event) {
  if (!c.ok()) return false;
  const cl_int status = status_of(event);
  return check_status(c, status, "the command") && status == CL_COMPLETE;
}

cl_event user_event(const Case& c) {
  if (!c.ok()) return nullptr;
  cl_int error = CL_SUCCESS;
  cl_event event = api.clCreateUserEvent(c.queue->context->handle, &error);
  if (!check(c, error)) return nullptr;
  own(c, event);
  return event;
}

void marker(const Case& c, const EnqueueOptions& options) {
  submit(c, options, [](const Command& command) { return command.enqueue(api.clEnqueueMarkerWithWaitList); });
}

void barrier(const Case& c, const EnqueueOptions& options) {
  submit(c, options, [](const Command& command) {
    return command.enqueue_or_record(api.clEnqueueBarrierWithWaitList, api.clCommandBarrierWithWaitListKHR);
  });
}

void enqueue_and_wait(const Case& c, bool blocks, Callback<void(const EnqueueOptions&)> command) {
  cl_event done = nullptr;
  command(blocks ? default_options : non_blocking().signal(done));
  wait_for(c, done);
}

}  // namespace clmemtest
