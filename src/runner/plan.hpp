// Which tests run, and what is demanded of each.
#pragma once

#include "runner/options.hpp"
#include "suites/table.hpp"

namespace clmemtest {

enum class Expected : u8 { pass, fail, crash, timeout, flake, skip };

struct Planned {
  const Row* row = nullptr;
  bool required = false;
  Expected expected = Expected::pass;
};

using Plan = List<Planned, most_tests>;

// Refuses a pattern that matches no test, and a selection of nothing.
Plan make_plan(const Options& options);

}  // namespace clmemtest
