#include "harness/enqueue/submit.hpp"

namespace clmemtest {
namespace {

cl_int make_call(const Case& c, const EnqueueOptions& options, cl_event* event,
                 Callback<cl_int(const Command&)> call) {
  const Recording* recording = options.recording;
  const RecordingArguments recorded{
      recording != nullptr ? recording->handle : nullptr,
      recording != nullptr && recording->queues.size() > 1 ? c.queue->handle : nullptr,
      c.device.command_buffer_version >= ext::command_properties_since,
      static_cast<cl_uint>(options.points.size()),
      options.points.empty() ? nullptr : options.points.begin(),
      options.point};
  if (options.reuses_arguments) {
    trace("reuse");
    describe_next_call(Trait::reused_arguments);
  }
  const cl_int error = call({c.queue->handle, options.blocking ? cl_bool{CL_TRUE} : cl_bool{CL_FALSE},
                             static_cast<cl_uint>(options.waits.size()),
                             options.waits.empty() ? nullptr : options.waits.begin(), event,
                             recording != nullptr ? &recorded : nullptr, c.test.session.arena});
  c.verdict.suspect = last_call().id;
  return error;
}

}  // namespace

bool submit(const Case& c, const EnqueueOptions& options, Callback<cl_int(const Command&)> call) {
  if (!options.calls_driver) return c.ok();
  if (c.resources.watched.full()) check_watched_events(c);
  if (!may_call(c, options.refusal)) return false;
  if (options.recording != nullptr) {
    check(c, make_call(c, options, nullptr, call), options.refusal);
    return false;
  }

  cl_event event = nullptr;
  const bool wants_event = options.event != nullptr || c.verdict.may_run_out_of_memory;
  c.queue->last_use = ++c.resources.clock;
  const cl_int error = make_call(c, options, wants_event ? &event : nullptr, call);
  // If the command of a blocking call fails, the call may still return an event whose status says why.
  if (event != nullptr && (error == CL_SUCCESS || error == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)) {
    if (c.verdict.may_run_out_of_memory) watch_event(c, event, options.event != nullptr);
    if (options.event != nullptr) {
      *options.event = event;
      own(c, event);
    }
  }
  if (!check(c, error, options.refusal)) return false;
  if (wants_event && event == nullptr)
    c.fail(Rule::call_returns_result, "%s succeeded but returned no event", last_call().text);
  if (options.flush) flush(c);
  return c.ok() && options.tracked;
}

void flush(const Case& c) {
  if (c.ok() && !c.device.flush_waits) check(c, api.clFlush(c.queue->handle));
}

}  // namespace clmemtest
