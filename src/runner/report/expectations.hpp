// The --expect files: lines of TEST,Status.
#pragma once

#include "runner/options.hpp"

namespace clmemtest {

enum class Expected : u8 { pass, fail, crash, timeout, flake, skip };

// Reads the files, once. Refuses a bad one.
void read_expectations(const Options& options);
// What the files from the `first_file`th on say of a test.
Expected expected_of(const char* test, size_t first_file = 0);
const char* status_name(Expected expected);

}  // namespace clmemtest
