// Everything that a test holds of the driver's. A Scope gives it back.
#pragma once

#include "harness/objects/kind.hpp"

namespace clmemtest {

// An event, a kernel or a command buffer.
struct Owned {
  void* handle = nullptr;
  cl_int (*release)(void*) = nullptr;
  u64 time = 0;
};

struct WatchedEvent {
  cl_event event = nullptr;
  CallId id = CallId::none;
  Text<160> call;
};

struct Resources {
  static constexpr size_t most_objects = 400;

  List<Object, most_objects> objects;
  List<Queue, 2 * most_devices + 8> queues;
  List<Owned, 1024> owned;
  // While memory may run out, the events of the commands whose end nobody has looked at.
  List<WatchedEvent, 64> watched;
  u64 clock = 0;
  // What creation returns once the case has stopped.
  Object no_object;
  Queue no_queue;
};

// Enters a new object with a content of its own.
Mem add_object(const Case& c, const Kind& kind, u64 size, cl_mem_flags flags);
// The same for a view of part of `parent`.
Mem add_view(const Case& c, const Kind& kind, const Mem& parent, cl_mem_flags flags);

void own(const Case& c, void* handle, cl_int (*release)(void*));
void own(const Case& c, cl_event event);

}  // namespace clmemtest
