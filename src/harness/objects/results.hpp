// Checking the error codes that the driver returns from calls, and the statuses of events.
#pragma once

#include "harness/objects/resources.hpp"

namespace clmemtest {

// The error with which the driver must refuse an illegal call.
struct Refusal {
  constexpr Refusal(cl_int error = CL_SUCCESS) : error(error) {}

  cl_int error;                   // CL_SUCCESS for a legal call
  bool or_out_of_memory = false;  // an out-of-memory error is also accepted
  bool optional = false;          // success is also accepted, with a note
};

// Call this before a driver call that may be illegal. It returns false if the case has already failed or been
// skipped, and then the call must not be made. An illegal call is announced to the trace and the supervisor,
// so that a crash in it counts as a failure of validation.
bool may_call(const Case& c, const Refusal& refusal);
// Checks the error code of this thread's latest call, and fails or skips the case if it is not the expected
// one. Returns true only if the call was legal and succeeded.
bool check(const Case& c, cl_int error, const Refusal& refusal = {});
// Fails the case if a command's execution status is an error. `command` describes the command, for the
// message.
bool check_status(const Case& c, cl_int status, const char* command);
// The execution status of a command, or the error code if the query fails.
cl_int status_of(cl_event event);

// A driver may report that memory ran out only in the status of an event. So while a case allows for running
// out of memory, each command's event is passed to watch_event(). `shared` says that the test holds the event
// too. check_watched_events() waits for those events, checks their statuses and releases them.
void watch_event(const Case& c, cl_event event, bool shared);
void check_watched_events(const Case& c);

}  // namespace clmemtest
