// Public bugs in queues and events.
#include <algorithm>
#include <cstring>
#include <set>

#include "bugs.hpp"

namespace faulty::bugs {
namespace {

// A command's place in its queue, and the user events that hold it back.
struct Place {
  cl_command_queue queue = nullptr;
  size_t number = 0;
  std::set<cl_event> gates;
};
struct Line {
  Place last;
  size_t flushed = 0;
};
auto& places = *new std::map<cl_event, Place>;
auto& lines = *new std::map<cl_command_queue, Line>;

bool is_dispatched(const Place& place) {
  return place.gates.empty() && place.number <= lines[place.queue].flushed;
}

cl_int enqueue_with_fewer_waits(Enqueue& command) {
  Place place;
  {
    const Guard guard(lock);
    Place& last = lines[command.queue].last;
    std::vector<cl_event> kept;
    for (cl_event event : command.waits) {
      cl_command_queue queue = queue_of(event);
      if (queue == nullptr && is_unfinished(event)) last.gates.insert(event);
      if (queue != nullptr && places.count(event) != 0 && is_unfinished(event)) {
        if (queue != command.queue && is_dispatched(places[event])) continue;
        last.gates.insert(places[event].gates.begin(), places[event].gates.end());
      }
      kept.push_back(event);
    }
    command.waits = kept;
    last.queue = command.queue;
    ++last.number;
    place = last;
  }
  const cl_int error = command.make();
  const Guard guard(lock);
  if (error == CL_SUCCESS && command.event != nullptr) places[*command.event] = place;
  return error;
}

// A command does not wait for an event of another queue that has already sent that work to the device. A
// flush sends all that no user event holds back, and so does setting such an event.
// https://github.com/uxlfoundation/oneapi-construction-kit/commit/192e2316a115581fc889153e4decae097d6f8cde
void flushed_event_of_other_queue_ignored(cl_icd_dispatch& table) {
  on_enqueue = enqueue_with_fewer_waits;
  after_last_release = [](void* object, const Handle&) {
    const Guard guard(lock);
    places.erase(static_cast<cl_event>(object));
  };
  table.clFlush = [](cl_command_queue queue) {
    {
      const Guard guard(lock);
      lines[queue].flushed = lines[queue].last.number;
    }
    return next.clFlush(queue);
  };
  table.clSetUserEventStatus = [](cl_event event, cl_int status) {
    {
      const Guard guard(lock);
      for (auto& [other, place] : places) place.gates.erase(event);
      for (auto& [queue, line] : lines) {
        if (line.last.gates.erase(event) != 0) line.flushed = line.last.number;
      }
    }
    return next.clSetUserEventStatus(event, status);
  };
}

// A command's event is never freed if it was in a wait list before it was complete.
// https://github.com/uxlfoundation/oneapi-construction-kit/commit/c96f22911003fd5b589195c0bb69c6b307c493c9
void awaited_events_leak() {
  on_enqueue = [](Enqueue& command) {
    for (cl_event event : command.waits) {
      if (queue_of(event) != nullptr && is_unfinished(event)) real.clRetainEvent(event);
    }
    return command.make();
  };
}

void touch_queue_of(cl_event event) {
  cl_command_queue queue = queue_of(event);
  const Guard guard(lock);
  if (queue != nullptr && handles().count(queue) == 0) segfault();
}

// An event does not keep its queue alive. After the queue's release, a wait for the event or a query of its
// status crashes.
// https://github.com/uxlfoundation/oneapi-construction-kit/commit/fa156e10bd1416708ed37ad86f6958f2643a9dbe
void event_of_released_queue_crashes(cl_icd_dispatch& table) {
  table.clWaitForEvents = [](cl_uint count, const cl_event* events) {
    std::for_each(events, events + count, touch_queue_of);
    return next.clWaitForEvents(count, events);
  };
  table.clGetEventInfo = [](cl_event event, cl_event_info what, auto... rest) {
    if (what == CL_EVENT_COMMAND_EXECUTION_STATUS) touch_queue_of(event);
    return next.clGetEventInfo(event, what, rest...);
  };
}

// The user event that a queue's commands wait for until its next flush.
auto& unflushed = *new std::map<cl_command_queue, cl_event>;

void flush(cl_command_queue queue) {
  const auto gate = [&] {
    const Guard guard(lock);
    return unflushed.extract(queue);
  }();
  if (gate.empty()) return;
  real.clSetUserEventStatus(gate.mapped(), CL_COMPLETE);
  real.clReleaseEvent(gate.mapped());
}

// While a thread blocks on a queue, other threads' commands are not held back in front of it.
auto& blocked = *new std::multiset<cl_command_queue>;

cl_int flush_and_block(cl_command_queue queue, const std::function<cl_int()>& call) {
  std::unique_lock guard(lock);
  const auto entry = blocked.insert(queue);
  guard.unlock();
  flush(queue);
  const cl_int error = call();
  guard.lock();
  blocked.erase(entry);
  return error;
}

// All but those that were released.
void flush_live_queues() {
  std::vector<cl_command_queue> live;
  {
    const Guard guard(lock);
    for (const auto& [queue, gate] : unflushed) {
      if (handles().count(queue) != 0) live.push_back(queue);
    }
  }
  std::for_each(live.begin(), live.end(), flush);
}

cl_int enqueue_until_flush(Enqueue& command) {
  const auto is_foreign = [&](cl_event event) {
    return queue_of(event) != nullptr && queue_of(event) != command.queue;
  };
  if (std::any_of(command.waits.begin(), command.waits.end(), is_foreign)) flush_live_queues();
  // The driver with this bug has neither SVM nor USM.
  if (command.blocking || command.call.rfind("SVM", 0) == 0 || command.call == "USM")
    return flush_and_block(command.queue, command.make);
  cl_event gate = nullptr;
  if (const Guard guard(lock); blocked.count(command.queue) == 0) {
    cl_event& shared = unflushed[command.queue];
    if (shared == nullptr) shared = real.clCreateUserEvent(context_of(command.queue), nullptr);
    real.clRetainEvent(gate = shared);
  }
  if (gate == nullptr) return command.make();
  command.waits.push_back(gate);
  const cl_int error = command.make();
  real.clReleaseEvent(gate);
  return error;
}

cl_int(CL_API_CALL* next_blocking_free)(cl_context, void*);

cl_int CL_API_CALL flush_and_free(cl_context context, void* pointer) {
  flush_live_queues();
  return next_blocking_free(context, pointer);
}

// Commands start at a flush, and the release of a queue is none. What is left in it runs only if the host
// waits for one of its events.
// https://github.com/microsoft/OpenCLOn12/commit/a0887ededf3a6f9522109ec2c7ef0ea4426a2571
void queue_release_does_not_flush(cl_icd_dispatch& table) {
  on_enqueue = enqueue_until_flush;
  table.clFlush = [](cl_command_queue queue) {
    flush(queue);
    return next.clFlush(queue);
  };
  table.clFinish = [](cl_command_queue queue) {
    return flush_and_block(queue, [&] { return next.clFinish(queue); });
  };
  table.clWaitForEvents = [](cl_uint count, const cl_event* events) {
    for (cl_uint i = 0; i < count; ++i) {
      if (is_unfinished(events[i])) flush(queue_of(events[i]));
    }
    return next.clWaitForEvents(count, events);
  };
  // PoCL waits for a buffer's commands when an image on it is released.
  table.clReleaseMemObject = [](cl_mem mem) {
    if (mem_info<cl_mem_object_type>(mem, CL_MEM_TYPE) == CL_MEM_OBJECT_IMAGE1D_BUFFER) flush_live_queues();
    return next.clReleaseMemObject(mem);
  };
  // A new queue may get the address of one whose commands were all refused.
  table.clCreateCommandQueue = [](auto... args) {
    cl_command_queue queue = next.clCreateCommandQueue(args...);
    flush(queue);
    return queue;
  };
  table.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id platform, const char* name) {
    void* found = next.clGetExtensionFunctionAddressForPlatform(platform, name);
    if (found == nullptr || strcmp(name, "clMemBlockingFreeINTEL") != 0) return found;
    next_blocking_free = reinterpret_cast<decltype(next_blocking_free)>(found);
    return reinterpret_cast<void*>(flush_and_free);
  };
}

}  // namespace

void plant_in_queues(const std::string& name, cl_icd_dispatch& table) {
  if (name == "flushed_event_of_other_queue_ignored") flushed_event_of_other_queue_ignored(table);
  if (name == "awaited_events_leak") awaited_events_leak();
  if (name == "event_of_released_queue_crashes") event_of_released_queue_crashes(table);
  if (name == "queue_release_does_not_flush") queue_release_does_not_flush(table);
}

}  // namespace faulty::bugs
