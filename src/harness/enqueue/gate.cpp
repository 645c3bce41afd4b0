#include "harness/enqueue/gate.hpp"

#include "base/system.hpp"
#include "harness/objects/scope.hpp"

namespace clmemtest {
namespace {

constexpr u32 watchdog_thread_number = 99;

u32 microseconds(double seconds) {
  return static_cast<u32>(min(static_cast<u64>(seconds * 1e6), 1000000000));
}

void in_trials(const Case& c, int count, Callback<void()> trial) {
  for (int i = 0; i < count && c.ok(); ++i) {
    const Scope scope(c);
    trial();
  }
}

}  // namespace

double seconds_to_run(const Case& c, Callback<void()> enqueue) {
  finish(c);
  const double start = now();
  enqueue();
  flush(c);
  finish(c);
  return now() - start;
}

void in_several_trials(const Case& c, void (*trial)(const Case&)) {
  in_trials(c, 8, [&] { trial(c); });
}

void in_two_trials(const Case& c, Callback<void()> trial) { in_trials(c, 2, trial); }

Gate::Gate(const Case& c, double seconds) : c_(c), seconds_(seconds) {
  event_ = user_event(c);
  if (event_ == nullptr) return;
  trace("gate %s", name_of_handle(event_).text().c_str());
  // The limit is generous, so that a call that is only slow does not skip the case. Once a call of this test
  // has blocked, its other cases will too, and are not made to wait as long.
  const double margin = c.resources.call_blocked_on_gate ? 0.05 : 2;
  stall_limit_us_ = microseconds(margin + 20 * seconds);
  has_watchdog_ = pthread_create(&thread_, nullptr, run_watchdog, this) == 0;
  if (!has_watchdog_) c.skip("the host has no thread to give");
}

// The watchdog counts only the time that is spent within one driver call. A busy host that delays the test
// between calls does not make it open the gate.
void* Gate::run_watchdog(void* self) {
  Gate& gate = *static_cast<Gate*>(self);
  const CallLog& log = gate.c_.test.session.worker_status.calls;
  u32 count = 0;
  for (double since = now(); gate.is_closed(); sleep_for(200e-6)) {
    // The call of another gate's watchdog does not show that the stalled one has returned.
    if (log.count != count || (log.newest().returned && log.newest().thread != watchdog_thread_number)) {
      count = log.count;
      since = now();
    } else if (microseconds(now() - since) > gate.stall_limit_us_ && gate.opened_.exchange(1) == 0) {
      const TimingDependent timing_dependent;
      enter_thread(watchdog_thread_number);
      const CallLog::Entry& call = log.newest();
      since = now();
      api.clSetUserEventStatus(gate.event_, CL_COMPLETE);
      for (; microseconds(now() - since) < gate.stall_limit_us_ / 4; sleep_for(200e-6)) {
        gate.freed_a_call_ = call.returned || log.count != count + 1;
        if (gate.freed_a_call_) break;
      }
    }
  }
  return nullptr;
}

void Gate::open_after_stall(double seconds) {
  stall_limit_us_ = microseconds(seconds);
  has_generous_limit_ = false;
}

void Gate::arm(bool blocking_call) {
  open_after_stall(blocking_call ? 0.002 + 4 * seconds_ : 0.025 + 10 * seconds_);
  if (is_closed() || !c_.ok()) return;
  c_.resources.call_blocked_on_gate = true;
  c_.skip("the driver blocks until a user event is set, before the command under test can be enqueued");
}

void Gate::hold() {
  flush(c_);
  trace("pause");
  const double end = now() + 0.001 + 3 * seconds_;
  while (c_.ok() && is_closed()) {
    const double left = end - now();
    if (left <= 0) break;
    sleep_for(left < 0.1 ? left : 0.1);
    c_.test.session.worker_status.heartbeat();
  }
}

void Gate::expect_waiting_then_open(cl_event& command, const char* name) {
  hold();
  const bool over = is_complete(c_, command);
  if (c_.ok()) trace("pending %s", name_of_handle(command).text().c_str());
  c_.expect(!over || !is_closed(), Rule::commands_keep_order,
            "the %s was over before what it had to wait for", name);
  open();
  wait_for(c_, command);
}

void Gate::expect_opened(const char* name) {
  if (c_.ok()) trace("opened %s", name_of_handle(event_).text().c_str());
  c_.expect(!is_closed(), Rule::blocking_call_waits, "the %s was over before what it had to wait for", name);
  open();
}

void Gate::open() {
  if (event_ == nullptr) return;
  trace("open %s", name_of_handle(event_).text().c_str());
  if (opened_.exchange(1) == 0) {
    const TimingDependent watchdog_may_have_done_this;
    check(c_, api.clSetUserEventStatus(event_, CL_COMPLETE));
  } else {
    join();
    if (has_generous_limit_ && freed_a_call_) c_.resources.call_blocked_on_gate = true;
  }
  event_ = nullptr;
}

void Gate::join() {
  if (has_watchdog_) pthread_join(thread_, nullptr);
  has_watchdog_ = false;
}

// The watchdog is joined here and not in open(). Waiting for it there would give the released commands time
// to complete, which could hide a fault in what the test does next.
Gate::~Gate() {
  open();
  join();
}

}  // namespace clmemtest
