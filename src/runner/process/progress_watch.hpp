// The time-out. It counts time without progress, so a slow board is not a hung one.
#pragma once

#include "base/types.hpp"

namespace clmemtest {

class ProgressWatch {
 public:
  // `progress` is any number that changes while the worker gets on.
  ProgressWatch(double timeout, double now, u32 progress)
      : timeout_(timeout), last_poll_(now), progress_(progress) {}

  // Starting the driver and building kernels are slow, and get ten times as long.
  double limit(bool is_slow) const { return timeout_ * (is_slow ? 10 : 1); }

  // To be called many times a second.
  bool has_timed_out(double now, u32 progress, bool is_slow) {
    // A long gap between two calls means that the supervisor was stopped, or that its output was held up.
    // That says nothing about the worker, so it counts for little.
    constexpr double longest_gap = 0.1;
    const double gap = now - last_poll_;
    last_poll_ = now;
    idle_seconds_ = progress != progress_ ? 0 : idle_seconds_ + (gap < longest_gap ? gap : longest_gap);
    progress_ = progress;
    return idle_seconds_ > limit(is_slow);
  }

 private:
  double timeout_;
  double last_poll_;
  double idle_seconds_ = 0;
  u32 progress_;
};

}  // namespace clmemtest
