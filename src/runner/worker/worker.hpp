// A worker, as the supervisor sees it: a child process, this process with --no-fork, or a script in a unit
// test.
#pragma once

#include "runner/worker/host_limits.hpp"
#include "runner/worker/task.hpp"

namespace clmemtest {

class Worker {
 public:
  // Starts a process if there is none; its first task must load the driver. `keep_waiting` is asked often,
  // and interrupts the task by saying no. Unless the task is completed, the process is stopped.
  virtual TaskResult perform(const Task& task, OnMessage on_message, Callback<bool()> keep_waiting) = 0;
  virtual bool is_running() const = 0;
  // Ends the process, where there is one.
  virtual void stop() = 0;

  // It stays readable after the process has ended, until the next one starts.
  virtual const SharedState& shared() const = 0;
  // Whether the process has piled up so much memory, over many tests, that a fresh one should take over.
  virtual bool has_piled_up_memory() const = 0;
  // Those of the host's limits that the latest process has come close to.
  virtual HostLimits host_limits() = 0;
  // Reports how many lines of the driver's output were left out since the last call.
  virtual void end_driver_output(OnMessage on_message) = 0;

 protected:
  ~Worker() = default;
};

}  // namespace clmemtest
