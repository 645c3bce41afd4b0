// Everything that a test holds, and the scopes that give it back in a legal order.
#pragma once

#include <pthread.h>

#include "cl/extensions.hpp"
#include "harness/memory.hpp"

namespace clmemtest {

class Test;

// A user event that holds commands back. A thread sets it, so that a call which blocks on it still returns.
struct Gate {
  cl_event event = nullptr;
  double deadline = 0;
  pthread_t thread = {};
  bool joined = true;
  std::atomic<bool> requested{false};
  std::atomic<bool> opening{false};
};

struct Handle {
  enum Kind : u8 { event, kernel, command_buffer };
  Kind kind = event;
  void* handle = nullptr;
  u64 time = 0;  // on the ledger's clock
};

struct WatchedEvent {
  cl_event event = nullptr;
  Text<120> call;
};

struct Ledger {
  List<Object, 400> objects;
  List<Queue, 2 * most_devices + 8> queues;
  List<Handle, 1024> handles;
  Gate gates[2];
  size_t gate_count = 0;
  // During an attempt, the events of the commands whose end nobody has looked at.
  List<WatchedEvent, 64> watched;
  u64 clock = 0;
  Object nothing;  // what creation returns once the test has stopped
};

// Enters a new object, which by default has a content of its own. Returns `nothing` once the test has
// stopped.
Mem add_object(Test& t, Object::Kind kind, u64 size, cl_mem_flags flags);
// Enters a view of part of `parent`.
Mem add_view(Test& t, Object::Kind kind, const Mem& parent, cl_mem_flags flags);
void own(Test& t, Handle::Kind kind, void* handle);
void release_handle(Test& t, void* handle);

// Has the driver report when it destroys the object. The scope waits for that.
void watch(Test& t, const Mem& mem);
// The same, and it is a failure if the report never comes.
void expect_destroyed(Test& t, const Mem& mem);
// Waits until `count` is at least `wanted`. False if that takes longer than `patience` seconds.
bool await_callbacks(Test& t, const std::atomic<u32>& count, u32 wanted, double patience = 3);
// Gives up the handle before the scope ends. The object's content stays known.
void release(Test& t, const Mem& mem);

// What is made while a scope exists ends with it. Commands that were enqueued in it are finished first.
class Scope : Unique {
 public:
  explicit Scope(Test& t);
  ~Scope();

 private:
  void quiesce();
  void release_all();
  void await_destruction();

  Test& t_;
  Queue* queue_;
  u64 time_;
  u64 arena_mark_;
  size_t objects_;
  size_t queues_;
  size_t gates_;
};

}  // namespace clmemtest
