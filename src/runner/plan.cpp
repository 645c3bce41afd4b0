#include "runner/plan.hpp"

#include <fnmatch.h>

#include <cstring>

namespace clmemtest {
namespace {

// The tests that version 0.1.0 did not have. tests/test_formats.py holds this against its list.
constexpr const char* added_since_0_1[] = {"arg_*", "kernel_*", "flight_*", "usm_*", "import_*", "model_*"};

bool matches_any(Span<const char* const> globs, const Row& row) {
  bool matched = false;
  for (const char* glob : globs) matched = matched || fnmatch(glob, row.name, 0) == 0;
  return matched;
}

bool matches_any(const Globs& globs, const Row& row) {
  return matches_any({globs.begin(), globs.size()}, row);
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

Plan select(const Options& options, const Table& table, Span<const char* const> unborn,
            size_t first_expect_file) {
  const size_t first = first_index(table, options.start_after);
  Plan plan;
  u64 selected = 0;
  for (size_t i = 0; i < table.size(); ++i) {
    const Row& row = *table[i];
    if ((!options.patterns.empty() && !matches_any(options.patterns, row)) ||
        matches_any(options.excluded, row) || matches_any(unborn, row))
      continue;
    // Shards are dealt before --start-after cuts, so that going on with a shard stays in it.
    if (selected++ % options.shards != options.shard - 1 || i < first) continue;
    plan.add({&row, matches_any(options.required, row), expected_of(row.name, first_expect_file)});
  }
  return plan;
}

}  // namespace

Plan make_plan(const Options& options) {
  const Table table = all_tests();
  check_globs(table, options.patterns, "the pattern");
  check_globs(table, options.excluded, "--exclude");
  check_globs(table, options.required, "--require");
  read_expectations(options);
  const Plan plan = select(options, table, {}, 0);
  if (plan.empty()) refuse("--exclude, --shard and --start-after leave no test to run");
  return plan;
}

// It read only the last --expect file.
Plan make_plan_of_0_1(const Options& options) {
  return select(options, all_tests(), added_since_0_1, options.expect.size() - 1);
}

Line options_header(const Options& options, const Plan& plan) {
  u32 tests = 0;
  for (const Planned& test : plan) {
    const Phrase entry("%s %d %d\n", test.row->name, test.required ? 1 : 0, static_cast<int>(test.expected));
    tests = crc32(entry.c_str(), entry.size(), tests);
  }
  Line text("options: tests=%08x", tests);
  if (options.repeat != 1) text.add(" --repeat %llu", options.repeat);
  if (options.duration != 0) text.add(" --duration %.10g", options.duration);
  text.add("%s%s%s", options.fail_fast ? " --fail-fast" : "", options.isolate ? " --isolate" : "",
           options.lava ? " --lava" : "");
  return printable(text.add("%s", conditions_text(options, shell_word).c_str()).c_str());
}

}  // namespace clmemtest
