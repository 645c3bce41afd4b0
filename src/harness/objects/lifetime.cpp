#include "harness/objects/lifetime.hpp"

#include "base/system.hpp"

namespace clmemtest {
namespace {

constexpr double callback_timeout_after_leak = 0.5;
constexpr double short_wait = 0.002;

// The counters for callbacks. They last as long as the process, since a driver may call back at any time.
class CallbackCounters {
 public:
  std::atomic<u32>& next() {
    std::atomic<u32>& counter = counters_[handed_out_++ % count_of(counters_)];
    counter = 0;
    return counter;
  }

 private:
  std::atomic<u32> counters_[4096] = {};
  size_t handed_out_ = 0;
};

void CL_CALLBACK count_destruction(cl_mem /*object*/, void* count) {
  ++*static_cast<std::atomic<u32>*>(count);
}

// Some drivers release what a command used only when the next command is enqueued.
void run_small_command(const Queue& queue) {
  const TimingDependent timing_dependent;
  cl_int error = CL_SUCCESS;
  cl_mem buffer = create_buffer_in(*queue.context, nullptr, CL_MEM_READ_WRITE, 4, nullptr, &error);
  if (error != CL_SUCCESS) return;
  const u32 word = 0;
  api.clEnqueueWriteBuffer(queue.handle, buffer, CL_TRUE, 0, sizeof word, &word, 0, nullptr, nullptr);
  api.clFinish(queue.handle);
  api.clReleaseMemObject(buffer);
}

bool wait_for_count(const Case& c, const std::atomic<u32>& count, u32 wanted, double seconds) {
  c.stop_if_excluded();
  const double deadline = now() + seconds;
  double pause = 20e-6;
  // The first few pauses ignore the deadline, in case the whole machine was suspended until after it.
  while (count < wanted && (pause < 1e-3 || now() < deadline)) {
    sleep_for(pause);
    c.test.session.worker_status.heartbeat();
    if (count < wanted && pause > 100e-6 && seconds > short_wait) run_small_command(*c.queue);
    if (pause < 0.05) pause *= 2;
  }
  if (count < wanted) return false;
  // It does not matter any more if run_small_command() was ruled out. After a time-out it does, and keeps the
  // case from failing.
  take_exclusion();
  return true;
}

}  // namespace

std::atomic<u32>& new_callback_count() {
  static CallbackCounters counters;
  return counters.next();
}

void release(const Case& c, const Mem& mem) {
  Object& object = *mem.object;
  if (!object.live) return;
  object.live = false;
  check(c, object.kind->release(object));
}

void release_owned(const Case& c, void* handle) {
  auto& owned = c.resources.owned;
  for (size_t i = owned.size(); i-- > 0;) {
    if (owned[i].handle != handle) continue;
    check(c, owned[i].release(handle));
    return owned.remove(i);
  }
}

bool may_release_early(const Case& c, CallId release, const void* handle) {
  const bool excluded =
      is_excluded(state_of_handle(handle).traits | release | Trait::busy_queue | Trait::early_release);
  if (excluded) c.note_steering();
  return c.ok() && !excluded;
}

bool watch_destruction(const Case& c, const Mem& mem) {
  Object& object = *mem.object;
  bool& refuses = c.test.session.driver_refuses_callbacks;
  if (object.destroyed == nullptr && object.live && object.handle != nullptr && !refuses) {
    std::atomic<u32>& count = new_callback_count();
    refuses = api.clSetMemObjectDestructorCallback(object.handle, count_destruction, &count) != CL_SUCCESS;
    if (!refuses) object.destroyed = &count;
  }
  return object.destroyed != nullptr;
}

bool expect_destroyed(const Case& c, const Mem& mem) {
  mem.object->must_be_destroyed = c.ok() && watch_destruction(c, mem);
  return mem.object->must_be_destroyed;
}

void expect_alive(const Case& c, const Mem& mem, const char* needed_by, cl_event until) {
  if (!c.ok() || mem.object->destroyed == nullptr) return;
  const bool destroyed = *mem.object->destroyed != 0;
  const bool needed = until == nullptr || status_of(until) > CL_COMPLETE;
  trace("alive %s%s%s", mem.name().c_str(), until != nullptr ? " until " : "",
        until != nullptr ? name_of_handle(until).text().c_str() : "");
  c.expect(!destroyed || !needed, Rule::object_lives_while_used, "%s was destroyed while %s still needed it",
           mem.description().c_str(), needed_by);
}

bool await_callbacks(const Case& c, const std::atomic<u32>& count, u32 wanted) {
  return wait_for_count(c, count, wanted,
                        c.test.session.driver_leaks_objects ? callback_timeout_after_leak : callback_timeout);
}

void await_destruction(const Case& c, const Mem& mem, bool matters) {
  const Object& object = *mem.object;
  Session& session = c.test.session;
  if (object.destroyed == nullptr) return;
  matters = matters && (object.must_be_destroyed || !session.driver_leaks_objects);
  trace("%s %s", object.must_be_destroyed && c.ok() ? "destroyed" : "await", mem.name().c_str());
  const bool destroyed = matters ? await_callbacks(c, *object.destroyed, 1)
                                 : wait_for_count(c, *object.destroyed, 1, short_wait);
  if (object.must_be_destroyed) {
    const Phrase name = mem.description();
    c.expect(destroyed, Rule::released_object_is_destroyed,
             "%s leaks: it was released and its commands are done, but its destructor callback never came",
             name.c_str());
    c.expect(*object.destroyed <= 1, Rule::callbacks_come_once_in_order,
             "the destructor callback of %s came more than once", name.c_str());
  }
  if (destroyed) return;
  if (matters && c.ok()) c.test.note("the driver never let go of %s", mem.description().c_str());
  session.driver_leaks_objects = session.driver_leaks_objects || matters;
  // The driver may still write to the host pointer, so that part of the arena must not be reused. But only a
  // quarter of the arena is given up this way, or a driver that never calls back would exhaust it.
  if (object.host_pointer != nullptr && session.arena.used() <= c.budget.arena() / 4)
    session.arena_floor = session.arena.used();
}

}  // namespace clmemtest
