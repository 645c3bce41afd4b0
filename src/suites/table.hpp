// The table of all tests. The rows stand in the files of meson.build, beside their bodies.
#pragma once

#include "harness/core/row.hpp"

namespace clmemtest {

// What FILE.cpp defines as FILE_tests, with `extern constexpr`.
struct Suite {
  Span<const Row> rows;
  Rule data_rule;  // what wrong data breaks, unless a row names another rule
};

constexpr size_t most_tests = 768;
using Table = List<const Row*, most_tests>;

// In the order in which they run.
Table all_tests();
// For a row that is not in the table, that of plain transfers.
Rule data_rule_of(const Row& row);

}  // namespace clmemtest
