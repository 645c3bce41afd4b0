// Checking what the driver says about an object.
#pragma once

#include "harness/objects/resources.hpp"

namespace clmemtest {

// Everything that clGetMemObjectInfo, and for an image clGetImageInfo, must tell of how it was made.
void verify_queries(const Case& c, const Mem& mem);

}  // namespace clmemtest
