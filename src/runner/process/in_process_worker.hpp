// The worker of --no-fork, which is the supervisor's own process. Nothing watches it.
#pragma once

#include "runner/worker/executor.hpp"
#include "runner/worker/worker.hpp"

namespace clmemtest {

class InProcessWorker final : NonCopyable, public Worker {
 public:
  // From here on, what the driver prints goes to stderr.
  explicit InProcessWorker(const WorkerSetup& setup);

  // The descriptor that still leads to the program's stdout.
  int real_stdout() const { return real_stdout_; }

  TaskResult perform(const Task& task, OnMessage on_message, Callback<bool()> /*keep_waiting*/) override {
    return executor_.perform(task, on_message);
  }
  bool is_running() const override { return true; }
  void stop() override {}
  const SharedState& shared() const override { return shared_; }
  bool has_piled_up_memory() const override { return false; }
  HostLimits host_limits() override;
  void end_driver_output(OnMessage /*on_message*/) override {}

 private:
  const WorkerSetup& setup_;
  int real_stdout_;
  SharedState shared_ = {};
  Executor executor_;
};

}  // namespace clmemtest
