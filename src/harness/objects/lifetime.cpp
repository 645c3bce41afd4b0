#include "harness/objects/lifetime.hpp"

#include "base/system.hpp"

namespace clmemtest {
namespace {

// The specification gives no time for a callback. These are our policy.
constexpr double patience = 3;
constexpr double patience_after_a_leak = 0.5;
constexpr double short_wait = 0.002;

void CL_CALLBACK count_destruction(cl_mem /*object*/, void* count) {
  ++*static_cast<std::atomic<u32>*>(count);
}

// Some drivers free what a command used only when the next command comes.
void nudge(const Queue& queue) {
  const TimingDependent timing_dependent;
  cl_int error = CL_SUCCESS;
  cl_mem scrap = create_buffer_in(*queue.context, nullptr, CL_MEM_READ_WRITE, 4, nullptr, &error);
  if (error != CL_SUCCESS) return;
  const u32 word = 0;
  api.clEnqueueWriteBuffer(queue.handle, scrap, CL_TRUE, 0, sizeof word, &word, 0, nullptr, nullptr);
  api.clFinish(queue.handle);
  api.clReleaseMemObject(scrap);
}

bool await(const Case& c, const std::atomic<u32>& count, u32 wanted, double seconds) {
  const double deadline = now() + seconds;
  // A few rounds at least, in case the machine stood still for the whole time.
  for (double pause = 20e-6; count < wanted && (pause < 1e-3 || now() < deadline);
       pause += pause < 0.05 ? pause : 0) {
    sleep_for(pause);
    c.test.session.worker_status.heartbeat();
    if (count < wanted && pause > 100e-6 && seconds > short_wait) nudge(*c.queue);
  }
  return count >= wanted;
}

}  // namespace

std::atomic<u32>& new_callback_count() {
  static std::atomic<u32> counts[4096];
  static size_t made = 0;
  std::atomic<u32>& count = counts[made++ % count_of(counts)];
  count = 0;
  return count;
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

bool watch(const Case& c, const Mem& mem) {
  Object& object = *mem.object;
  bool& refuses = c.test.session.refuses_callbacks;
  if (object.destroyed == nullptr && object.live && object.handle != nullptr && !refuses) {
    std::atomic<u32>& count = new_callback_count();
    refuses = api.clSetMemObjectDestructorCallback(object.handle, count_destruction, &count) != CL_SUCCESS;
    if (!refuses) object.destroyed = &count;
  }
  return object.destroyed != nullptr;
}

bool expect_destroyed(const Case& c, const Mem& mem) {
  return mem.object->must_be_destroyed = c.ok() && watch(c, mem);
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
  return await(c, count, wanted, c.test.session.keeps_objects ? patience_after_a_leak : patience);
}

void await_destruction(const Case& c, const Mem& mem, bool matters) {
  const Object& object = *mem.object;
  Session& session = c.test.session;
  if (object.destroyed == nullptr) return;
  matters = matters && (object.must_be_destroyed || !session.keeps_objects);
  trace("%s %s", object.must_be_destroyed && c.ok() ? "destroyed" : "await", mem.name().c_str());
  const bool destroyed =
      matters ? await_callbacks(c, *object.destroyed, 1) : await(c, *object.destroyed, 1, short_wait);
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
  session.keeps_objects = session.keeps_objects || matters;
  // It may still write there. A driver that never reports must not use up the arena, though.
  if (object.host_pointer != nullptr && session.arena.used() <= c.budget.arena() / 4)
    session.arena_floor = session.arena.used();
}

}  // namespace clmemtest
