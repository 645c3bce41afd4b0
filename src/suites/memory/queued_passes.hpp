// Passes over one buffer that are enqueued back to back, and whose records are read many at a time. A fast
// device would otherwise idle for as long between two passes as one takes.
#pragma once

#include "harness/check/pattern_kernel.hpp"
#include "harness/check/sweep.hpp"

namespace clmemtest {

class QueuedPasses : NonCopyable {
 public:
  static constexpr size_t most_checks = 48;

  // The buffer must be small enough for one dispatch.
  QueuedPasses(const Case& c, const Mem& buffer);

  void write(const Pattern& pattern);
  // There must be room for another check.
  void read(const Pattern& pattern, Pass pass);
  bool is_full() const { return checks_.full(); }
  // Waits for all passes. `found` is as for sweep_pass(), and `checked` gets the result of each check in
  // turn.
  void collect(Callback<void(const Mismatch&)> found, Callback<void(const Mismatch&)> checked);

 private:
  const Case& c_;
  const Mem buffer_;
  // The records of the checks. They are poisoned only once: each check has a token of its own, so those of an
  // earlier one cannot pass for its.
  const Mem log_;
  const Mem block_;
  PatternKernel filler_;
  PatternKernel checker_;
  PatternKernel inverter_;
  List<PatternCheck, most_checks> checks_;
};

}  // namespace clmemtest
