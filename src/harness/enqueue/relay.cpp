#include "harness/enqueue/relay.hpp"

#include "base/system.hpp"

namespace clmemtest {
namespace {

constexpr u32 relay_thread_number = 98;

}  // namespace

void Relay::set_user_event() {
  const TimingDependent timing_dependent;
  api.clSetUserEventStatus(user_event_, CL_COMPLETE);
  is_set_ = 1;
}

cl_event Relay::start(const Case& c, cl_event earlier, Setter setter) {
  if (!c.ok()) return nullptr;
  describe_next_call(setter == thread ? Traits{Trait::set_by_thread, Trait::thread} : Trait::set_by_callback);
  earlier_ = earlier;
  is_set_ = 0;
  user_event_ = user_event(c);
  if (user_event_ == nullptr) return nullptr;
  trace("relay %s %s %s", name_of_handle(user_event_).text().c_str(),
        setter == thread ? "thread" : "callback", name_of_handle(earlier).text().c_str());
  const TimingDependent the_trace_has_its_own_line;
  if (setter == callback) {
    const auto set = [](cl_event, cl_int, void* self) {
      as_callback(relay_thread_number, [&] { static_cast<Relay*>(self)->set_user_event(); });
    };
    if (!check(c, api.clSetEventCallback(earlier, CL_COMPLETE, set, this))) set_user_event();
    return user_event_;
  }
  const auto wait_and_set = [](void* self) -> void* {
    Relay& relay = *static_cast<Relay*>(self);
    const TimingDependent timing_dependent;
    enter_thread(relay_thread_number);
    api.clWaitForEvents(1, &relay.earlier_);
    relay.set_user_event();
    return nullptr;
  };
  has_thread_ = pthread_create(&thread_, nullptr, wait_and_set, this) == 0;
  if (!has_thread_) {
    set_user_event();
    c.skip("the host has no thread to give");
  }
  return user_event_;
}

// There is no heartbeat, so a callback that never comes is a hang.
void Relay::wait() {
  if (user_event_ == nullptr) return;
  trace("poll %s", name_of_handle(user_event_).text().c_str());
  if (has_thread_) pthread_join(thread_, nullptr);
  while (is_set_ == 0) sleep_for(50e-6);
  has_thread_ = false;
  user_event_ = nullptr;
}

cl_event pass_through_semaphore(const Case& signaller, const Case& waiter, cl_event earlier) {
  if (!waiter.ok()) return nullptr;
  const cl_ulong properties[] = {ext::semaphore_type, ext::binary_semaphore, 0};
  cl_int error = CL_SUCCESS;
  const ext::Semaphore semaphore =
      api.clCreateSemaphoreWithPropertiesKHR(waiter.queue->context->handle, properties, &error);
  if (!check(waiter, error)) return nullptr;
  own(waiter, semaphore,
      [](void* owned) { return api.clReleaseSemaphoreKHR(static_cast<ext::Semaphore>(owned)); });
  submit(signaller, chained(earlier), [&](const Command& command) {
    return command.enqueue(api.clEnqueueSignalSemaphoresKHR, 1, &semaphore, nullptr);
  });
  // On one queue the wait also follows the signal by its event, since a device that runs one command at a
  // time might otherwise start with the wait.
  cl_event waited = nullptr;
  submit(waiter, non_blocking().after(signaller.queue == waiter.queue ? earlier : nullptr).signal(waited),
         [&](const Command& command) {
           return command.enqueue(api.clEnqueueWaitSemaphoresKHR, 1, &semaphore, nullptr);
         });
  return waited;
}

}  // namespace clmemtest
