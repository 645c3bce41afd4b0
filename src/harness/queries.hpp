// Checking what the driver says about an object.
#pragma once

#include "harness/test.hpp"

namespace clmemtest {

// Everything that clGetMemObjectInfo, and for an image clGetImageInfo, must tell of how it was made.
void verify_queries(Test& t, const Mem& mem);

}  // namespace clmemtest
