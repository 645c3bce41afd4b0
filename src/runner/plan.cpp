#include "runner/plan.hpp"

#include <fnmatch.h>

#include <cstring>

#include "harness/check/run.hpp"

namespace clmemtest {
namespace {

// The tests that version 0.1.0 did not have. tests/test_formats.py holds this against its list.
constexpr const char* added_since_0_1[] = {"arg_*",
                                           "kernel_*",
                                           "flight_*",
                                           "usm_*",
                                           "import_*",
                                           "model_*",
                                           "*_arguments_reuse",
                                           "*_immutable*",
                                           "cmdbuf_empty_wait_list",
                                           "ram_bursts",
                                           "ram_retention",
                                           "ram_host_and_device",
                                           "ram_transfers_under_load"};

bool matches_any(Span<const char* const> globs, const Row& row) {
  bool matched = false;
  for (const char* glob : globs) matched = matched || fnmatch(glob, row.name, 0) == 0;
  return matched;
}

bool matches_any(const Globs& globs, const Row& row) {
  return matches_any({globs.begin(), globs.size()}, row);
}

bool is_case_glob(const char* glob) { return strchr(glob, '/') != nullptr; }

// Whether the glob is for some cases of this test.
bool is_for_cases_of(const char* glob, const char* test) {
  return is_case_glob(glob) &&
         fnmatch(Phrase("%.*s", static_cast<int>(strcspn(glob, "/")), glob).c_str(), test, 0) == 0;
}

bool matches_case(const char* glob, const char* test, const char* name) {
  if (!is_case_glob(glob)) return fnmatch(glob, test, 0) == 0;
  // `all` is also the case of a failure that is in no case, such as that of the machine.
  const char* cases = strchr(glob, '/') + 1;
  return is_for_cases_of(glob, test) && (strcmp(cases, "all") == 0 || fnmatch(cases, name, 0) == 0);
}

void check_globs(const Table& table, const Globs& globs, const char* kind, bool cases_too) {
  for (const char* glob : globs) {
    bool matched = false;
    bool matched_test = false;
    for (const Row* row : table) {
      matched = matched || fnmatch(glob, row->name, 0) == 0;
      if (matched || !cases_too || !is_for_cases_of(glob, row->name)) continue;
      matched_test = true;
      list_cases(*row, [&](const char* name) { matched = matched || matches_case(glob, row->name, name); });
    }
    if (!matched)
      refuse("%s '%s' matches no %s", kind, glob,
             matched_test ? "case; see --list 'TEST/*'" : "test; see --list");
  }
}

bool globs_select(const Options& options, const char* test, const char* name) {
  const auto any_of = [&](const Globs& globs) {
    bool matched = false;
    for (const char* glob : globs) matched = matched || matches_case(glob, test, name);
    return matched;
  };
  return (options.patterns.empty() || any_of(options.patterns)) && !any_of(options.excluded);
}

// False if none of the test's cases is selected.
bool is_selected(const Options& options, const Row& row, bool& partial) {
  bool by_case = false;
  for (const Globs* globs : {&options.patterns, &options.excluded}) {
    for (const char* glob : *globs) by_case = by_case || is_for_cases_of(glob, row.name);
  }
  if (!by_case)
    return globs_select(options, row.name, "") && (!options.settings.quick || row.needs.in_quick_run);
  bool any = false;
  list_cases(
      row, [&](const char* name) { (selects_case(options, row.name, name) ? any : partial) = true; },
      options.settings.quick);
  return any;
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
    bool partial = false;
    if (!is_selected(options, row, partial) || matches_any(unborn, row)) continue;
    // Shards are dealt before --start-after cuts, so that going on with a shard stays in it.
    if (selected++ % options.shards != options.shard - 1 || i < first) continue;
    plan.add({&row, matches_any(options.required, row), expected_of(row.name, first_expect_file), partial});
  }
  return plan;
}

}  // namespace

bool selects_case(const Options& options, const char* test, const char* name) {
  return globs_select(options, test, name);
}

bool names_cases(const Options& options) {
  bool found = false;
  for (const char* glob : options.patterns) found = found || is_case_glob(glob);
  return found;
}

Plan make_plan(const Options& options) {
  const Table& table = all_tests();
  check_globs(table, options.patterns, "the pattern", true);
  check_globs(table, options.excluded, "--exclude", true);
  check_globs(table, options.required, "--require", false);
  read_expectations(options);
  const Plan plan = select(options, table, {}, 0);
  if (plan.empty()) refuse("--exclude, --quick, --shard and --start-after leave no test to run");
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
    if (const u32 lines = case_lines_of(test.row->name); lines != 0)
      tests = crc32(&lines, sizeof lines, tests);
    if (!test.partial) continue;
    list_cases(*test.row, [&](const char* name) {
      if (selects_case(options, test.row->name, name)) tests = crc32(name, strlen(name) + 1, tests);
    });
  }
  Line text("options: tests=%08x", tests);
  if (options.repeat != 1) text.add(" --repeat %llu", options.repeat);
  if (options.settings.keep_going) text.add(" --keep-going");
  if (options.duration != 0) text.add(" --duration %.10g", options.duration);
  text.add("%s%s%s", options.fail_fast ? " --fail-fast" : "", options.isolate ? " --isolate" : "",
           options.lava ? " --lava" : "");
  return printable(text.add("%s", conditions_text(options, shell_word).c_str()).c_str());
}

}  // namespace clmemtest
