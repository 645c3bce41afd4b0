// The user's options that tests depend on.
#pragma once

#include "base/types.hpp"

namespace clmemtest {

constexpr u64 default_budget = 256 * MiB;

struct Settings {
  u64 seed = 1;
  u64 max_memory = 0;  // 0 if --max-memory was not given
  // The most memory for work whose time grows with its size; 0 for no limit but the budget.
  u64 bulk_size = 0;
  u64 alloc_percent = 100;
  bool full = false;
  bool no_fill = false;
  bool no_execute = false;
  bool keep_going = false;
  bool quick = false;

  u64 memory_limit() const { return max_memory != 0 ? max_memory : full ? unlimited : default_budget; }
  bool limits_bulk() const { return bulk_size != 0 && bulk_size < memory_limit(); }
};

}  // namespace clmemtest
