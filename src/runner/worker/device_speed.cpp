#include "runner/worker/device_speed.hpp"

#include "base/system.hpp"
#include "suites/common/suite.hpp"

namespace clmemtest {
namespace {

// The best of several, since the first may build a kernel and the host may be busy.
double seconds_for_passes(const Case& c, u64 size) {
  const Scope scope(c);
  const Mem mem = blank_buffer(c, size);
  double total = 0;
  for (const Path path : {Path::kernel, Path::transfer}) {
    double best = 1e9;
    for (int i = 0; i < 4; ++i) {
      const double start = now();
      store(c, mem, path);
      verify(c, mem, path);
      if (now() - start < best) best = now() - start;
    }
    total += best;
  }
  return total;
}

// The size grows until the latency of commands no longer counts for much.
void time_device(const Case& c) {
  constexpr double long_enough = 0.02;
  double best_rate = 0;
  double seconds = 0;
  for (u64 size = 64 * KiB; size <= min(4 * MiB, c.budget.share(1)) && seconds < long_enough && c.ok();
       size *= 8) {
    seconds = seconds_for_passes(c, size);
    const double rate = static_cast<double>(size) / (seconds + 1e-9) / 1e9;
    if (rate > best_rate) best_rate = rate;
  }
  c.measure("rate", best_rate, "GB/s");
}

}  // namespace

constexpr Row speed_probe{"speed_probe", "", need::nothing, time_device};

u64 bulk_size_for(double gigabytes_per_second, bool quick) {
  // The bulk work of a default run equals about 50 such rounds over its size, and should take at most 20
  // seconds.
  constexpr double seconds_for_each_round = 20.0 / 50;
  u64 size = default_budget;
  while (size > 4 * MiB && static_cast<double>(size) > gigabytes_per_second * 1e9 * seconds_for_each_round)
    size /= 4;
  return quick ? max(MiB, size / 16) : size;
}

}  // namespace clmemtest
