// The part of the program that has the driver loaded. It runs in the worker, or with --no-fork in the only
// process.
#pragma once

#include "runner/process/startup.hpp"
#include "runner/process/task.hpp"

namespace clmemtest {

class Executor final : NonCopyable, Reporter, CaseWatcher {
 public:
  Executor(const Options& options, Span<const u8> kernel_binary, Shared& shared);
  Result perform(const Task& task, Hear send);

 private:
  void remark(Remark kind, const char* text) override;
  bool selects(const char* name) override;
  void concluded(const CaseReport& report, const char* reason) override;

  Outcome run(const Row& row, Line& why);
  void describe_device();
  Outcome carry_out(Line& why);

  const Options& options_;
  Shared& shared_;
  Session session_;
  Startup startup_;
  DeviceFound device_;

  // Of the task in hand.
  const Task* task_ = nullptr;
  const Hear* send_ = nullptr;
  u32 cases_seen_ = 0;
  u32 failures_[2] = {};  // by listed_, so that known failures do not use up the explanations
  bool listed_ = false;   // the case in hand, as one that fails
  bool counting_ = false;
  bool halted_ = false;
};

}  // namespace clmemtest
