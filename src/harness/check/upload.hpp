// Filling a large object from the host at the speed of the link.
#pragma once

#include "harness/objects/resources.hpp"

namespace clmemtest {

// Writes fresh data to a buffer or image. Threads make the next pieces while the last is on its way.
void upload(const Case& c, const Mem& to, bool blocks);

}  // namespace clmemtest
