// Several threads at once. The harness is for one thread, so these call the driver themselves and keep what
// they saw for later.
#include <cstring>

#include "harness/diagnosis.hpp"
#include "suites/cases.hpp"

namespace clmemtest {
namespace {

constexpr size_t size = 3000;
constexpr u32 rounds = 300;

// Over and over, checks its range and gives it the next data.
struct Visitor {
  cl_command_queue queue = nullptr;
  Mem range;
  u8* block = nullptr;  // for transfers; without one it maps
  Source data;
  Pulse* pulse = nullptr;
  cl_int error = CL_SUCCESS;
  Mismatch seen = {};

  void visit() {
    const auto offset = static_cast<size_t>(range.offset);
    void* bytes = block;
    if (block != nullptr) {
      memset(block, Arena::poison, size);
      error =
          api.clEnqueueReadBuffer(queue, range.handle(), CL_TRUE, offset, size, block, 0, nullptr, nullptr);
    } else {
      bytes = api.clEnqueueMapBuffer(queue, range.handle(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, offset, size,
                                     0, nullptr, nullptr, &error);
    }
    if (error != CL_SUCCESS) return;
    seen.add(compare(data, range.position(), {static_cast<u8*>(bytes), size}));
    data = data.advanced(size);
    data.generate({static_cast<u8*>(bytes), size});
    error = block != nullptr ? api.clEnqueueWriteBuffer(queue, range.handle(), CL_TRUE, offset, size, block,
                                                        0, nullptr, nullptr)
                             : api.clEnqueueUnmapMemObject(queue, range.handle(), bytes, 0, nullptr, nullptr);
    pulse->beat();
  }

  static void* run(void* self) {
    Visitor& visitor = *static_cast<Visitor*>(self);
    for (u32 round = 0; round < rounds && visitor.error == CL_SUCCESS && visitor.seen.wrong == 0; ++round)
      visitor.visit();
    return nullptr;
  }
};

void from_threads(Test& t, Route route, bool sharing) {
  Visitor visitors[4];
  const Mem shared = buffer(t, count_of(visitors) * size);
  for (size_t i = 0; i < count_of(visitors); ++i) {
    if (!sharing) t.queue = add_queue(t);
    visitors[i] = {t.queue->handle,
                   sharing ? shared.part(i * size, size) : buffer(t, size, placement_of(i)),
                   route == Route::map ? nullptr : blank_host(t, size).pointer(),
                   {t.fresh()},
                   &t.session.pulse};
    store(t, visitors[i].range, Route::transfer, visitors[i].data);
  }
  if (!t.call("a %s on each of %zu threads", route_name(route), count_of(visitors))) return;
  List<pthread_t, count_of(visitors)> threads;
  for (Visitor& visitor : visitors) {
    pthread_t thread;
    pthread_create(&thread, nullptr, Visitor::run, &visitor) == 0 ? void(threads.add(thread))
                                                                  : t.fail("cannot start a thread");
  }
  for (const pthread_t thread : threads) pthread_join(thread, nullptr);
  for (const Visitor& visitor : visitors) {
    t.check(visitor.error);
    judge(t, visitor.range, route, visitor.seen, false);
    track(t, visitor.range, visitor.data);
  }
  for (const Visitor& visitor : visitors) {
    t.queue = visitor.range.object->queue;
    verify(t, visitor.range, Route::copy);
  }
}

constexpr Row rows[] = {
    {"map_threads_apart", "four threads map a buffer each, on a queue each", need::nothing,
     with<from_threads, Route::map, false>},
    {"map_threads_sharing", "four threads map parts of one buffer on one queue", need::nothing,
     with<from_threads, Route::map, true>},
    {"transfer_threads", "four threads read and write a buffer each, on a queue each", need::nothing,
     with<from_threads, Route::transfer, false>},
};

}  // namespace

constexpr Family thread_tests = rows;

}  // namespace clmemtest
