// Which tests and cases run.
#pragma once

#include "runner/selection/expectations.hpp"

namespace clmemtest {

struct PlannedTest {
  const char* name = nullptr;
  const Row* row = nullptr;  // null for a test that only a stored result file knows
  bool required = false;     // by --require
  u32 unselected_cases = 0;  // left out by patterns, --exclude or --quick
  bool has_result = false;   // in the file that is resumed
};

// It has room for one test that is not in the table: the one in which another version's run has stopped.
using Plan = List<PlannedTest, most_tests + 1>;

// False, with the cause in `error`, if a pattern matches nothing or no test is left to run.
bool make_plan(const Options& options, const Table& table, Plan& plan, Line& error, OnWarning warn);
PlannedTest plan_test(const Options& options, const Row& row);

// These two go by the patterns and --exclude alone.
bool selects_case(const Options& options, const char* test, const char* name);
bool selects_any_case(const Options& options, const Row& row);
// Within a quick run, every case that --quick keeps.
bool selects_every_case(const Options& options, const Row& row);
// Visits the name of each case that would run.
void list_selected_cases(const Options& options, const Row& row, Callback<void(const char*)> visit);
// Whether a pattern has the form TEST/CASE.
bool has_pattern_for_cases(const Options& options);

// The `options` line of the header: all that must be the same for a run to be resumed.
struct RunOptions {
  u32 tests_checksum = 0;  // of the selected tests and cases, and of the expectations
  Line text;               // the other options, each after a space
};
RunOptions describe_run(const Options& options, const Plan& plan, const Expectations& expectations);

}  // namespace clmemtest
