// A kernel that reaches memory through pointers which the host stored, and through no argument.
#pragma once

#include "suites/common/suite.hpp"

namespace clmemtest {

constexpr Needs need_pointer_walk =
    need::kernel(kernels::follow_pointers) | need::capability(host_sized_pointers);
// Enough for the nodes, and for each payload.
constexpr u64 pointer_walk_size = 512;

// Links a list in `nodes` whose payloads are words of two other objects, has the kernel swap each of them,
// and tracks that. `announce` tells the driver what the kernel reaches. Each operand may be a view of its
// root.
void walk_pointers(const Case& c, const Mem& nodes, const Mem (&payloads)[2],
                   Callback<void(Kernel&)> announce);

}  // namespace clmemtest
