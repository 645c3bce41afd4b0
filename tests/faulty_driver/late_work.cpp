// Correct drivers that do things as late as the specification allows.
//   starts_at_flush      a command starts only once its own queue was flushed: by clFlush, clFinish, a
//   blocking
//                        command, a wait for one of the queue's events, or the queue's release
//   writes_return_early  a blocking write takes a copy and returns, as it may before OpenCL 2.2
//   late_callbacks       event and destructor callbacks come milliseconds late, from another thread. The
//   memory
//                        of a destroyed object returns as late
#include <unistd.h>

#include <condition_variable>
#include <thread>
#include <utility>

#include "command.hpp"

namespace faulty {
namespace {

constexpr unsigned callback_delay_microseconds = 2000;

cl_icd_dispatch next;

struct QueueState {
  cl_event flushed = nullptr;  // a user event, for which the commands since the last flush wait
  int blocked_threads = 0;     // while one waits for the queue, nothing is held back
};
std::map<cl_command_queue, QueueState> queues;

void flush(cl_command_queue queue) {
  cl_event flushed = nullptr;
  {
    const Guard guard(lock);
    if (queues.count(queue) != 0) flushed = std::exchange(queues[queue].flushed, nullptr);
  }
  if (flushed == nullptr) return;
  real.clSetUserEventStatus(flushed, CL_COMPLETE);
  real.clReleaseEvent(flushed);
}

void flush_all() {
  std::unique_lock guard(lock);
  const auto known = queues;
  guard.unlock();
  for (const auto& [queue, state] : known) flush(queue);
}

cl_int flush_and_block(cl_command_queue queue, const std::function<cl_int()>& blocking_call) {
  const auto count_blocked = [queue](int change) {
    const Guard guard(lock);
    queues[queue].blocked_threads += change;
  };
  count_blocked(1);
  flush(queue);
  const cl_int error = blocking_call();
  count_blocked(-1);
  return error;
}

void hold_until_flush(cl_command_queue queue) {
  const Guard guard(lock);
  QueueState& state = queues[queue];
  if (state.flushed != nullptr || state.blocked_threads != 0) return;
  state.flushed = real.clCreateUserEvent(queue_info<cl_context>(queue, CL_QUEUE_CONTEXT), nullptr);
  real.clEnqueueBarrierWithWaitList(queue, 1, &state.flushed, nullptr);
}

void hook_flushes(cl_icd_dispatch& table) {
  table.clFlush = [](cl_command_queue queue) { return flush(queue), next.clFlush(queue); };
  table.clReleaseCommandQueue = [](cl_command_queue queue) {
    flush(queue);
    std::unique_lock guard(lock);
    queues.erase(queue);
    guard.unlock();
    return next.clReleaseCommandQueue(queue);
  };
  // PoCL waits for a buffer's commands when an image on it is released, and cannot know that they are held.
  table.clReleaseMemObject = [](cl_mem mem) {
    if (mem_info<cl_mem_object_type>(mem, CL_MEM_TYPE) == CL_MEM_OBJECT_IMAGE1D_BUFFER) flush_all();
    return next.clReleaseMemObject(mem);
  };
  table.clFinish = [](cl_command_queue queue) {
    return flush_and_block(queue, [&] { return next.clFinish(queue); });
  };
  table.clWaitForEvents = [](cl_uint count, const cl_event* events) {
    for (cl_uint i = 0; i < count; ++i) {
      cl_command_queue queue = nullptr;
      real.clGetEventInfo(events[i], CL_EVENT_COMMAND_QUEUE, sizeof(void*), &queue, nullptr);
      flush(queue);
    }
    return next.clWaitForEvents(count, events);
  };
}

cl_int CL_API_CALL write_later(cl_command_queue queue, cl_mem mem, cl_bool blocks, size_t offset, size_t size,
                               const void* source, cl_uint count, const cl_event* waits, cl_event* event) {
  const auto room = mem_info<size_t>(mem, CL_MEM_SIZE);
  if (blocks == CL_FALSE || count != 0 || source == nullptr || size == 0 || size > room)
    return next.clEnqueueWriteBuffer(queue, mem, blocks, offset, size, source, count, waits, event);
  using Bytes = std::vector<char>;
  auto copy =
      std::make_unique<Bytes>(static_cast<const char*>(source), static_cast<const char*>(source) + size);
  cl_event done = nullptr;
  const cl_int error =
      next.clEnqueueWriteBuffer(queue, mem, CL_FALSE, offset, size, copy->data(), 0, nullptr, &done);
  if (error != CL_SUCCESS) return error;
  const auto free_copy = [](cl_event, cl_int, void* bytes) { delete static_cast<Bytes*>(bytes); };
  real.clSetEventCallback(done, CL_COMPLETE, free_copy, copy.release());
  flush(queue);
  if (event == nullptr) return real.clReleaseEvent(done);
  *event = done;
  return CL_SUCCESS;
}

// One thread makes the callbacks, in the order in which they became due.
class CallbackThread {
 public:
  void add(const std::function<void()>& callback) {
    const std::lock_guard guard(mutex_);
    due_.push_back(callback);
    added_.notify_one();
  }

  [[noreturn]] void run() {
    for (;;) {
      std::unique_lock guard(mutex_);
      added_.wait(guard, [this] { return !due_.empty(); });
      const auto callbacks = std::exchange(due_, {});
      guard.unlock();
      usleep(callback_delay_microseconds);
      for (const auto& callback : callbacks) callback();
    }
  }

 private:
  std::mutex mutex_;
  std::condition_variable added_;
  std::vector<std::function<void()>> due_;
};

CallbackThread* thread = nullptr;  // never destroyed, since it runs until the process ends

void hook_callbacks(cl_icd_dispatch& table) {
  thread = new CallbackThread;
  std::thread([] { thread->run(); }).detach();
  table.clSetMemObjectDestructorCallback = [](cl_mem mem, void(CL_CALLBACK * callback)(cl_mem, void*),
                                              void* data) {
    using Given = std::pair<decltype(callback), void*>;
    const auto pass_on = [](cl_mem gone, void* kept) {
      const std::unique_ptr<Given> given(static_cast<Given*>(kept));
      thread->add([gone, call = *given] { call.first(gone, call.second); });
    };
    return next.clSetMemObjectDestructorCallback(mem, pass_on, new Given(callback, data));
  };
  table.clSetEventCallback = [](cl_event event, cl_int status,
                                void(CL_CALLBACK * callback)(cl_event, cl_int, void*), void* data) {
    using Given = std::pair<decltype(callback), void*>;
    const auto pass_on = [](cl_event reached, cl_int reached_status, void* kept) {
      const std::unique_ptr<Given> given(static_cast<Given*>(kept));
      thread->add([=, call = *given] {
        call.first(reached, reached_status, call.second);
        real.clReleaseEvent(reached);
      });
    };
    real.clRetainEvent(event);
    return next.clSetEventCallback(event, status, pass_on, new Given(callback, data));
  };
}

}  // namespace

void call_back_when_due(const std::function<void()>& callback) {
  thread != nullptr ? thread->add(callback) : callback();
}

cl_int start_at_flush(Command& c, cl_int (*carry_out)(Command&)) {
  // execute() finishes the queue for a fill of system memory.
  const bool blocks = c.blocking != CL_FALSE || (c.call == "svm_fill" && svm_start(c.to.pointer) == nullptr);
  if (blocks) return flush_and_block(c.queue, [&] { return carry_out(c); });
  if (c.queue != nullptr) hold_until_flush(c.queue);
  return carry_out(c);
}

void hook_late_work(cl_icd_dispatch& table) {
  next = table;
  if (on("starts_at_flush")) hook_flushes(table);
  if (on("writes_return_early")) table.clEnqueueWriteBuffer = write_later;
  if (on("late_callbacks")) hook_callbacks(table);
}

}  // namespace faulty
