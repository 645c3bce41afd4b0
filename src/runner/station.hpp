// Where tasks are performed: in a worker, or with --no-fork in this process.
#pragma once

#include "runner/crew.hpp"

namespace clmemtest {

class Station final : Unique, Reporter {
 public:
  explicit Station(const Options& options);

  // The descriptor that still leads to the program's stdout.
  int out() const { return out_; }
  Result perform(const Task& task, Reporter& reporter, Callback<bool()> keep_waiting);
  bool started() const { return options_.no_fork || crew_.current().started(); }
  // The next task gets a fresh process, where there can be one.
  void retire() { crew_.retire(); }
  // Leaves no worker at all.
  void stop() { crew_.stop(); }

  u32 permille() const { return crew_.current().permille(); }
  u32 round() const { return options_.no_fork ? pulse_.round.load() : crew_.current().round(); }

 private:
  void remark(Remark kind, const char* text) override { reporter_->remark(kind, text); }

  const Options& options_;
  Span<const u8> kernel_binary_;
  int out_;
  Crew crew_;
  Reporter* reporter_ = nullptr;
  Pulse pulse_ = {};
  Executor executor_;
};

}  // namespace clmemtest
