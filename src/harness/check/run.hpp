// Running a test and its cases.
#pragma once

#include "harness/core/row.hpp"

namespace clmemtest {

// The name of a case, made of the characters [a-z0-9_.-]. It says what varies, and must depend on neither the
// seed nor the device.
struct CaseName : Text<longest_case_name> {
  PRINTF_LIKE(2) CaseName(const char* format, ...);

  bool is_variation = false;
};

// Marks a case that repeats another of its test with another size, format, flag or arrangement of devices.
// --quick leaves such cases out.
CaseName variation_if(bool is_variation, CaseName name);

// Runs `body` as a case, if the case is selected. It gets its own scope and its own data, and runs even if
// earlier cases have failed.
void run_case(Test& test, const CaseName& name, Callback<void(const Case&)> body);

// Checks the test's needs, and runs one round of it. The test fails if any case fails. It is skipped, with
// the reason in `why`, if no case failed and none passed.
Outcome run_test(Session& session, CaseWatcher& watcher, const Row& row, u64 round, Line& why);

// Visits the name of each case that the test has on any device; with `quick`, only those that --quick runs.
// It needs no driver.
void list_cases(const Row& row, Callback<void(const char*)> visit, bool quick = false);

}  // namespace clmemtest
