// Making a command wait for another without having that one's event in its wait list.
#pragma once

#include <pthread.h>

#include "harness/enqueue/events.hpp"

namespace clmemtest {

// A user event that the host sets once a command is complete, while the test's own thread goes on.
class Relay {
 public:
  enum Setter : u8 { callback, thread };

  // Returns the user event. The queue of `earlier` must be flushed, and the event kept until wait() has
  // returned.
  cl_event start(const Case& c, cl_event earlier, Setter setter);
  // Returns once the user event is set. Only events may be released before that.
  void wait();

 private:
  void set_user_event();

  cl_event earlier_ = nullptr;
  cl_event user_event_ = nullptr;
  pthread_t thread_ = {};
  bool has_thread_ = false;
  std::atomic<u32> is_set_{0};
};

// Signals a new semaphore on the queue of `signaller` after `earlier`, and waits for it on that of `waiter`.
// Returns the event of the wait.
cl_event pass_through_semaphore(const Case& signaller, const Case& waiter, cl_event earlier);

}  // namespace clmemtest
