#include "harness/enqueue/threads.hpp"

#include <pthread.h>

#include "base/system.hpp"
#include "harness/objects/lifetime.hpp"

namespace clmemtest {
namespace {

constexpr u32 first_callback_thread_number = 100;

// The states of a callback. It is `taken` by whoever comes first: the driver, or the test that has given up
// on it.
enum : u32 { awaited, taken, done };

// The work of the callback that is awaited. A callback that comes too late finds its own state `taken`.
struct {
  u32 number;
  const Callback<void()>* calls;
} job;

void CL_CALLBACK do_job(cl_event /*event*/, cl_int /*status*/, void* data) {
  std::atomic<u32>& state = *static_cast<std::atomic<u32>*>(data);
  if (u32 expected = awaited; !state.compare_exchange_strong(expected, taken)) return;
  as_callback(first_callback_thread_number + job.number, *job.calls);
  state = done;
}

}  // namespace

void on_second_thread(const Case& c, Callback<void()> calls) {
  const auto run = [](void* work) -> void* {
    enter_thread(1);
    (*static_cast<Callback<void()>*>(work))();
    return nullptr;
  };
  pthread_t thread = {};
  if (pthread_create(&thread, nullptr, run, &calls) != 0) return c.skip("the host has no thread to give");
  pthread_join(thread, nullptr);
  trace("joined");
}

void in_callback_of(const Case& c, cl_event event, u32 number, Callback<void()> calls) {
  if (!c.ok()) return;
  std::atomic<u32>& state = new_callback_count();
  job = {number, &calls};
  trace("callback_of %s", name_of_handle(event).text().c_str());
  {
    const TimingDependent the_trace_has_its_own_line;
    // From here on the callback may be using the case, so this thread leaves it alone.
    const cl_int error = api.clSetEventCallback(event, CL_COMPLETE, do_job, &state);
    if (error != CL_SUCCESS) return static_cast<void>(check(c, error));
    api.clWaitForEvents(1, &event);
  }
  for (Stopwatch waited; state != done; sleep_for(50e-6)) {
    if (u32 expected = awaited;
        waited.seconds() > callback_timeout && state.compare_exchange_strong(expected, taken)) {
      c.fail(Rule::event_callback_comes, "%s is complete, but its callback never came",
             name_of_handle(event).text().c_str());
      return c.blame(CallId::clSetEventCallback);
    }
  }
  trace("joined");
}

}  // namespace clmemtest
