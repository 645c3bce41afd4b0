// A gate is a user event that holds commands back, so that a test of their order does not depend on chance.
// It is closed until the event is set to CL_COMPLETE.
//
// A command that ignores its wait list must get enough time to show that, even on a slow board. So the test
// first times the command by itself, and the gate stays closed for several times as long.
//
// Nothing but events may be released while a gate is closed, which rules out store() and verify().
#pragma once

#include <pthread.h>

#include "harness/enqueue/events.hpp"

namespace clmemtest {

// Times a command: the seconds from the call of `enqueue` until the queue is finished.
double seconds_to_run(const Case& c, Callback<void()> enqueue);

// Repeats `trial` eight times, each in its own scope, for a test that has only one gate. On a busy host the
// driver's threads may not run at all while a gate is closed, and then a command that ignores it seems to
// wait.
void in_several_trials(const Case& c, void (*trial)(const Case&));
// Repeats `trial` twice, for a case about a blocking call. If a busy host delays such a call, it seems to
// wait for the gate even if it does not.
void in_two_trials(const Case& c, Callback<void()> trial);

class Gate : NonCopyable {
 public:
  // Creates a closed gate. `seconds` is what seconds_to_run() measured for the command under test.
  //
  // A driver may block in any call while the gate is closed. To avoid a deadlock, a watchdog thread opens the
  // gate when a call has stalled for too long.
  Gate(const Case& c, double seconds);
  ~Gate();

  cl_event event() const { return event_; }

  // Call this just before the command under test. It shortens the time after which the watchdog opens the
  // gate to a few times the measured duration. If an earlier call has already made the watchdog open it, the
  // case can show nothing and is skipped.
  void arm(bool blocking_call = false);
  // Sets how long a call may stall before the watchdog opens the gate.
  void open_after_stall(double seconds);
  // Flushes the queue, and sleeps long enough for a command that ignores the gate to complete.
  void hold();
  // Calls hold(), checks that the command is not complete, opens the gate, and waits for the command. `name`
  // is for the message.
  void expect_waiting_then_open(cl_event& command, const char* name);
  // Call this after a blocking call that depends on the gate. It checks that the call did not return before
  // the watchdog had opened the gate.
  void expect_opened(const char* name);
  bool is_closed() const { return opened_ == 0; }
  void open();
  // Valid after open(): whether the watchdog opened the gate, and the stalled call then returned at once.
  // That shows that the call was waiting for the gate, and was not merely slow.
  bool freed_a_call() const { return freed_a_call_; }

 private:
  static void* run_watchdog(void* self);
  void join();

  const Case c_;
  const double seconds_;
  cl_event event_ = nullptr;
  pthread_t thread_ = {};
  bool has_watchdog_ = false;
  bool freed_a_call_ = false;
  bool has_generous_limit_ = true;
  std::atomic<u32> stall_limit_us_{0};
  std::atomic<u32> opened_{0};  // not a bool, since exchanging a byte needs libatomic on RISC-V
};

}  // namespace clmemtest
