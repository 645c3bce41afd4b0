// Helpers for the tests whose subject is a kernel launch.
#pragma once

#include "suites/common/suite.hpp"

namespace clmemtest {

// Data in which every 32-bit word has this value.
constexpr Source repeated(u32 word) { return {{Pattern::random, 0, 0, solid(word)}}; }
// Data whose 32-bit words are 0, 1, 2 and so on.
inline constexpr Source counting{{Pattern::address, 0, 0, {}}};
// With this mask, any float or double in the data is a normal number, which a driver must pass on unchanged.
constexpr Mask normal_floats{0x9fffffff, 0x20000000};
inline constexpr Dispatch one_work_item{1, {1}, {1}};

Mem buffer_with(const Case& c, u64 size, const Source& data);
// Verifies `mem`, and blames the latest launch for any wrong data.
void verify_written(const Case& c, const Mem& mem);
// Verifies the whole object, after a launch that wrote `data` to `mem` and nothing to the rest.
void verify_written(const Case& c, const Mem& mem, const Source& data);

}  // namespace clmemtest
