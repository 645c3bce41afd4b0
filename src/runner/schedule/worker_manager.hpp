// Keeps a usable worker at hand: starts a fresh one where a failure may have damaged the driver's state, and
// notices when the device is gone.
#pragma once

#include "runner/report/judge.hpp"
#include "runner/schedule/surroundings.hpp"
#include "runner/worker/worker.hpp"

namespace clmemtest {

class WorkerManager : NonCopyable {
 public:
  WorkerManager(const Options& options, Worker& worker, Clock& clock, RunMonitor& monitor, Judge& judge,
                LineSink& lines);

  // The first start of the driver, which reports the header.
  TaskResult start(OnMessage on_message);
  // The rate of speed_probe, or 0 with the cause in `why`. The tests make the same calls, and will report a
  // fault.
  double time_device(Line& why);
  const DeviceFound& device() const { return device_; }

  // Makes sure that a worker is ready for a task. False if the run is stopping or the device is lost.
  // `traced` says whether the start of a fresh worker goes into the trace.
  bool get_ready(bool traced = true);
  TaskResult perform(const Task& task, OnMessage on_message);
  // The calls of the case that has ended last.
  Span<const Traits> calls_of_case() const { return {case_calls_.begin(), case_calls_.size()}; }
  // For all tasks of the current test.
  void set_avoided(const Avoided& avoided) { avoided_ = avoided; }
  bool may_go_on() { return monitor_.may_go_on(); }
  // Why no more tests can run, or null.
  const char* device_lost() const { return device_lost_.empty() ? nullptr : device_lost_.c_str(); }

  void begin_test();
  void end_test(bool has_run);
  // A case has ended in the current worker, which may be the worse for it.
  void note_case(const CaseReport& report, CaseCalls calls = {});
  // The device is probed before the test goes on.
  void note_timeout() { test_has_timed_out_ = needs_probe_ = true; }

  // Whether the next task can do without a fresh worker.
  bool has_usable_worker() const {
    return worker_.is_running() && damage_.restart != Restart::before_next_case;
  }
  // Whether a failure in the current worker may have damaged the driver's state.
  bool is_damaged() const { return damage_.restart != Restart::none; }
  // The rule of that failure if it was an illegal call, and no legal one has done damage too; else none.
  Rule illegal_call_that_did_damage() const { return damage_.illegal_call; }
  // The calls of the latest failure that may have done damage.
  CaseCalls calls_that_did_damage() const { return damage_.calls; }
  // The first test that ran in the current worker.
  const Row* first_test_in_worker() const { return first_test_; }

  Worker& worker() { return worker_; }
  const SharedState& shared() const { return worker_.shared(); }

 private:
  struct Damage {
    Restart restart = Restart::none;
    Rule illegal_call = Rule::none;
    CaseCalls calls = {};
  };

  void collect_traits(const Message& message);
  void restart(bool traced);
  void probe(const char* occasion);
  void print_driver_output(const Message& message);

  const Options& options_;
  Worker& worker_;
  Clock& clock_;
  RunMonitor& monitor_;
  Judge& judge_;
  LineSink& lines_;

  DeviceFound device_;
  Avoided avoided_;
  List<Traits, CaseTraits::most_calls> case_calls_;
  bool case_calls_are_complete_ = false;
  Phrase device_lost_;
  u32 tests_timed_out_in_a_row_ = 0;
  bool test_has_timed_out_ = false;
  bool needs_probe_ = false;

  // Of the current worker.
  Damage damage_;
  const Row* first_test_ = nullptr;
};

}  // namespace clmemtest
