// One of the kernels that write or check a pattern (kernels/buffer.cl and image.cl), and the records in which
// a checking kernel reports. check/sweep.hpp is the interface for tests.
#pragma once

#include <optional>

#include "harness/enqueue/kernel.hpp"

namespace clmemtest {

constexpr u64 vector_bytes = 16;
constexpr u64 longest_run = 8192;  // vectors per work-item; llvmpipe ends a loop after 65535 iterations

// What a work-item has checked. kernels/pattern.cl has the same structure. The token proves that the kernel
// ran.
struct Tally {
  u32 token;
  u32 vectors;
  u32 wrong;
  u32 bits;
  u32 first;
  u32 got;
};
// The most records that the host reads back. If there are more, a kernel merges them first.
constexpr u64 most_records = 1024;
constexpr u64 most_record_bytes = most_records * sizeof(Tally);

// A launch of a checking kernel, and what its records must add up to.
struct PatternCheck {
  Mem piece;
  Source source;
  u32 token_sum = 0;
  u64 records = 0;
  u64 bytes = 0;  // to be compared
};

class PatternKernel : NonCopyable {
 public:
  // Each piece is processed `times` times.
  PatternKernel(const Case& c, const KernelId& id, u64 times = 1);

  // The most bytes that one launch can take. A piece must not cross the end of a lap of its pattern either.
  u64 largest_piece() const;
  void fill(const Mem& piece, const Source& source, const EnqueueOptions& options);
  // A check has two steps, so that the records can be poisoned in between. They end up in results().
  PatternCheck prepare_check(const Mem& piece, const Source& source, bool downwards);
  void launch_check();
  cl_mem results() { return result_buffer(for_host, most_records); }

 private:
  // The two buffers of Context::result_buffers.
  enum ResultBuffer { for_host, for_merging };

  u64 most_items() const;
  void set_arguments(const Mem& piece, const Source& source, u32 token, bool downwards);
  void launch(const EnqueueOptions& options);
  cl_mem result_buffer(ResultBuffer which, u64 tallies);
  void fold(u64 items);

  const Case& c_;
  Kernel kernel_;
  std::optional<Kernel> folding_;
  u64 times_;
  u64 passes_;  // how many of those times a single launch covers
};

// Judges the records of a check, which have been read to the host memory `records`. `found` is told of the
// wrong bytes of each record. Positions are offsets in the expected contents.
Mismatch evaluate_records(const Case& c, const PatternCheck& check, const Mem& records,
                          Callback<void(const Mismatch&)> found);

}  // namespace clmemtest
