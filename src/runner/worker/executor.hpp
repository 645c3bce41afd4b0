// Performs tasks with the driver loaded. It lives in the worker process, or with --no-fork in the only one.
#pragma once

#include "runner/selection/expectations.hpp"
#include "runner/worker/startup.hpp"
#include "runner/worker/task.hpp"

namespace clmemtest {

// What every worker of a run is given.
struct WorkerSetup {
  const Options& options;
  const Expectations& expectations;
  Span<const u8> kernel_binary = {};
  int trace_fd = -1;
};

class Executor final : NonCopyable, Reporter, CaseWatcher, HeaderReporter {
 public:
  Executor(const WorkerSetup& setup, SharedState& shared);
  TaskResult perform(const Task& task, OnMessage send);

 private:
  void header(Key key, const char* text) override;
  void remark(Remark kind, const char* text) override;
  void measure(const Measure& measure) override;
  bool selects(const char* name) override;
  void concluded(const CaseReport& report, const char* reason) override;

  Outcome dispatch(Line& why);
  void describe_device();
  void attach_traits(Message& message) const;
  void set_exclusions() const;
  Outcome run(const Row& row, Line& why);
  void prepare_case(const Expectation& expectation);

  const WorkerSetup& setup_;
  SharedState& shared_;
  Settings settings_;
  Session session_;
  Startup startup_;
  DeviceFound device_;

  // The rest is about the current task.
  const Task* task_ = nullptr;
  const OnMessage* send_ = nullptr;
  enum class Phase : u8 { counting, running, stopped } phase_ = Phase::running;
  u32 cases_seen_ = 0;
  // Failed cases are counted apart if --expect lists them, so that they leave the explanations to new ones.
  u32 listed_failures_ = 0;
  u32 other_failures_ = 0;
  bool case_is_listed_ = false;
};

}  // namespace clmemtest
