// Real work that keeps a device busy. Unlike a gate, it lets a driver hand later commands to the hardware,
// and it lets the host release objects. How long the work lasts decides which faults a case can find, but
// never whether a correct driver passes.
#pragma once

#include "suites/common/suite.hpp"

namespace clmemtest {

// A buffer for enqueue_slow_work() to write to.
Mem blank_load_buffer(const Case& c);
// One command, whose time is in proportion to the size of `range`, a part of a load buffer.
void enqueue_slow_work(const Case& c, const Mem& range, const EnqueueOptions& options);

// Calls clFinish behind a new marker. Some drivers' clFinish returns early if all commands were already
// flushed; flight_waits tests that, and it must not fail other tests.
void finish_behind_marker(const Case& c);

class BackgroundLoad : NonCopyable {
 public:
  // Times one command of slow work on the case's queue, and leaves the queue finished.
  explicit BackgroundLoad(const Case& c);

  // Sets how long the work of behind() is to last. With 0 the device stays idle.
  void set_duration(double seconds) { duration_ = seconds; }
  // Enqueues and flushes the work, and then calls `enqueue`.
  void behind(Callback<void()> enqueue);
  // How long the latest `enqueue` took.
  double enqueue_seconds() const { return enqueue_seconds_; }

 private:
  const Case c_;
  Mem range_;
  double command_seconds_ = 0;
  double duration_ = 0;
  double enqueue_seconds_ = 0;
};

// Runs `body` on a busy device and then on an idle one, each time in a scope of its own. If the work was not
// several times as long as the calls behind it, `body` runs once more with longer work.
void on_busy_and_idle_device(const Case& c, Callback<void(BackgroundLoad&)> body);

}  // namespace clmemtest
