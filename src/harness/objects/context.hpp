// A context that lasts for one scope, unlike those of the platform.
#pragma once

#include "harness/objects/resources.hpp"

namespace clmemtest {

// Creates a context for the test's devices, runs `body` with a queue in it, and releases both. No kernel can
// run there, since each context would have to build it again. The case is skipped on an FPGA, which would
// need its bitstream again.
void in_own_context(const Case& c, Callback<void(const Case&)> body);
// Releases the context of in_own_context() before its queues and objects. Nothing can be created in it
// afterwards.
void release_context(const Case& c);

}  // namespace clmemtest
