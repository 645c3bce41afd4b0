// The worker that has the tasks, and spare ones that start ahead of need.
//
// A graphics card's driver takes far longer to end and start than most tests take. So once it has failed a
// test, the next workers start while the tests go on. A driver that fails nothing never sees a spare.
#pragma once

#include "runner/process/signals.hpp"
#include "runner/process/worker.hpp"

namespace clmemtest {

class WorkerPool : NonCopyable {
 public:
  WorkerPool(const Options& options, Span<const u8> kernel_binary);
  ~WorkerPool() { stop(); }

  Result perform(const Task& task, Hear hear, Callback<bool()> keep_waiting);
  // Ends the current worker. The next task must be a restart.
  void retire();
  // Ends them all, and waits for that.
  void stop();

  const Worker& current() const { return workers_[current_]; }
  DriverOutput& driver_output() { return driver_output_; }

 private:
  void start_spares();
  Result promote_spare(Hear hear, Callback<bool()> keep_waiting);

  Worker workers_[most_workers];  // they take turns
  DriverOutput driver_output_;
  size_t current_ = 0;
  bool spares_allowed_;  // until one proves unfit
  bool keeps_spares_ = false;
};

}  // namespace clmemtest
