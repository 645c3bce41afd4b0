// Several threads at once. The harness is for one thread, so these call the driver themselves and keep what
// they saw for later.
#include "suites/common/suite.hpp"

namespace clmemtest {
namespace {

constexpr size_t size = 3000;
constexpr u32 rounds = 300;
constexpr Source poison{{Pattern::random, 0, 0, solid(0xa5a5a5a5)}};

// Over and over, checks its range and gives it the next data.
struct Visitor {
  u32 number = 0;
  Queue* queue = nullptr;
  Mem range;
  u8* block = nullptr;  // for transfers; without one it maps
  Source data;
  Mismatch seen = {};
  Line refusal = {};
  CallId refused = CallId::none;
  Rule rule = Rule::legal_call_succeeds;  // that the refusal breaks

  void check_and_change(u8* bytes) {
    seen.add(compare_bytes(bytes, size, data, range.position()));
    data = data.advanced(size);
    write_bytes(bytes, size, data);
  }

  cl_int transfer() {
    const size_t offset = narrow(range.offset);
    write_bytes(block, size, poison);
    const cl_int error = api.clEnqueueReadBuffer(queue->handle, range.handle(), CL_TRUE, offset, size, block,
                                                 0, nullptr, nullptr);
    if (error != CL_SUCCESS) return error;
    check_and_change(block);
    return api.clEnqueueWriteBuffer(queue->handle, range.handle(), CL_TRUE, offset, size, block, 0, nullptr,
                                    nullptr);
  }

  cl_int map() {
    const Name name = new_name("mapping");
    cl_int error = CL_SUCCESS;
    name_next_result(name);
    void* bytes = api.clEnqueueMapBuffer(queue->handle, range.handle(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                         narrow(range.offset), size, 0, nullptr, nullptr, &error);
    if (error != CL_SUCCESS) return error;
    if (bytes == nullptr) {
      refusal.add("a map succeeded but returned NULL");
      refused = CallId::clEnqueueMapBuffer;
      rule = Rule::call_returns_result;
      return CL_SUCCESS;
    }
    name_memory(bytes, size, name);
    check_and_change(static_cast<u8*>(bytes));
    error = api.clEnqueueUnmapMemObject(queue->handle, range.handle(), bytes, 0, nullptr, nullptr);
    forget_memory(name);
    return error;
  }

  static void* run(void* self) {
    Visitor& visitor = *static_cast<Visitor*>(self);
    enter_thread(visitor.number);
    for (u32 round = 0; round < rounds && visitor.seen.wrong == 0 && visitor.refusal.empty(); ++round) {
      const cl_int error = visitor.block != nullptr ? visitor.transfer() : visitor.map();
      if (error == CL_SUCCESS) continue;
      visitor.refusal.add("%s returned %s", last_call().text, error_text(error).c_str());
      visitor.refused = last_call().id;
    }
    return nullptr;
  }
};

void from_threads(const Case& c, Path path, bool sharing) {
  Visitor visitors[4];
  const Mem shared = sharing ? blank_buffer(c, count_of(visitors) * size) : Mem{};
  for (u32 i = 0; i < count_of(visitors); ++i) {
    Queue* queue = sharing ? c.queue : add_queue(c);
    visitors[i] = {i + 1,
                   queue,
                   sharing ? shared.part(i * size, size) : buffer(c.on(queue), size, placement_in_turn(i)),
                   path == Path::map ? nullptr : blank_host(c, size).pointer(),
                   {c.fresh()}};
    store(c.on(queue), visitors[i].range, Path::transfer, visitors[i].data);
  }
  List<pthread_t, count_of(visitors)> threads;
  for (Visitor& visitor : visitors) {
    pthread_t thread = {};
    if (c.ok() && pthread_create(&thread, nullptr, Visitor::run, &visitor) != 0)
      c.skip("the host has no thread to give");
    if (c.ok()) threads.add(thread);
  }
  for (const pthread_t thread : threads) pthread_join(thread, nullptr);
  trace("joined");
  c.verdict.suspect = path == Path::map ? CallId::clEnqueueMapBuffer : CallId::clEnqueueWriteBuffer;
  for (const Visitor& visitor : visitors) {
    visitor.queue->last_use = ++c.resources.clock;
    if (!visitor.refusal.empty() && c.ok()) {
      c.fail(visitor.rule, "%s", visitor.refusal.c_str());
      c.blame(visitor.refused);
    }
    mark_written(c, visitor.range, path);
    conclude_comparison(c, visitor.range, path, visitor.seen, false);
    track(c, visitor.range, visitor.data);
  }
  for (const Visitor& visitor : visitors) verify(c.on(visitor.queue), visitor.range, Path::copy);
}

// In OpenCL 1.0 enqueues are not thread-safe.
constexpr Row rows[] = {
    {"map_threads_apart", "four threads map a buffer each, on a queue each", need::rules(110),
     with<from_threads, Path::map, false>},
    {"map_threads_sharing", "four threads map parts of one buffer on one queue", need::rules(110),
     with<from_threads, Path::map, true>},
    {"transfer_threads", "four threads read and write a buffer each, on a queue each", need::rules(110),
     with<from_threads, Path::transfer, false>},
};

}  // namespace

extern constexpr Suite threads_tests{rows, Rule::calls_are_thread_safe};

}  // namespace clmemtest
