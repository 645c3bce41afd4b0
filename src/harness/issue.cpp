#include "harness/issue.hpp"

#include "harness/events.hpp"

namespace clmemtest {

bool submit(Test& t, const How& how, const char* name, const Phrase& arguments,
            Callback<cl_int(const Enqueue&)> call) {
  if (!how.calls_driver) return t.ok();
  if (t.ledger.watched.full()) audit_events(t);
  if (!t.ok()) return false;
  Word place = t.queue->id == 0 ? Word() : Word(" on queue%u", t.queue->id);
  if (!how.waits.empty()) place.add(" after %zu event(s)", how.waits.size());
  t.call("clEnqueue%s(%s)%s", name, arguments.c_str(), place.c_str());

  cl_event event = nullptr;
  const bool wants_event = how.event != nullptr || t.attempting();
  t.queue->last_use = ++t.ledger.clock;
  const cl_int error =
      call({t.queue->handle, static_cast<cl_uint>(how.waits.size()),
            how.waits.empty() ? nullptr : how.waits.begin(), wants_event ? &event : nullptr});
  // A blocking call whose command failed may still give the event that says why.
  if (event != nullptr && (error == CL_SUCCESS || error == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)) {
    if (t.attempting()) watch_event(t, event, how.event != nullptr);
    if (how.event != nullptr) own(t, Handle::event, *how.event = event);
  }
  if (!t.check(error, how.refusal)) return false;
  if (wants_event && event == nullptr) t.fail("clEnqueue%s succeeded but returned no event", name);
  if (how.flush) flush(t);
  return t.ok() && how.tracked;
}

bool record(Test& t, const How& how, const char* name, const Phrase& arguments,
            Callback<cl_int(const Record&)> call) {
  const Word full_name("clCommand%sKHR", name);
  void* function = extension_call<void*>(t, full_name.c_str());
  if (!t.call("%s(%s)", full_name.c_str(), arguments.c_str())) return false;
  t.check(call({function, how.recording->handle, how.recording->queues.size() > 1 ? t.queue->handle : nullptr,
                t.device.command_buffer_version >= ext::command_properties_since,
                static_cast<cl_uint>(how.points.size()), how.points.empty() ? nullptr : how.points.begin(),
                how.point}),
          how.refusal);
  return false;
}

}  // namespace clmemtest
