// Commands that a kernel carries out.
#pragma once

#include "harness/enqueue/options.hpp"

namespace clmemtest {

// A copy byte by byte, for small ranges of linear memory.
void copy_by_kernel(const Case& c, const Mem& to, const Mem& from,
                    const EnqueueOptions& options = default_options);

// Fresh data for which a + b + value is `sum`, word by word. The three share no bit, so each is a pattern.
struct Addition {
  Source a;
  Source b;
  u32 value;
  Source sum;
};
Addition fresh_addition(const Case& c, bool with_value);
// The caller tracks the result.
void add_by_kernel(const Case& c, const Mem& sum, const Mem& a, const Mem& b, u32 value,
                   const EnqueueOptions& options = default_options);

}  // namespace clmemtest
