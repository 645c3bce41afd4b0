// Running a test, and its cases.
#pragma once

#include "harness/core/row.hpp"

namespace clmemtest {

// Of [a-z0-9_.-]. It says what varies, and depends on neither the seed nor the device.
struct CaseName : Text<longest_case_name> {
  PRINTF_LIKE(2) CaseName(const char* format, ...);

  bool is_variation = false;
};

// Marks a case that repeats another of its test with another size, format, flag or arrangement of devices.
// --quick leaves such cases out.
CaseName variation_if(bool is_variation, CaseName name);

// Runs `body` as a case, if that is selected: in a scope of its own, with data of its own, whatever became of
// the cases before it.
void run_case(Test& test, const CaseName& name, Callback<void(const Case&)> body);

// Checks the needs and runs one round. Fails if a case did, and skips, with the
// reason in `why`, if none passed either.
Outcome run_test(Session& session, CaseWatcher& watcher, const Row& row, u64 round, Line& why);

// The name of each case that the test has on any device; with `quick`, only of those that --quick runs. Needs
// no driver.
void list_cases(const Row& row, Callback<void(const char*)> visit, bool quick = false);

}  // namespace clmemtest
