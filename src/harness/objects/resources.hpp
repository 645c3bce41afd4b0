// The list of all objects, queues and other handles that a test holds. A Scope releases them.
#pragma once

#include "harness/objects/kind.hpp"

namespace clmemtest {

// A handle that has no expected contents: an event, a kernel, a sampler or a command buffer.
struct Owned {
  void* handle = nullptr;
  cl_int (*release)(void*) = nullptr;
  u64 time = 0;  // the value of Resources::clock when it was created
};

// The event of a command that may run out of memory, with the call that enqueued it; see watch_event().
struct WatchedEvent {
  cl_event event = nullptr;
  CallId id = CallId::none;
  Text<160> call;
};

struct Resources {
  static constexpr size_t most_objects = 400;

  List<Object, most_objects> objects;
  List<Queue, 2 * most_devices + 8> queues;
  List<Owned, 4400> owned;
  // The watched events whose status has not been checked yet.
  List<WatchedEvent, 64> watched;
  u64 clock = 0;  // counts commands and handles, so that a Scope can tell which came after its start
  bool call_blocked_on_gate = false;  // see the constructor of Gate
  // Placeholders, which the functions that create something return after the case has failed or been skipped.
  Object placeholder_object;
  Queue placeholder_queue;
};

// Adds an object to the list, with expected contents of its own. The caller then makes the driver call.
Mem add_object(const Case& c, const Kind& kind, u64 size, cl_mem_flags flags);
// Like add_object(), for a view that shares the expected contents of the range `parent`.
Mem add_view(const Case& c, const Kind& kind, const Mem& parent, cl_mem_flags flags);

// Makes the current scope release the handle when it ends.
void own(const Case& c, void* handle, cl_int (*release)(void*));
void own(const Case& c, cl_event event);

}  // namespace clmemtest
