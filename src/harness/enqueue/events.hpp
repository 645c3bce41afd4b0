// Waiting for commands, and the commands that only order others.
#pragma once

#include "harness/enqueue/submit.hpp"

namespace clmemtest {

void finish(const Case& c);
// Waits for the event's command, and checks that it completed. Then it releases the event and sets it to
// null. A null event is ignored.
void wait_for(const Case& c, cl_event& event);
// Asks for the command's status without waiting. An error status fails the case.
bool is_complete(const Case& c, cl_event event);
// Creates a user event, which the scope releases.
cl_event user_event(const Case& c);
void marker(const Case& c, const EnqueueOptions& options);
void barrier(const Case& c, const EnqueueOptions& options = default_options);

// Runs a command and returns once it is complete. If `blocks` is set, `command` gets options for a blocking
// call. Otherwise it gets options for a non-blocking call, and its event is waited for.
void enqueue_and_wait(const Case& c, bool blocks, Callback<void(const EnqueueOptions&)> command);

}  // namespace clmemtest
