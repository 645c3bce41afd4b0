#include "harness/ledger.hpp"

#include <cstdio>

#include "base/system.hpp"
#include "harness/create.hpp"
#include "harness/events.hpp"

namespace clmemtest {
namespace {

// Static, because a callback may come after its test has given up on it.
std::atomic<u32> destruction_counts[4096];
size_t watches_made = 0;

void CL_CALLBACK count_destruction(cl_mem /*object*/, void* count) {
  ++*static_cast<std::atomic<u32>*>(count);
}

cl_int request_report(Object& object) {
  std::atomic<u32>& count = destruction_counts[watches_made++ % count_of(destruction_counts)];
  count = 0;
  const cl_int error = api.clSetMemObjectDestructorCallback(object.handle, count_destruction, &count);
  if (error == CL_SUCCESS) object.destroyed = &count;
  return error;
}

// Tearing down goes on after a failure, so it cannot use Test::call.
void clean_up(Test& t, const char* call, const Word& subject, Callback<cl_int()> make_call) {
  snprintf(t.session.pulse.call, sizeof t.session.pulse.call, "%s(%s)", call, subject.c_str());
  t.session.pulse.beat();
  t.check(make_call());
}

void drop(Test& t, const Handle& owned) {
  switch (owned.kind) {
    case Handle::event:
      return clean_up(t, "clReleaseEvent", {},
                      [&] { return api.clReleaseEvent(static_cast<cl_event>(owned.handle)); });
    case Handle::kernel:
      return clean_up(t, "clReleaseKernel", {},
                      [&] { return api.clReleaseKernel(static_cast<cl_kernel>(owned.handle)); });
    case Handle::command_buffer:
      constexpr const char* name = "clReleaseCommandBufferKHR";
      const auto call = t.session.platform.extension<ext::ChangeCommandBuffer>(name);
      return clean_up(t, name, {}, [&] { return call(static_cast<ext::CommandBuffer>(owned.handle)); });
  }
}

void drop(Test& t, Object& object) {
  if (!object.live) return;
  object.live = false;
  const Word name = Mem{&object}.name();
  if (object.kind == Object::svm) {
    api.clSVMFree(object.queue->context->handle, object.data);
  } else if (object.kind != Object::mapping) {
    clean_up(t, "clReleaseMemObject", name, [&] { return api.clReleaseMemObject(object.handle); });
  } else if (object.parent->kind == Object::svm) {
    clean_up(t, "clEnqueueSVMUnmap", name,
             [&] { return api.clEnqueueSVMUnmap(object.queue->handle, object.data, 0, nullptr, nullptr); });
  } else {
    clean_up(t, "clEnqueueUnmapMemObject", name, [&] {
      return api.clEnqueueUnmapMemObject(object.queue->handle, object.parent->handle, object.data, 0, nullptr,
                                         nullptr);
    });
  }
}

// A graphics card's driver takes small objects, and the pinned memory to map them, from pools. It drops a
// pool with its last user, and making it anew would take most of each case's time. So the first object of
// each sort stays for good.
bool keep_for_pool(Object& object) {
  const bool unwatched = object.live && object.handle != nullptr && object.destroyed == nullptr;
  if (!unwatched || object.parent != nullptr || object.size > 64 * KiB) return false;
  Context& context = *object.queue->context;
  cl_mem& keeper = context.pool_keepers[object.kind == Object::image ? 1 : 0][object.was_mapped ? 1 : 0];
  if (keeper != nullptr || !context.facts.graphics_card) return false;
  keeper = object.handle;
  object.live = false;
  return true;
}

// Some drivers free what a command used only when the next command comes.
void nudge(const Queue& queue) {
  cl_int error = CL_SUCCESS;
  cl_mem scrap = api.clCreateBuffer(queue.context->handle, CL_MEM_READ_WRITE, 4, nullptr, &error);
  if (error != CL_SUCCESS) return;
  const u32 word = 0;
  api.clEnqueueWriteBuffer(queue.handle, scrap, CL_TRUE, 0, sizeof word, &word, 0, nullptr, nullptr);
  api.clFinish(queue.handle);
  api.clReleaseMemObject(scrap);
}

}  // namespace

Mem add_object(Test& t, Object::Kind kind, u64 size, cl_mem_flags flags) {
  if (t.ledger.objects.full()) t.fail("the test holds more objects than the harness can track");
  Object* object = &t.ledger.nothing;
  if (t.ok()) {
    t.ledger.objects.add({});
    object = &t.ledger.objects.last();
  }
  object->kind = kind;
  object->id = static_cast<u32>(t.ledger.objects.size());
  object->size = size;
  object->flags = flags;
  object->queue = t.queue;
  object->content = &object->own_content;
  return {object, 0, size};
}

Mem add_view(Test& t, Object::Kind kind, const Mem& parent, cl_mem_flags flags) {
  const Mem view = add_object(t, kind, parent.size, flags);
  if (!t.ok()) return view;
  view.object->parent = parent.object;
  view.object->content = parent.object->content;
  view.object->base = parent.position();
  return view;
}

void own(Test& t, Handle::Kind kind, void* handle) {
  if (!t.ledger.handles.try_add({kind, handle, ++t.ledger.clock}))
    t.fail("the test holds more handles than the harness can track");
}

void release_handle(Test& t, void* handle) {
  for (size_t i = t.ledger.handles.size(); i-- > 0;) {
    if (t.ledger.handles[i].handle != handle) continue;
    drop(t, t.ledger.handles[i]);
    return t.ledger.handles.remove(i);
  }
}

void watch(Test& t, const Mem& mem) {
  const Test::Compound compound(t);
  if (mem.object->destroyed != nullptr || !t.call("clSetMemObjectDestructorCallback(%s)", mem.name().c_str()))
    return;
  t.check(request_report(*mem.object));
}

void expect_destroyed(Test& t, const Mem& mem) {
  watch(t, mem);
  mem.object->must_die = true;
}

bool await_callbacks(Test& t, const std::atomic<u32>& count, u32 wanted, double patience) {
  const double start = now();
  for (double pause = 20e-6; count < wanted && now() < start + patience; pause += pause < 0.05 ? pause : 0) {
    sleep_for(pause);
    t.session.pulse.beat();
    if (count < wanted && pause > 100e-6 && t.queue != nullptr) nudge(*t.queue);
  }
  return count >= wanted;
}

void release(Test& t, const Mem& mem) {
  if (t.call("clReleaseMemObject(%s)", mem.name().c_str())) drop(t, *mem.object);
}

Scope::Scope(Test& t)
    : t_(t),
      queue_(t.queue),
      time_(t.ledger.clock),
      arena_mark_(t.session.arena.used()),
      objects_(t.ledger.objects.size()),
      queues_(t.ledger.queues.size()),
      gates_(t.ledger.gate_count) {}

void Scope::quiesce() {
  Ledger& ledger = t_.ledger;
  while (ledger.gate_count > gates_) open(t_, ledger.gates[--ledger.gate_count]);
  for (size_t i = ledger.objects.size(); i-- > objects_;) {
    Object& object = ledger.objects[i];
    if (object.kind != Object::mapping || !object.live) continue;
    drop(t_, object);
    object.queue->last_use = ++ledger.clock;
  }
  // All are flushed before any is finished, since one may wait for another.
  for (const bool finishing : {false, true}) {
    for (Queue& queue : ledger.queues) {
      if (queue.last_use <= time_) continue;
      clean_up(t_, finishing ? "clFinish" : "clFlush", Word("queue%u", queue.id),
               [&] { return finishing ? api.clFinish(queue.handle) : api.clFlush(queue.handle); });
      if (finishing) queue.last_use = t_.session.pulse.slow = 0;
    }
  }
  audit_events(t_);
}

void Scope::release_all() {
  Ledger& ledger = t_.ledger;
  while (!ledger.handles.empty() && ledger.handles.last().time > time_)
    release_handle(t_, ledger.handles.last().handle);
  // Shared virtual memory waits until the buffers that use it are gone.
  for (size_t i = ledger.objects.size(); i-- > objects_;) {
    Object& object = ledger.objects[i];
    // Drivers free memory a little later. What comes next must not run out of it because of that.
    const bool needed_back = object.parent == nullptr && (object.size >= MiB || t_.exhausted());
    if (needed_back && object.live && object.handle != nullptr && object.destroyed == nullptr)
      request_report(object);
    if (object.kind != Object::svm && !keep_for_pool(object)) drop(t_, object);
  }
  for (size_t i = ledger.queues.size(); i-- > queues_;) {
    const Queue& queue = ledger.queues[i];
    clean_up(t_, "clReleaseCommandQueue", Word("queue%u", queue.id),
             [&] { return api.clReleaseCommandQueue(queue.handle); });
  }
}

void Scope::await_destruction() {
  for (size_t i = t_.ledger.objects.size(); i-- > objects_;) {
    Object& object = t_.ledger.objects[i];
    if (object.destroyed == nullptr) continue;
    const bool matters = (t_.ok() || t_.exhausted()) && (object.must_die || !t_.session.keeps_objects);
    const bool destroyed = matters ? await_callbacks(t_, *object.destroyed, 1)
                                   : await_callbacks(t_, *object.destroyed, 1, 0.002);
    const Phrase name = Mem{&object}.description();
    if (object.must_die) {
      t_.expect(destroyed,
                "%s leaks: it was released and its commands are done, but its destructor callback never came",
                name.c_str());
      t_.expect(*object.destroyed <= 1, "the destructor callback of %s came more than once", name.c_str());
    }
    if (destroyed) continue;
    if (matters) t_.note("the driver never let go of %s", name.c_str());
    t_.session.keeps_objects = t_.session.keeps_objects || matters;
    if (object.host_pointer != nullptr) t_.session.arena_floor = t_.session.arena.used();
  }
}

Scope::~Scope() {
  quiesce();
  release_all();
  t_.queue = queue_;
  await_destruction();
  for (size_t i = t_.ledger.objects.size(); i-- > objects_;) {
    Object& object = t_.ledger.objects[i];
    drop(t_, object);
    check_guards(t_, {&object});
    object.own_content.clear();
  }
  t_.ledger.objects.truncate(objects_);
  t_.ledger.queues.truncate(queues_);
  t_.session.arena.rewind(max(arena_mark_, t_.session.arena_floor));
}

}  // namespace clmemtest
