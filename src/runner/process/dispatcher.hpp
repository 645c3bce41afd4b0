// Where tasks are performed: in a worker, or with --no-fork in this process.
#pragma once

#include "runner/process/worker_pool.hpp"

namespace clmemtest {

class Dispatcher final : Unique, Reporter {
 public:
  explicit Dispatcher(const Options& options);

  // The descriptor that still leads to the program's stdout.
  int out() const { return out_; }
  Result perform(const Task& task, Reporter& reporter, Callback<bool()> keep_waiting);
  bool started() const { return options_.no_fork || pool_.current().started(); }
  // The next task gets a fresh process, where there can be one.
  void retire() { pool_.retire(); }
  // Leaves no worker at all.
  void stop() { pool_.stop(); }

  bool bloated() const { return pool_.current().bloated(); }
  const DriverOutput& driver_output() const { return pool_.driver_output(); }
  u32 permille() const { return pool_.current().permille(); }
  u32 round() const { return options_.no_fork ? pulse_.round.load() : pool_.current().round(); }

 private:
  void remark(Remark kind, const char* text) override { reporter_->remark(kind, text); }

  const Options& options_;
  Span<const u8> kernel_binary_;
  int out_;
  WorkerPool pool_;
  Reporter* reporter_ = nullptr;
  Pulse pulse_ = {};
  Executor executor_;
};

}  // namespace clmemtest
