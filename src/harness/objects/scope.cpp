#include "harness/objects/scope.hpp"

#include "harness/objects/host.hpp"
#include "harness/objects/lifetime.hpp"

namespace clmemtest {
namespace {

// The driver of a graphics card takes small objects, and the pinned memory for mapping them, from pools. It
// frees a pool with its last object, and creating it again would take most of each case's time. So the first
// small buffer and the first small image, each once unmapped and once mapped, are never released. Returns
// whether `object` has become one of them.
bool keep_for_pool(Object& object) {
  const bool unwatched = object.live && object.destroyed == nullptr;
  const bool is_image = object.kind == &image_kind;
  if (!unwatched || object.parent != nullptr || object.size > 64 * KiB ||
      (!is_image && object.kind != &buffer_kind))
    return false;
  Context& context = *object.queue->context;
  cl_mem& keeper = context.pool_keepers[is_image ? 1 : 0][object.was_mapped ? 1 : 0];
  if (keeper != nullptr || !context.facts.graphics_card) return false;
  keeper = object.handle;
  object.live = false;
  return true;
}

}  // namespace

Scope::Scope(const Case& c)
    : c_(c),
      start_time_(c.resources.clock),
      arena_mark_(c.test.session.arena.used()),
      first_object_(c.resources.objects.size()),
      first_queue_(c.resources.queues.size()) {}

void Scope::finish_queues() {
  Resources& resources = c_.resources;
  // The queues are flushed before any is finished, since one may wait for another. The first is flushed by
  // its own clFinish. It gets no clFlush, because on some drivers clFinish does not wait for what clFlush has
  // sent.
  size_t busy = 0;
  for (const Queue& queue : resources.queues) {
    if (queue.last_use > start_time_ && ++busy > 1) check(c_, api.clFlush(queue.handle));
  }
  for (Queue& queue : resources.queues) {
    if (queue.last_use <= start_time_) continue;
    check(c_, api.clFinish(queue.handle));
    queue.last_use = 0;
    c_.test.session.worker_status.slow = 0;
  }
}

void Scope::finish_commands() {
  Resources& resources = c_.resources;
  for (size_t i = resources.objects.size(); i-- > first_object_;) {
    Object& object = resources.objects[i];
    if (object.kind != &mapping_kind || !object.live) continue;
    // A case that ended early may not have waited for its map. On an out-of-order queue the unmap could then
    // overtake it.
    if (!c_.ok()) finish_queues();
    object.live = false;
    const Command command{object.queue->handle, CL_FALSE, 0, nullptr, nullptr, nullptr,
                          c_.test.session.arena};
    check(c_, object.parent->kind->unmap(command, {&object}));
    object.queue->last_use = ++resources.clock;
  }
  finish_queues();
  check_watched_events(c_);
}

// The newest objects are released first, so that views go before their parents.
void Scope::release_all() {
  Resources& resources = c_.resources;
  while (!resources.owned.empty() && resources.owned.last().time > start_time_)
    release_owned(c_, resources.owned.last().handle);
  u64 device_bytes = 0;
  for (size_t i = first_object_; i < resources.objects.size(); ++i) {
    const Object& object = resources.objects[i];
    if (object.handle != nullptr && object.parent == nullptr) device_bytes += object.size;
  }
  for (size_t i = resources.objects.size(); i-- > first_object_;) {
    Object& object = resources.objects[i];
    // Drivers free memory some time after the release. The scope waits for large objects to be destroyed, so
    // that the next case does not run out of memory because of them. On a small device small ones add up too.
    const bool is_large = object.size >= MiB || device_bytes >= c_.device.global_memory / 16;
    if (object.parent == nullptr && (is_large || c_.verdict.state == Verdict::out_of_memory))
      watch_destruction(c_, {&object});
    if (object.handle != nullptr && !keep_for_pool(object)) release(c_, {&object});
  }
  for (size_t i = resources.queues.size(); i-- > first_queue_;)
    check(c_, api.clReleaseCommandQueue(resources.queues[i].handle));
}

Scope::~Scope() {
  Resources& resources = c_.resources;
  Session& session = c_.test.session;
  finish_commands();
  release_all();
  for (size_t i = resources.objects.size(); i-- > first_object_;)
    await_destruction(c_, {&resources.objects[i]}, !c_.failed());
  // SVM, USM, dma-bufs and host memory are freed last, since a buffer may have been created on them.
  for (size_t i = resources.objects.size(); i-- > first_object_;) {
    Object& object = resources.objects[i];
    release(c_, {&object});
    check_guards(c_, {&object});
    if (object.data != nullptr) forget_memory(object.name);
    object.own_content.clear();
  }
  resources.objects.truncate(first_object_);
  resources.queues.truncate(first_queue_);
  session.arena.rewind(max(arena_mark_, session.arena_floor));
}

}  // namespace clmemtest
