// Checking what the driver reports about a memory object.
#pragma once

#include "harness/objects/resources.hpp"

namespace clmemtest {

// Checks that clGetMemObjectInfo and, for an image, clGetImageInfo report the arguments that the object was
// created with.
void verify_queries(const Case& c, const Mem& mem);

}  // namespace clmemtest
