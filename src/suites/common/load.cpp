#include "suites/common/load.hpp"

#include "base/system.hpp"

namespace clmemtest {
namespace {

constexpr u64 largest_load_buffer = 512 * KiB;  // llvmpipe ends a loop after 65535 iterations
constexpr u64 most_commands = 200;
constexpr double wanted_command_seconds = 0.0005;

}  // namespace

Mem blank_load_buffer(const Case& c) { return blank_buffer(c, min(largest_load_buffer, c.budget.share(16))); }

// A kernel with a single work-item is slow on any device, and leaves the other processors to the host.
void enqueue_slow_work(const Case& c, const Mem& range, const EnqueueOptions& options) {
  const u64 half = range.size / 2;
  if (!can_run(c, kernels::pattern_fill))
    return copy(c, range.from(half), range.part(0, half), untracked(options));
  Kernel kernel(c, kernels::pattern_fill);
  kernel.in_groups_of(1).arg(range).range(range.size / 16, 0, 0, 1);
  kernel.arg(1, 2, ~0U, 0).arg(Pattern::random, 0, 0, 0).launch(options);
}

void finish_behind_marker(const Case& c) {
  // Wrong data is still to be blamed on the command before the marker.
  const CallId suspect = c.verdict.suspect;
  if (c.device.version >= 120) c.try_unless_excluded([&] { marker(c, non_blocking()); });
  c.verdict.suspect = suspect;
  finish(c);
}

BackgroundLoad::BackgroundLoad(const Case& c) : c_(c), range_(blank_load_buffer(c)) {
  const u64 largest = range_.size;
  const auto work = [&] { enqueue_slow_work(c, range_, non_blocking()); };
  // The first launch may compile the kernel, so its time does not count.
  range_.size = KiB;
  seconds_to_run(c, work);
  {
    const TimingDependent calibration;
    while (command_seconds_ < wanted_command_seconds && range_.size < largest && c.ok()) {
      range_.size = min(8 * range_.size, largest);
      command_seconds_ = seconds_to_run(c, work);
    }
  }
  trace_picked("load_bytes", range_.size);
}

void BackgroundLoad::behind(Callback<void()> enqueue) {
  if (duration_ != 0) {
    const u64 commands = clamp(static_cast<u64>(duration_ / (command_seconds_ + 1e-6)), 1, most_commands);
    trace_picked("load_commands", commands);
    for (u64 i = 0; i < commands; ++i) enqueue_slow_work(c_, range_, non_blocking());
  }
  flush(c_);
  const double start = now();
  enqueue();
  enqueue_seconds_ = now() - start;
}

// The busy pass is the first, so that a race is found, and then reproduced, with the load that provokes it.
void on_busy_and_idle_device(const Case& c, Callback<void(BackgroundLoad&)> body) {
  constexpr double first_duration = 0.002;
  BackgroundLoad load(c);
  const auto run_pass = [&](double duration) {
    const Scope scope(c);
    load.set_duration(duration);
    body(load);
  };
  run_pass(first_duration);
  run_pass(0);
  const double needed_duration = 0.001 + 3 * load.enqueue_seconds();
  if (needed_duration > first_duration && c.ok()) run_pass(needed_duration);
}

}  // namespace clmemtest
