// Events and waiting.
#pragma once

#include "harness/enqueue/submit.hpp"

namespace clmemtest {

void finish(const Case& c);
// Waits for the command, checks that it completed, and gives up the event.
void wait_for(const Case& c, cl_event& event);
bool is_complete(const Case& c, cl_event event);
void marker(const Case& c, const EnqueueOptions& options);
void barrier(const Case& c, const EnqueueOptions& options = default_options);

// Enqueues a command that may block, and returns once it is done.
void complete(const Case& c, bool blocks, Callback<void(const EnqueueOptions&)> command);

}  // namespace clmemtest
