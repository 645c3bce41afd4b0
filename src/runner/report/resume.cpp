#include "runner/report/resume.hpp"

#include <algorithm>
#include <cstring>

namespace clmemtest {
namespace {

bool same(const Line& a, const Line& b) { return strcmp(a.c_str(), b.c_str()) == 0; }

const Row* find_row(const Table& table, const char* name) {
  const auto* found =
      std::find_if(table.begin(), table.end(), [&](const Row* row) { return strcmp(row->name, name) == 0; });
  return found != table.end() ? *found : nullptr;
}

// A test of the stored run that the patterns and --exclude of this run rule out, or null. Shards and --quick
// do not count, since they pick other tests in another version.
const char* find_unselected_test(const StoredRun& stored, const Options& options, const Table& table) {
  const auto is_ruled_out = [&](const TestName& name) {
    const Row* row = find_row(table, name.c_str());
    return row != nullptr && !selects_any_case(options, *row);
  };
  for (const TestName& name : stored.finished_tests) {
    if (is_ruled_out(name)) return name.c_str();
  }
  return is_ruled_out(stored.unfinished.name) ? stored.unfinished.name.c_str() : nullptr;
}

}  // namespace

bool has_same_options(const StoredRun& stored, const Options& options, const RunOptions& run,
                      const Table& table, Line& problem) {
  // The checksum of the tests depends on the table, so only the same version can compare it.
  const bool same_version =
      stored.format == result_format && strcmp(stored.version.c_str(), CLMEMTEST_VERSION) == 0;
  const bool same_tests = !same_version || stored.tests_checksum == run.tests_checksum;
  if (stored.has_options && !(same_tests && same(stored.options, run.text))) {
    problem.add("is from other options or tests: it has 'tests=%08x%s', and this run has 'tests=%08x%s'",
                stored.tests_checksum, stored.options.c_str(), run.tests_checksum, run.text.c_str());
  } else if (const char* test = find_unselected_test(stored, options, table)) {
    problem.add("is from other options or tests: it has %s, which this run does not select", test);
  } else if (stored.has_seed && options.seed_given && stored.seed != options.settings.seed) {
    problem.add("is from seed %llu, not %llu", stored.seed, options.settings.seed);
  }
  return problem.empty();
}

bool has_same_device(const StoredRun& stored, const DeviceIdentity& identity, const char* inputs,
                     Line& problem) {
  if (!same(stored.identity.platform, identity.platform) || !same(stored.identity.device, identity.device) ||
      !same(stored.identity.driver, identity.driver)) {
    problem.add("is from another device or driver");
  } else if (stored.format >= 3 && strcmp(stored.inputs.c_str(), inputs) != 0) {
    problem.add(
        "is from a bitstream or kernel binary with other contents: it has '%s', and this run has '%s'",
        stored.inputs.c_str(), inputs);
  }
  return problem.empty();
}

Plan plan_to_resume(const StoredRun& stored, const Options& options, const Plan& plan, const Table& table) {
  Plan resumed;
  const char* unfinished = stored.unfinished.name.c_str();
  if (*unfinished != '\0') {
    const Row* row = find_row(table, unfinished);
    resumed.add(row != nullptr ? plan_test(options, *row) : PlannedTest{unfinished});
  }
  for (const PlannedTest& test : plan) {
    const auto is_this_test = [&](const TestName& name) { return strcmp(name.c_str(), test.name) == 0; };
    if (strcmp(test.name, unfinished) == 0) continue;
    resumed.add(test).has_result = stored.has_ended || std::any_of(stored.finished_tests.begin(),
                                                                   stored.finished_tests.end(), is_this_test);
  }
  return resumed;
}

u64 count_planned_results(const StoredRun& stored, const Plan& plan) {
  return stored.totals.results() +
         std::count_if(plan.begin(), plan.end(), [](const PlannedTest& test) { return !test.has_result; });
}

CaseReport failure_of_dead_machine(const PlannedTest& test) {
  // The row of a test of illegal calls names their rule, and so does that of a test of one of our policies.
  const Rule rule = test.row != nullptr ? test.row->rule : Rule::none;
  const bool is_its_own = class_of(rule) == FindingClass::validation || class_of(rule) == FindingClass::crash;
  return failure_outside_cases(Outcome::crash, is_its_own ? rule : Rule::legal_call_survives);
}

}  // namespace clmemtest
