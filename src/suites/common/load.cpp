#include "suites/common/load.hpp"

#include "base/system.hpp"

namespace clmemtest {
namespace {

constexpr u64 vector_bytes = 16;
constexpr u64 most_vectors = 32768;  // llvmpipe cuts a loop off after 65535 turns
constexpr u64 most_pieces = 200;
constexpr double long_piece = 0.0005;

}  // namespace

// A trace is to be the same in each run, so there the work has a fixed size.
Load::Load(const Case& c)
    : c_(c),
      ballast_(blank_buffer(c, min(most_vectors * vector_bytes, c.budget.share(8)))),
      vectors_(tracing() ? 4096 : 64) {
  // The first piece may have to be compiled.
  enqueue(c, non_blocking());
  finish(c);
  while (!tracing() && piece_seconds_ < long_piece && vectors_ < ballast_.size / vector_bytes && c.ok()) {
    vectors_ = min(8 * vectors_, ballast_.size / vector_bytes);
    piece_seconds_ = rehearse(c, [&] { enqueue(c, non_blocking()); });
  }
}

// A single work-item is slow on any device, and leaves the host its processor.
void Load::enqueue(const Case& c, const EnqueueOptions& options) {
  const u64 half = vectors_ * vector_bytes / 2;
  if (!can_run(c, kernels::pattern_fill))
    return copy(c, ballast_.from(half), ballast_.part(0, half), untracked(options));
  Kernel(c, kernels::pattern_fill)
      .in_groups_of(1)
      .arg(ballast_)
      .range(vectors_, 0, 0, 1)
      .arg(1, 2, ~0U, 0)
      .arg(Pattern::random, 0, 0, 0)
      .launch(options);
}

void Load::behind(Callback<void()> act) {
  for (u64 i = 0; i < pieces_; ++i) enqueue(c_, non_blocking());
  flush(c_);
  const double start = now();
  act();
  if (pieces_ != 0) return;
  const double wanted = 0.001 + 3 * (now() - start);
  pieces_ = tracing() ? 32 : clamp(static_cast<u64>(wanted / (piece_seconds_ + 1e-6)), 1, most_pieces);
}

}  // namespace clmemtest
