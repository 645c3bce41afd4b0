#include "runner/selection/plan.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cstring>

#include "harness/check/run.hpp"

namespace clmemtest {
namespace {

bool is_for_cases(const char* glob) { return strchr(glob, '/') != nullptr; }

// Whether the part before any slash matches.
bool matches_test(const char* glob, const char* test) {
  if (!is_for_cases(glob)) return fnmatch(glob, test, 0) == 0;
  return fnmatch(Phrase("%.*s", static_cast<int>(strcspn(glob, "/")), glob).c_str(), test, 0) == 0;
}

bool matches_case(const char* glob, const char* test, const char* name) {
  if (!matches_test(glob, test)) return false;
  if (!is_for_cases(glob)) return true;
  // Only the whole test can repeat a failure outside its cases. Before format 3 that was called `all`.
  const char* cases = strchr(glob, '/') + 1;
  return strcmp(cases, outside_cases) == 0 || strcmp(cases, "all") == 0 || fnmatch(cases, name, 0) == 0;
}

bool any_glob(const Globs& globs, Callback<bool(const char*)> holds) {
  return std::any_of(globs.begin(), globs.end(), holds);
}

bool matches_some_case(const char* glob, const Row& row) {
  if (!matches_test(glob, row.name)) return false;
  bool matched = !is_for_cases(glob);
  if (!matched)
    list_cases(row, [&](const char* name) { matched = matched || matches_case(glob, row.name, name); });
  return matched;
}

bool any_test(const Table& table, Callback<bool(const Row&)> holds) {
  return std::any_of(table.begin(), table.end(), [&](const Row* row) { return holds(*row); });
}

bool all_globs_match(const Table& table, const Globs& globs, const char* role, Line& error) {
  for (const char* glob : globs) {
    if (any_test(table, [&](const Row& row) { return matches_some_case(glob, row); })) continue;
    const bool has_test = any_test(table, [&](const Row& row) { return matches_test(glob, row.name); });
    error.add("%s '%s' matches no %s", role, glob,
              has_test ? "case; see --list 'TEST/*'" : "test; see --list");
    return false;
  }
  return true;
}

bool globs_are_valid(const Options& options, const Table& table, Line& error) {
  for (const char* glob : options.required) {
    if (!is_for_cases(glob)) continue;
    error.add("--require '%s' names cases, but only whole tests can be required", glob);
    return false;
  }
  return all_globs_match(table, options.patterns, "the pattern", error) &&
         all_globs_match(table, options.excluded, "--exclude", error) &&
         all_globs_match(table, options.required, "--require", error);
}

bool has_globs_for_cases(const Options& options, const Row& row) {
  const auto is_for_its_cases = [&](const char* glob) {
    return is_for_cases(glob) && matches_test(glob, row.name);
  };
  return any_glob(options.patterns, is_for_its_cases) || any_glob(options.excluded, is_for_its_cases);
}

bool is_selected(const Options& options, const Row& row) {
  if (!options.settings.quick) return selects_any_case(options, row);
  if (!row.needs.in_quick_run) return false;
  if (!has_globs_for_cases(options, row)) return selects_any_case(options, row);
  bool any = false;
  list_selected_cases(options, row, [&](const char*) { any = true; });
  return any;
}

// For each row of the table, whether it is selected. Shards and --start-after come later.
class SelectedRows {
 public:
  SelectedRows(const Options& options, const Table& table) : options_(options), table_(table) {
    for (size_t i = 0; i < table.size(); ++i) selected_[i] = is_selected(options, *table[i]);
  }

  bool has(size_t index) const { return selected_[index]; }

  bool has_match_for(const char* glob) const {
    for (size_t i = 0; i < table_.size(); ++i) {
      if (selected_[i] && matches_test(glob, table_[i]->name)) return true;
    }
    return false;
  }

  // Adds the tests that match the glob, and that only --quick has left out.
  void add_despite_quick(const char* glob) {
    for (size_t i = 0; i < table_.size(); ++i)
      selected_[i] =
          selected_[i] || (matches_test(glob, table_[i]->name) && selects_any_case(options_, *table_[i]));
  }

 private:
  const Options& options_;
  const Table& table_;
  bool selected_[most_tests] = {};
};

}  // namespace

bool selects_case(const Options& options, const char* test, const char* name) {
  const auto matches = [&](const char* glob) { return matches_case(glob, test, name); };
  return (options.patterns.empty() || any_glob(options.patterns, matches)) &&
         !any_glob(options.excluded, matches);
}

bool selects_any_case(const Options& options, const Row& row) {
  // Without globs for its cases, any name stands for all of them.
  if (!has_globs_for_cases(options, row)) return selects_case(options, row.name, "");
  bool any = false;
  list_cases(row, [&](const char* name) { any = any || selects_case(options, row.name, name); });
  return any;
}

bool selects_every_case(const Options& options, const Row& row) {
  if (!has_globs_for_cases(options, row)) return selects_case(options, row.name, "");
  bool every = true;
  list_cases(
      row, [&](const char* name) { every = every && selects_case(options, row.name, name); },
      options.settings.quick);
  return every;
}

void list_selected_cases(const Options& options, const Row& row, Callback<void(const char*)> visit) {
  // --require can bring a test into a quick run, which still leaves out the test's variations.
  Row listed = row;
  listed.needs.in_quick_run = true;
  const auto visit_if_selected = [&](const char* name) {
    if (selects_case(options, row.name, name)) visit(name);
  };
  list_cases(listed, visit_if_selected, options.settings.quick);
}

bool has_pattern_for_cases(const Options& options) {
  return std::any_of(options.patterns.begin(), options.patterns.end(), is_for_cases);
}

PlannedTest plan_test(const Options& options, const Row& row) {
  PlannedTest test{row.name, &row};
  test.required = any_glob(options.required, [&](const char* glob) { return matches_test(glob, row.name); });
  if (options.settings.quick || has_globs_for_cases(options, row)) {
    list_cases(row, [&](const char*) { ++test.unselected_cases; });
    list_selected_cases(options, row, [&](const char*) { --test.unselected_cases; });
  }
  return test;
}

bool make_plan(const Options& options, const Table& table, Plan& plan, Line& error, OnWarning warn) {
  if (!globs_are_valid(options, table, error)) return false;
  size_t first = 0;
  if (options.start_after != nullptr) {
    while (first < table.size() && strcmp(table[first]->name, options.start_after) != 0) ++first;
    if (first++ == table.size()) {
      error.add("--start-after: there is no test '%s'; see --list", options.start_after);
      return false;
    }
  }

  // --require guards a feature, so --quick must leave it at least one test.
  SelectedRows selected(options, table);
  for (const char* glob : options.required) {
    if (!selected.has_match_for(glob)) selected.add_despite_quick(glob);
  }

  // Tests are dealt to the shards before --start-after applies, so that it cannot move a test to another one.
  u64 dealt = 0;
  for (size_t i = 0; i < table.size(); ++i) {
    if (selected.has(i) && dealt++ % options.shards == options.shard - 1 && i >= first)
      plan.add(plan_test(options, *table[i]));
  }
  if (plan.empty()) {
    error.add("--exclude, --quick, --shard and --start-after leave no test to run");
    return false;
  }

  for (const char* glob : options.required) {
    if (!selected.has_match_for(glob))
      warn(Line("--require '%s' matches none of the selected tests", glob).c_str());
  }
  for (const char* glob : options.patterns) {
    if (options.settings.quick && !selected.has_match_for(glob))
      warn(Line("no test that matches '%s' is part of this --quick run", glob).c_str());
  }
  return true;
}

RunOptions describe_run(const Options& options, const Plan& plan, const Expectations& expectations) {
  u32 checksum = expectations.checksum();
  const auto add_to_checksum = [&](const char* word) { checksum = crc32(word, strlen(word) + 1, checksum); };
  for (const PlannedTest& test : plan) {
    add_to_checksum(test.name);
    add_to_checksum(test.required ? "required" : "");
    if (test.unselected_cases != 0) list_selected_cases(options, *test.row, add_to_checksum);
  }

  // Stored result files are compared with this text, so its order and spelling must not change.
  Line text;
  if (options.repeat != 1) text.add(" --repeat %llu", options.repeat);
  if (options.settings.keep_going) text.add(" --keep-going");
  if (options.duration != 0) text.add(" --duration %.10g", options.duration);
  if (options.fail_fast) text.add(" --fail-fast");
  if (options.isolate) text.add(" --isolate");
  if (options.lava) text.add(" --lava");
  text.add("%s", conditions_text(options, shell_word).c_str());
  // A very long text is cut where its line in the header will be.
  const Word start("options: tests=%08x", checksum);
  const Line line = printable(Line("%s%s", start.c_str(), text.c_str()).c_str());
  return {checksum, Line("%s", line.c_str() + start.size())};
}

}  // namespace clmemtest
