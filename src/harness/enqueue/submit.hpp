// The one function through which the commands of a test reach a queue or a command buffer.
#pragma once

#include "harness/enqueue/options.hpp"

namespace clmemtest {

// Prepares the arguments that `options` ask for, lets `call` make the driver call, and checks its result.
// Returns whether the caller should now update the expected contents. That is so if the command was enqueued
// successfully or is predicted(), and not if it is recorded, refused or untracked().
bool submit(const Case& c, const EnqueueOptions& options, Callback<cl_int(const Command&)> call);

void flush(const Case& c);

}  // namespace clmemtest
