// Takes a test through its rounds and cases, in as many workers as that needs.
#pragma once

#include "runner/process/dispatcher.hpp"
#include "runner/process/rounds.hpp"
#include "runner/report/judge.hpp"
#include "runner/report/kmsg.hpp"

namespace clmemtest {

class TestRunner : NonCopyable {
 public:
  TestRunner(const Options& options, Dispatcher& dispatcher, Tap& tap, Judge& judge, KernelLog& kernel_log);

  // The first start of the driver.
  Result start(Hear hear);
  // False if the test is going to skip, as far as a task to count or to look can tell.
  bool has_cases(const Row& row, Task::Kind kind);
  // Repeats the test for at least `seconds`. Its findings go to the judge.
  Result run(const Row& row, double seconds);

  // Whether the run goes on: there is no signal, and all can be written.
  bool going() const;
  // Why no more tests can run, or null.
  const char* device_lost() const { return lost_.empty() ? nullptr : lost_.c_str(); }

 private:
  Result perform(Task task, Hear hear);
  bool has_worker();
  void restart();
  void probe(const char* occasion);

  Result run_round(Task task);
  const char* cause_to_leave(const Result& result, bool advanced) const;
  void hear(const Task& task, const Message& message);
  void conclude_case(const Task& task, const CaseReport& report);
  CaseReport report_of_loss(const Result& result) const;
  void blame_lost_worker(const Task& task, const Result& result);

  // In shrink.cpp.
  bool replay(const Task& task, const CaseReport& failure);
  void shorten(Task task, const CaseReport& failure);

  const Options& options_;
  Dispatcher& dispatcher_;
  Tap& tap_;
  Judge& judge_;
  KernelLog& kernel_log_;
  DeviceFound device_;
  Phrase lost_;
  u32 timeouts_in_a_row_ = 0;
  // A failure that has_cases() has met. It waits for its test's turn.
  struct {
    const Row* row = nullptr;
    CaseReport report = {};
    Line text;
  } early_;
  const Row* first_in_worker_ = nullptr;

  // Of the test in hand.
  RoundCount rounds_;
  u32 measures_ = 0;
  u32 second_tries_ = 0;
  u32 crashes_ = 0;       // in this round
  u32 hangs_ = 0;         // in this round
  u32 cases_passed_ = 0;  // in this round
  bool wants_probe_ = false;
  bool shrinking_ = false;
  bool timed_out_ = false;
  Restart harm_ = Restart::none;  // done to the current worker
};

}  // namespace clmemtest
