// The --expect file: lines of name,Status.
#pragma once

#include "runner/plan.hpp"

namespace clmemtest {

struct Expectations {
  Expected of_row[most_tests] = {};
};

// A null path expects nothing. Refuses a bad file.
Expectations read_expectations(const char* path, const Table& table);
const char* status_name(Expected expected);

}  // namespace clmemtest
