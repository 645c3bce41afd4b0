// Filling a large object from the host, at the full speed of the link to the device.
#pragma once

#include "harness/objects/resources.hpp"

namespace clmemtest {

// Writes a new pattern to a buffer or an image, with blocking writes if `blocks` is set. Threads generate the
// next pieces while the previous one is being transferred.
void upload(const Case& c, const Mem& to, bool blocks);

}  // namespace clmemtest
