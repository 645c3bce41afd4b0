// Judging what the driver returns, from a call or in an event.
#pragma once

#include "harness/objects/resources.hpp"

namespace clmemtest {

// What must become of an illegal call.
struct Refusal {
  constexpr Refusal(cl_int error = CL_SUCCESS) : error(error) {}

  cl_int error;                   // CL_SUCCESS for a legal call
  bool or_out_of_memory = false;  // that is right too
  bool optional = false;          // the driver may also accept the call
};

// False if the case has stopped, and then the call is not to be made.
bool may_call(const Case& c, const Refusal& refusal);
// Judges what this thread's latest call returned. True if it succeeded and was meant to.
bool check(const Case& c, cl_int error, const Refusal& refusal = {});
// Judges the status with which a command ended.
bool check_status(const Case& c, cl_int status, const char* command);
// A command's status, or the error of the query.
cl_int status_of(cl_event event);

// Memory can run out in an event alone. While that may happen each command's event is watched, and an audit
// waits for them and judges how they ended.
void watch_event(const Case& c, cl_event event, bool shared);
void check_watched_events(const Case& c);

}  // namespace clmemtest
