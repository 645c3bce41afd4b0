#include "suites/common/load.hpp"

#include "base/system.hpp"

namespace clmemtest {
namespace {

constexpr u64 largest_piece = 512 * KiB;  // llvmpipe cuts a loop off after 65535 turns
constexpr u64 most_pieces = 200;
constexpr u64 traced_pieces = 16;
constexpr double long_piece = 0.0005;

}  // namespace

Mem blank_ballast(const Case& c) { return blank_buffer(c, min(largest_piece, c.budget.share(16))); }

// A single work-item is slow on any device, and leaves the host its processor.
void work_on(const Case& c, const Mem& ballast, const EnqueueOptions& options) {
  const u64 half = ballast.size / 2;
  if (!can_run(c, kernels::pattern_fill))
    return copy(c, ballast.from(half), ballast.part(0, half), untracked(options));
  Kernel kernel(c, kernels::pattern_fill);
  kernel.in_groups_of(1).arg(ballast).range(ballast.size / 16, 0, 0, 1);
  kernel.arg(1, 2, ~0U, 0).arg(Pattern::random, 0, 0, 0).launch(options);
}

void drain(const Case& c) {
  const CallId suspect = c.verdict.suspect;
  if (c.device.version >= 120) marker(c, non_blocking());
  c.verdict.suspect = suspect;
  finish(c);
}

Load::Load(const Case& c) : c_(c), piece_(blank_ballast(c)) {
  const u64 most = piece_.size;
  const auto work = [&] { work_on(c, piece_, non_blocking()); };
  // The first piece may have to be compiled.
  piece_.size = KiB;
  seconds_to_run(c, work);
  // A trace is to be the same in each run, so there the work has a fixed size.
  if (tracing()) {
    piece_.size = most;
    pieces_ = traced_pieces;
  }
  const TimingDependent timing_dependent;
  while (piece_seconds_ < long_piece && piece_.size < most && c.ok()) {
    piece_.size = min(8 * piece_.size, most);
    piece_seconds_ = seconds_to_run(c, work);
  }
}

void Load::behind(Callback<void()> act) {
  for (u64 i = 0; i < pieces_; ++i) work_on(c_, piece_, non_blocking());
  flush(c_);
  const double start = now();
  act();
  const double wanted = 0.001 + 3 * (now() - start);
  const u64 enough = clamp(static_cast<u64>(wanted / (piece_seconds_ + 1e-6)), 1, most_pieces);
  // Idle and busy passes take turns.
  pieces_ = pieces_ != 0 ? 0 : tracing() ? traced_pieces : enough;
}

void idle_then_busy(const Case& c, Callback<void(Load&)> body) {
  Load load(c);
  for (size_t pass = 0; pass < (tracing() ? 3 : 2); ++pass) {
    const Scope scope(c);
    body(load);
  }
}

}  // namespace clmemtest
