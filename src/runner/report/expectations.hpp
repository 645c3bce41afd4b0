// The --expect files: lines of TEST,Status or TEST/CASE,Status.
#pragma once

#include "runner/options.hpp"

namespace clmemtest {

enum class Expected : u8 { pass, fail, crash, timeout, flake, skip };

constexpr bool is_failure(Expected status) {
  return status == Expected::fail || status == Expected::crash || status == Expected::timeout;
}
constexpr bool covers(Expected status, Expected ending) {
  return status == ending || status == Expected::flake;
}

constexpr const char* listed_as_skip = "listed as Skip in the --expect file";

// Reads the files, once. Refuses a bad one.
void read_expectations(const Options& options);
// What the files from the `first_file`th on say of a test.
Expected expected_of(const char* test, size_t first_file = 0);
// What the lines for cases say of this one, and else `otherwise`.
Expected expected_of_case(const char* test, const char* name, Expected otherwise);
// A checksum of the lines for the test's cases; 0 if there are none.
u32 case_lines_of(const char* test);
const char* status_name(Expected expected);

}  // namespace clmemtest
