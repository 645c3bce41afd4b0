// Random commands, held against the harness's model of what each byte should be. This finds what no one
// listed.
#pragma once

#include "suites/common/cast.hpp"

namespace clmemtest {

// The whole of a case. A step is a seed from which all of its arguments follow, so any part of a sequence is
// a sequence.
void play_episode(const Case& c, Style style, unsigned ingredients, size_t steps);

}  // namespace clmemtest
