// Real work that keeps a device busy. Unlike a gate, it lets a driver hand later commands to the hardware,
// and lets the host release objects. How long it lasts decides what a case can find, but never what is right.
#pragma once

#include "suites/common/suite.hpp"

namespace clmemtest {

class Load : Unique {
 public:
  // Times the work on the case's queue, and leaves that finished.
  explicit Load(const Case& c);

  // What the work writes to.
  const Mem& ballast() const { return ballast_; }
  // One piece of the work, on any queue of the context.
  void enqueue(const Case& c, const EnqueueOptions& options);
  // Calls `act` with the case's queue busy. The first time is a rehearsal on the idle queue; from then on the
  // work lasts several times as long as that took.
  void behind(Callback<void()> act);

 private:
  const Case c_;
  const Mem ballast_;
  u64 vectors_;
  double piece_seconds_ = 0;
  u64 pieces_ = 0;
};

}  // namespace clmemtest
