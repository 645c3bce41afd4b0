// Whether a stored run may be resumed, and which tests it still lacks.
#pragma once

#include "runner/report/stored_run.hpp"
#include "runner/selection/plan.hpp"

namespace clmemtest {

// Each is false if the stored run differs from this one; `problem` then goes on from the file's name.
bool has_same_options(const StoredRun& stored, const Options& options, const RunOptions& run,
                      const Table& table, Line& problem);
// `inputs` is this run's text for the `inputs` line of the header.
bool has_same_device(const StoredRun& stored, const DeviceIdentity& identity, const char* inputs,
                     Line& problem);

// Matches the stored results with the plan by name, because another version's table has other tests. The
// unfinished test comes first, even if this version would not select it or no longer has it.
Plan plan_to_resume(const StoredRun& stored, const Options& options, const Plan& plan, const Table& table);
// The number for the TAP plan: the stored results, and the tests of the plan that have none.
u64 count_planned_results(const StoredRun& stored, const Plan& plan);

// The failure of a test in which the stored run has died.
CaseReport failure_of_dead_machine(const PlannedTest& test);
constexpr const char* dead_machine_message =
    "the run ended during this test: the machine died, or the program was killed";

}  // namespace clmemtest
