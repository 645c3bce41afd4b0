// Commands that are carried out by a kernel.
#pragma once

#include "harness/enqueue/options.hpp"

namespace clmemtest {

// Copies byte by byte. It is meant for small ranges of buffers, SVM or USM.
void copy_by_kernel(const Case& c, const Mem& to, const Mem& from,
                    const EnqueueOptions& options = default_options);

// Test data for an addition: a + b + value equals `sum` in every word. The three operands have no bit in
// common, so there are no carries, and the sum can be described as a pattern too.
struct Addition {
  Source a;
  Source b;
  u32 value;
  Source sum;
};
Addition fresh_addition(const Case& c, bool with_value);
// Computes sum = a + b + value, word by word. The caller updates the expected contents of `sum`.
void add_by_kernel(const Case& c, const Mem& sum, const Mem& a, const Mem& b, u32 value,
                   const EnqueueOptions& options = default_options);

}  // namespace clmemtest
