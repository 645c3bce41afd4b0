#include "runner/plan.hpp"

#include <fnmatch.h>

#include <cstring>

#include "runner/report/expectations.hpp"

namespace clmemtest {
namespace {

bool matches_any(const Globs& globs, const Row& row) {
  bool matched = false;
  for (const char* glob : globs) matched = matched || fnmatch(glob, row.name, 0) == 0;
  return matched;
}

void check_globs(const Table& table, const Globs& globs, const char* kind) {
  for (const char* glob : globs) {
    bool matched = false;
    for (const Row* row : table) matched = matched || fnmatch(glob, row->name, 0) == 0;
    if (!matched) refuse("%s '%s' matches no test; see --list", kind, glob);
  }
}

size_t first_index(const Table& table, const char* start_after) {
  if (start_after == nullptr) return 0;
  for (size_t i = 0; i < table.size(); ++i) {
    if (strcmp(table[i]->name, start_after) == 0) return i + 1;
  }
  refuse("--start-after: there is no test '%s'; see --list", start_after);
}

}  // namespace

Plan make_plan(const Options& options) {
  const Table table = all_tests();
  check_globs(table, options.patterns, "the pattern");
  check_globs(table, options.excluded, "--exclude");
  check_globs(table, options.required, "--require");
  const size_t first = first_index(table, options.start_after);
  const Expectations expectations = read_expectations(options.expect, table);

  Plan plan;
  u64 selected = 0;
  for (size_t i = 0; i < table.size(); ++i) {
    const Row& row = *table[i];
    if ((!options.patterns.empty() && !matches_any(options.patterns, row)) ||
        matches_any(options.excluded, row))
      continue;
    // Shards are dealt before --start-after cuts, so that going on with a shard stays in it.
    if (selected++ % options.shards != options.shard - 1 || i < first) continue;
    plan.add({&row, matches_any(options.required, row), expectations.of_row[i]});
  }
  if (plan.empty()) refuse("--exclude, --shard and --start-after leave no test to run");
  return plan;
}

}  // namespace clmemtest
