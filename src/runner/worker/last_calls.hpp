// What a worker has left in shared memory when it crashes or hangs. The driver may have written over any of
// it.
#pragma once

#include "runner/worker/task.hpp"

namespace clmemtest {

// The case that the worker is in. Between cases its name is `outside_cases`.
CaseReport current_case(const WorkerStatus& status);
bool is_outside_cases(const CaseReport& report);
// The rule that a worker breaks by ending so on legal calls.
Rule rule_broken_by(TaskEnd end);
// The current case, as the failure that the loss of the worker makes it.
CaseReport failure_of_lost_worker(const WorkerStatus& status, TaskEnd end);
// Where the worker was, as ", in or after ...".
Line last_place(const WorkerStatus& status);
// Judged by the calls of the current case that are still in the log.
ResourceUse resource_use(const CallLog& calls);
// Ends the case in the trace, for a worker that could not.
void trace_lost_worker(const CaseReport& failure, const char* why);

}  // namespace clmemtest
