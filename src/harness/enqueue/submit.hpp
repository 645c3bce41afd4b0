// The one path by which commands reach a queue or a command buffer.
#pragma once

#include "harness/enqueue/options.hpp"

namespace clmemtest {

// Has `call` make the driver's call, and judges the result. Returns whether the expected contents are to
// follow the command.
bool submit(const Case& c, const EnqueueOptions& options, Callback<cl_int(const Command&)> call);

void flush(const Case& c);

}  // namespace clmemtest
