// Which tests and cases run, and what is demanded of each.
#pragma once

#include "runner/report/expectations.hpp"
#include "suites/table.hpp"

namespace clmemtest {

struct Planned {
  const Row* row = nullptr;
  bool required = false;
  Expected expected = Expected::pass;  // of the whole test
  bool partial = false;                // the globs select only some of its cases
};

using Plan = List<Planned, most_tests>;

// Refuses a pattern that matches no test, and a selection of nothing.
Plan make_plan(const Options& options);
bool selects_case(const Options& options, const char* test, const char* name);
// Whether a pattern has a slash.
bool names_cases(const Options& options);
// What version 0.1.0 made of the same options, so that its result files can be resumed.
Plan make_plan_of_0_1(const Options& options);
// All that must be the same for a run to be resumed.
Line options_header(const Options& options, const Plan& plan);

}  // namespace clmemtest
