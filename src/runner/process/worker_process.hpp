// A worker in a child process. Tasks go to it through one pipe, its messages come back through a second, and
// whatever the driver prints through a third.
#pragma once

#include <sys/types.h>

#include "runner/process/driver_output.hpp"
#include "runner/worker/executor.hpp"
#include "runner/worker/worker.hpp"

namespace clmemtest {

class WorkerProcess final : NonCopyable, public Worker {
 public:
  explicit WorkerProcess(const WorkerSetup& setup) : setup_(setup) {}

  TaskResult perform(const Task& task, OnMessage on_message, Callback<bool()> keep_waiting) override;
  bool is_running() const override { return pid_ > 0; }
  void stop() override;
  const SharedState& shared() const override { return shared_ != nullptr ? *shared_ : never_shared_; }
  bool has_piled_up_memory() const override;
  HostLimits host_limits() override;
  void end_driver_output(OnMessage on_message) override { driver_output_.end_test(on_message); }

  // Says how often the driver has printed each line that came more than once.
  void report_repeated_output(OnMessage on_message) const { driver_output_.end_run(on_message); }

 private:
  bool spawn(Line& why);
  [[noreturn]] void serve(int tasks, int messages, int output, pid_t supervisor) const;
  TaskResult watch(OnMessage on_message, Callback<bool()> keep_waiting);
  bool receive(OnMessage on_message, TaskResult& result);
  void relay_output(OnMessage on_message);
  void kill_and_wait();
  void close_pipes();

  const WorkerSetup& setup_;
  DriverOutput driver_output_;
  SharedState never_shared_ = {};  // stands in where no process could be started

  // Of the latest process.
  pid_t pid_ = -1;
  SharedState* shared_ = nullptr;
  int tasks_ = -1;
  int messages_ = -1;
  int output_ = -1;
  Message incoming_;  // a message that is larger than PIPE_BUF can arrive in pieces
  size_t incoming_size_ = 0;
  u64 memory_need_ = 0;
  u64 memory_when_started_ = 0;
  HostLimitWatch limit_watch_;
};

}  // namespace clmemtest
