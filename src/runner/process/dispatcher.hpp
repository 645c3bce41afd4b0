// Where tasks are performed: in a worker, or with --no-fork in this process.
#pragma once

#include "runner/process/worker_pool.hpp"

namespace clmemtest {

class Dispatcher : NonCopyable {
 public:
  explicit Dispatcher(const Options& options);

  // The descriptor that still leads to the program's stdout.
  int out() const { return out_; }
  Result perform(const Task& task, Hear hear, Callback<bool()> keep_waiting);
  bool started() const { return options_.no_fork || pool_.current().started(); }
  // The next task gets a fresh process, where there can be one.
  void retire() { pool_.retire(); }
  // Leaves no worker at all.
  void stop() { pool_.stop(); }

  bool bloated() const { return pool_.current().bloated(); }
  DriverOutput& driver_output() { return pool_.driver_output(); }
  const Shared& shared() const { return options_.no_fork ? shared_ : pool_.current().shared(); }

 private:
  const Options& options_;
  Span<const u8> kernel_binary_;
  int out_;
  WorkerPool pool_;
  Shared shared_ = {};
  Executor executor_;
};

}  // namespace clmemtest
