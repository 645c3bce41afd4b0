// The table of all tests. The rows stand beside their bodies, in the files that meson.build lists.
#pragma once

#include "harness/core/row.hpp"

namespace clmemtest {

// The rows of one file. FILE.cpp ends with `extern constexpr Suite FILE_tests{rows, Rule::...};`.
// A row's family is the first word of its name.
struct Suite {
  Span<const Row> rows;
  Rule data_rule;  // the rule that wrong data breaks, unless a row names another
};

constexpr size_t most_tests = 768;
using Table = List<const Row*, most_tests>;

// The tests of the families that were built, in the order in which they run.
const Table& all_tests();

}  // namespace clmemtest
