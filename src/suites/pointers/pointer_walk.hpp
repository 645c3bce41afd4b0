// A kernel that reaches memory only through pointers which the host has stored, and not through its
// arguments.
#pragma once

#include "suites/common/suite.hpp"

namespace clmemtest {

constexpr Needs need_pointer_walk =
    need::kernel(kernels::follow_pointers) | need::capability(host_sized_pointers);
// The least size of the object for the nodes, and of each payload object.
constexpr u64 pointer_walk_size = 512;

// Builds a linked list in `nodes`, whose nodes point to words of the two payload objects. A kernel walks the
// list and swaps each of those words with one of a buffer; then all is verified. `announce` must tell the
// driver which memory the kernel reaches. Each operand may be a view, such as the device address of a buffer.
void walk_pointers(const Case& c, const Mem& nodes, const Mem (&payloads)[2],
                   Callback<void(Kernel&)> announce);

}  // namespace clmemtest
