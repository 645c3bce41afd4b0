// What --quick runs.
#pragma once

#include "base/types.hpp"

namespace clmemtest {

// Unless --max-memory or --full is given.
constexpr u64 quick_budget = 16 * MiB;

bool is_quick_test(const char* test);
bool is_quick_case(const char* test, const char* name);

}  // namespace clmemtest
