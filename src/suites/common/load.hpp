// Real work that keeps a device busy. Unlike a gate, it lets a driver hand later commands to the hardware,
// and lets the host release objects. How long it lasts decides what a case can find, but never what is right.
#pragma once

#include "suites/common/suite.hpp"

namespace clmemtest {

// What the work writes to. A piece of work takes as long as its share of this.
Mem blank_ballast(const Case& c);
void work_on(const Case& c, const Mem& ballast, const EnqueueOptions& options);

// Finishes the queue behind a new command. Whether clFinish waits for flushed ones is a test of its own.
void drain(const Case& c);

class Load : NonCopyable {
 public:
  // Times a piece of work on the case's queue, and leaves that finished.
  explicit Load(const Case& c);

  // Calls `act` behind this pass's work, if it has any.
  void behind(Callback<void()> act);

 private:
  const Case c_;
  Mem piece_;
  double piece_seconds_ = 0;
  u64 pieces_ = 0;
};

// A case runs on the idle device, and then behind work that lasts several times as long as that took.
// In a trace a busy pass comes first as well, so that a reproducer has the work on its side.
void idle_then_busy(const Case& c, Callback<void(Load&)> body);

}  // namespace clmemtest
