// Transfers and maps from several threads at once. The harness is not thread-safe, so the threads call the
// driver directly, and the test's own thread judges what they saw once they have ended.
#include "suites/common/suite.hpp"

namespace clmemtest {
namespace {

constexpr size_t size = 3000;
constexpr u32 rounds = 300;
constexpr Source poison{{Pattern::random, 0, 0, solid(0xa5a5a5a5)}};

// One thread. In each round it verifies its range of a buffer and writes the next data to it.
struct ThreadState {
  u32 number = 0;
  Queue* queue = nullptr;
  Mem range;
  u8* host_block = nullptr;  // for reads and writes; if it is null the thread maps instead
  Source data;
  Mismatch mismatch = {};
  Line refusal = {};
  CallId refused_call = CallId::none;
  Rule rule = Rule::legal_call_succeeds;  // the rule that the refusal breaks

  void check_and_change(u8* bytes) {
    mismatch.add(compare_bytes(bytes, size, data, range.position()));
    data = data.advanced(size);
    write_bytes(bytes, size, data);
  }

  cl_int transfer() {
    const size_t offset = narrow(range.offset);
    write_bytes(host_block, size, poison);
    const cl_int error = api.clEnqueueReadBuffer(queue->handle, range.handle(), CL_TRUE, offset, size,
                                                 host_block, 0, nullptr, nullptr);
    if (error != CL_SUCCESS) return error;
    check_and_change(host_block);
    return api.clEnqueueWriteBuffer(queue->handle, range.handle(), CL_TRUE, offset, size, host_block, 0,
                                    nullptr, nullptr);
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
      refused_call = CallId::clEnqueueMapBuffer;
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
    ThreadState& state = *static_cast<ThreadState*>(self);
    enter_thread(state.number);
    for (u32 round = 0; round < rounds && state.mismatch.wrong == 0 && state.refusal.empty(); ++round) {
      const cl_int error = state.host_block != nullptr ? state.transfer() : state.map();
      if (error == CL_SUCCESS) continue;
      state.refusal.add("%s returned %s", last_call().text, error_text(error).c_str());
      state.refused_call = last_call().id;
    }
    return nullptr;
  }
};

void from_threads(const Case& c, Path path, bool share_buffer_and_queue) {
  ThreadState states[4];
  const Mem shared = share_buffer_and_queue ? blank_buffer(c, count_of(states) * size) : Mem{};
  for (u32 i = 0; i < count_of(states); ++i) {
    Queue* queue = share_buffer_and_queue ? c.queue : add_queue(c);
    states[i] = {i + 1,
                 queue,
                 share_buffer_and_queue ? shared.part(i * size, size)
                                        : buffer(c.on(queue), size, placement_in_turn(i)),
                 path == Path::map ? nullptr : blank_host(c, size).pointer(),
                 {c.new_pattern()}};
    store(c.on(queue), states[i].range, Path::transfer, states[i].data);
  }
  List<pthread_t, count_of(states)> threads;
  for (ThreadState& state : states) {
    pthread_t thread = {};
    if (c.ok() && pthread_create(&thread, nullptr, ThreadState::run, &state) != 0)
      c.skip("the host has no thread to give");
    if (c.ok()) threads.add(thread);
  }
  for (const pthread_t thread : threads) pthread_join(thread, nullptr);
  trace("joined");
  c.verdict.suspect = path == Path::map ? CallId::clEnqueueMapBuffer : CallId::clEnqueueWriteBuffer;
  for (const ThreadState& state : states) {
    state.queue->last_use = ++c.resources.clock;
    if (!state.refusal.empty() && c.ok()) {
      c.fail(state.rule, "%s", state.refusal.c_str());
      c.blame(state.refused_call);
    }
    mark_written(c, state.range, path);
    conclude_comparison(c, state.range, path, state.mismatch, false);
    track(c, state.range, state.data);
  }
  for (const ThreadState& state : states) verify(c.on(state.queue), state.range, Path::copy);
}

// In OpenCL 1.0 enqueues are not thread-safe.
constexpr Row rows[] = {
    {"map_threads_apart", "four threads each map their own buffer on their own queue",
     need::rules(110) | mark::variation, with<from_threads, Path::map, false>},
    {"map_threads_sharing", "four threads map parts of one buffer on one queue", need::rules(110),
     with<from_threads, Path::map, true>},
    {"transfer_threads", "four threads each read and write their own buffer on their own queue",
     need::rules(110), with<from_threads, Path::transfer, false>},
};

}  // namespace

extern constexpr Suite threads_tests{rows, Rule::calls_are_thread_safe};

}  // namespace clmemtest
