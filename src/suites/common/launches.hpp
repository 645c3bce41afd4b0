// What the tests of kernels share.
#pragma once

#include "suites/common/suite.hpp"

namespace clmemtest {

constexpr Source repeated(u32 word) { return {{Pattern::random, 0, 0, solid(word)}}; }
inline constexpr Source counting{{Pattern::address, 0, 0, {}}};
inline constexpr Dispatch one_item{1, {1}, {1}};

Mem buffer_with(const Case& c, u64 size, const Source& data);
// Verifies what the latest launch wrote, and blames that for wrong data.
void verify_written(const Case& c, const Mem& mem);
// The same where it has written `data` to all of `mem`, and nothing to the rest of the object.
void verify_written(const Case& c, const Mem& mem, const Source& data);

}  // namespace clmemtest
