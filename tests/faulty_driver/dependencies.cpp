// Faults in the less common ways to order commands, and in tables that end.
//   semaphores               correct: cl_khr_semaphore, which PoCL lacks
//   semaphore:wait_ignored   a wait for one returns at once
//   callback:loses_commands  a write that is enqueued from a callback does nothing
//   callback:never           no event's callback comes
//   maps:must_block          the unmap of a map that did not block is refused
//   freed_early:event, :kernel, :queue, :context   releasing one that is still needed crashes
//   table:commands           the reads behind the 1024th since a clFinish are lost
//   table:queues             so are those of a queue that has 32 others beside it
//   table:objects            a buffer that has 1024 others beside it is one of those
#include <set>

#include "command.hpp"

namespace faulty {
namespace {

cl_icd_dispatch next;
thread_local bool in_callback = false;

// A semaphore holds the event of its signal.
ext::Semaphore create_semaphore(cl_context /*context*/, const cl_ulong* /*properties*/, cl_int* error) {
  *error = CL_SUCCESS;
  return reinterpret_cast<ext::Semaphore>(new cl_event());
}

cl_event& signal_of(ext::Semaphore semaphore) { return *reinterpret_cast<cl_event*>(semaphore); }

cl_int release_semaphore(ext::Semaphore semaphore) {
  real.clReleaseEvent(signal_of(semaphore));
  delete &signal_of(semaphore);
  return CL_SUCCESS;
}

cl_int signal_semaphore(cl_command_queue queue, cl_uint /*one*/, const ext::Semaphore* semaphore,
                        const cl_ulong* /*payload*/, cl_uint count, const cl_event* waits, cl_event* event) {
  const cl_int error = next.clEnqueueMarkerWithWaitList(queue, count, waits, &signal_of(*semaphore));
  if (event != nullptr) real.clRetainEvent(*event = signal_of(*semaphore));
  return error;
}

cl_int wait_for_semaphore(cl_command_queue queue, cl_uint /*one*/, const ext::Semaphore* semaphore,
                          const cl_ulong* /*payload*/, cl_uint count, const cl_event* waits,
                          cl_event* event) {
  std::vector<cl_event> all(waits, waits + count);
  if (!on("semaphore:wait_ignored")) all.push_back(signal_of(*semaphore));
  return next.clEnqueueMarkerWithWaitList(queue, all.size(), all.empty() ? nullptr : all.data(), event);
}

void hook_callbacks(cl_icd_dispatch& table) {
  table.clSetEventCallback = [](cl_event event, cl_int status,
                                void(CL_CALLBACK * callback)(cl_event, cl_int, void*), void* data) {
    using Given = std::pair<decltype(callback), void*>;
    const auto pass_on = [](cl_event reached, cl_int reached_status, void* kept) {
      const std::unique_ptr<Given> given(static_cast<Given*>(kept));
      in_callback = true;
      if (!on("callback:never")) given->first(reached, reached_status, given->second);
      in_callback = false;
    };
    return next.clSetEventCallback(event, status, pass_on, new Given(callback, data));
  };
}

bool is_pending(cl_event event) {
  cl_int status = CL_COMPLETE;
  real.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  return status > CL_COMPLETE;
}

// The queues with launches since their last clFinish, and the kernels of those.
std::map<cl_command_queue, std::set<cl_kernel>> launched;

void crash_if_needed(const char* what,
                     const std::function<bool(cl_command_queue, const std::set<cl_kernel>&)>& needs_it) {
  const Guard guard(lock);
  for (const auto& [queue, kernels] : launched) {
    if (mistake_of("freed_early") == what && needs_it(queue, kernels)) misbehave("crash");
  }
}

void hook_releases(cl_icd_dispatch& table) {
  table.clEnqueueNDRangeKernel = [](cl_command_queue queue, cl_kernel kernel, auto... rest) {
    const Guard guard(lock);
    launched[queue].insert(kernel);
    return next.clEnqueueNDRangeKernel(queue, kernel, rest...);
  };
  table.clEnqueueReadBuffer = [](cl_command_queue queue, auto... rest) {
    std::unique_lock guard(lock);
    launched[queue];
    guard.unlock();
    return next.clEnqueueReadBuffer(queue, rest...);
  };
  table.clFinish = [](cl_command_queue queue) {
    const cl_int error = next.clFinish(queue);
    const Guard guard(lock);
    launched.erase(queue);
    return error;
  };
  table.clReleaseEvent = [](cl_event event) {
    if (on("freed_early:event") && is_pending(event)) misbehave("crash");
    return next.clReleaseEvent(event);
  };
  table.clReleaseKernel = [](cl_kernel kernel) {
    crash_if_needed("kernel",
                    [&](cl_command_queue, const auto& kernels) { return kernels.count(kernel) != 0; });
    return next.clReleaseKernel(kernel);
  };
  table.clReleaseCommandQueue = [](cl_command_queue queue) {
    crash_if_needed("queue", [&](cl_command_queue busy, const auto&) { return busy == queue; });
    return next.clReleaseCommandQueue(queue);
  };
  table.clReleaseContext = [](cl_context context) {
    crash_if_needed("context", [&](cl_command_queue busy, const auto&) {
      return queue_info<cl_context>(busy, CL_QUEUE_CONTEXT) == context;
    });
    return next.clReleaseContext(context);
  };
}

size_t commands_since_finish = 0;
std::set<cl_command_queue> queues_past_the_table;

void hook_tables(cl_icd_dispatch& table) {
  static size_t live_queues = 0;
  static std::set<cl_mem> live_buffers;
  table.clFinish = [](cl_command_queue queue) {
    commands_since_finish = 0;
    return next.clFinish(queue);
  };
  table.clCreateCommandQueue = [](auto... arguments) {
    cl_command_queue queue = next.clCreateCommandQueue(arguments...);
    if (++live_queues > 32) queues_past_the_table.insert(queue);
    return queue;
  };
  table.clReleaseCommandQueue = [](cl_command_queue queue) {
    --live_queues;
    queues_past_the_table.erase(queue);
    return next.clReleaseCommandQueue(queue);
  };
  if (!on("table:objects")) return;
  table.clCreateBuffer = [](cl_context context, cl_mem_flags flags, size_t size, void* pointer,
                            cl_int* error) {
    const cl_buffer_region region{0, size};
    cl_mem mem =
        live_buffers.size() < 1024
            ? next.clCreateBuffer(context, flags, size, pointer, error)
            : next.clCreateSubBuffer(*live_buffers.begin(), 0, CL_BUFFER_CREATE_TYPE_REGION, &region, error);
    if (live_buffers.size() < 1024) live_buffers.insert(mem);
    return mem;
  };
}

}  // namespace

void note_in_dependencies(Command& c) {
  static const bool has_fault =
      on("callback:loses_commands") || on("maps:must_block") || !mistake_of("table").empty();
  if (!has_fault) return;
  static bool map_is_pending = false;
  const Guard guard(lock);
  if (c.call == "unmap" && map_is_pending && on("maps:must_block"))
    c.make = [](Command&) { return CL_INVALID_VALUE; };
  if (c.call == "map" || c.call == "unmap") map_is_pending = c.call == "map" && c.blocking == CL_FALSE;
  const bool past_the_table = on("table:commands")
                                  ? ++commands_since_finish > 1024
                                  : on("table:queues") && queues_past_the_table.count(c.queue) != 0;
  if ((c.call == "write" && in_callback) || (c.call == "read" && past_the_table)) c.make = skip;
}

void* semaphore_call(const std::string& name) {
  if (name == "clCreateSemaphoreWithPropertiesKHR") return reinterpret_cast<void*>(create_semaphore);
  if (name == "clEnqueueSignalSemaphoresKHR") return reinterpret_cast<void*>(signal_semaphore);
  if (name == "clEnqueueWaitSemaphoresKHR") return reinterpret_cast<void*>(wait_for_semaphore);
  return name == "clReleaseSemaphoreKHR" ? reinterpret_cast<void*>(release_semaphore) : nullptr;
}

void hook_dependencies(cl_icd_dispatch& table) {
  next = table;
  if (on("semaphores")) offer("cl_khr_semaphore");
  if (on("callback:loses_commands") || on("callback:never")) hook_callbacks(table);
  if (!mistake_of("freed_early").empty()) hook_releases(table);
  if (!mistake_of("table").empty()) hook_tables(table);
}

}  // namespace faulty
