// A user event that holds commands back, so that their order is not left to chance.
//
// No time here is fixed, since a slow board must not pass by being slow. The command is rehearsed, and the
// gate stays shut for several times as long as that took. Nothing but events may be released while it is
// shut, which rules out store() and verify().
#pragma once

#include <pthread.h>

#include "harness/enqueue/events.hpp"

namespace clmemtest {

// The seconds from the start of `enqueue` until the queue is finished.
double seconds_to_run(const Case& c, Callback<void()> enqueue);

// For a test whose verdict rests on one gate. While that is shut, a busy host may give the driver's threads
// no turn, and a command that ignores the gate then seems to wait.
void in_several_trials(const Case& c, void (*trial)(const Case&));
// For each case about a blocking call: if a busy host holds that up, it seems to wait for the gate.
void in_two_trials(const Case& c, Callback<void()> trial);

class Gate : NonCopyable {
 public:
  // `seconds` is what the command under test took when it was rehearsed.
  Gate(const Case& c, double seconds);
  ~Gate();

  cl_event event() const { return event_; }

  // The command under test comes next. A driver may block in that call, so from here on a thread opens the
  // gate once a call has taken far longer than the rehearsal. If it had to for an earlier call, nothing can
  // be shown, and the case is skipped.
  void arm(bool blocking_call = false);
  // The thread opens the gate once any call has taken so long.
  void open_after_stall(double seconds);
  // Gives a command that ignores the gate the time to get done.
  void hold();
  // Holds, checks that the command is still waiting, opens the gate, and waits for the command.
  void expect_waiting_then_open(cl_event& command, const char* name);
  // After a blocking call.
  void expect_opened(const char* name);
  bool is_closed() const { return opening_ == 0; }
  void open();
  // After open(): whether the thread was first, and the call in hand then returned at once. One that is only
  // slow hardly does.
  bool freed_a_call() const { return freed_a_call_; }

 private:
  static void* watch(void* self);
  void join();

  const Case c_;
  const double seconds_;
  cl_event event_ = nullptr;
  pthread_t thread_ = {};
  bool watched_ = false;
  bool freed_a_call_ = false;
  std::atomic<u32> patience_us_{0};
  std::atomic<u32> opening_{0};  // exchanging a byte would need libatomic on RISC-V
};

}  // namespace clmemtest
