// What a dead or hung worker left in shared memory. The driver may have written over any of it.
#pragma once

#include "runner/process/task.hpp"

namespace clmemtest {

// The case in hand, or `all` if there was none.
CaseReport current_case(const WorkerStatus& worker_status);
// The call that did not return. If that only waited, or there is none, the latest command.
CallId suspect_call(const CallLog& calls);
// Where the worker was, as ", in or after ...".
Line last_place(const WorkerStatus& worker_status);
// Ends the case in the trace, for a worker that could not.
void trace_loss(const CaseReport& report, const Result& result);

}  // namespace clmemtest
