// The facts that a run produces. The judge makes these records in a live run, and ResultReader makes the same
// ones from a stored result file.
//
// The strings of a record are valid only during the call that passes it.
#pragma once

#include "harness/core/session.hpp"
#include "runner/records/call_store.hpp"

namespace clmemtest {

constexpr u32 result_format = 3;
constexpr u32 first_format_with_traits = 3;

// A status of an --expect file.
enum class Expected : u8 { pass, fail, crash, timeout, flake, skip };

// "Pass", "Fail" and so on.
const char* status_name(Expected status);
// The status that names this way for a case to end.
Expected status_for(Outcome outcome);

// A case has ended. Over all its rounds a case gets at most one record for passing, and one for each outcome
// and class of failure. It gets no record for passing once it has failed.
struct CaseResult {
  const char* test;
  const char* name;          // `outside_cases` for a failure in no case
  Outcome outcome;           // pass, fail, crash or timeout
  bool is_sequence = false;  // the case is a random sequence

  // The rest is for failures only.
  FindingClass kind = FindingClass::broken;
  Rule rule = Rule::none;      // none if a stored file names a rule that this version lacks
  CallId call = CallId::none;  // the probable cause
  bool known = false;          // an --expect file covers it
  // The case passed in an earlier round, and this record replaces the one for that. A stored file lists such
  // a case only as failed, so its reader never sets this.
  bool replaces_pass = false;
  CaseCalls calls_of_pass = {};
  // A stored file has no finding for this failure, because it is of format 1 or ends too soon. The case, the
  // rule and the call are unknown, and the class is a guess.
  bool from_message_only = false;

  CaseCalls calls = {};  // up to the failure, if there is one
};

enum class NotRunReason : u8 {
  skipped,  // by the cases themselves, for a reason that only a text tells
  listed_as_skip,
  too_many_crashes,
  after_timeout,
  worker_lost_between_cases,
  device_lost,
  run_stopped,
  ruled_out,  // by --without, or by a fault that a random sequence cannot go around
};

// After so many crashes in one round of a test, its other cases are not run.
constexpr u32 most_crashes = 4;

// So many failed cases of one test are explained. At most half of them are known, which leaves room for new
// ones.
constexpr u32 most_explained = 8;

// Empty for NotRunReason::skipped.
const char* reason_text(NotRunReason reason);
NotRunReason reason_with_text(const char* text);

// Selected cases that did not run, in a test that did.
struct CasesNotRun {
  const char* test;
  u32 count;
  NotRunReason reason;
  const char* text;  // the reason in words
};

// A test or case has passed, though an --expect file lists it as failing.
struct UnexpectedPass {
  const char* test;
  const char* case_name;  // null for a whole test
  Expected listed_as;
};

// TAP shows a known failure as a skip, but the totals count the two separately.
enum class TestStatus : u8 { pass, fail, skip, known_failure };

// "pass", "fail" or "skip", as TAP sees the status.
const char* tap_word(TestStatus status);

struct TestResult {
  const char* test;
  TestStatus status;
  const char* reason = "";  // of a skip; for a known failure, the name of the status that covers it
  double seconds = 0;
  u32 unselected_cases = 0;  // left out by patterns, --exclude or --quick
};

// What holds for the whole run. It comes from the options and the device, which a resumed run shares with the
// run before it.
struct RunFacts {
  Line rerun_command;  // repeats a case whose name is put after it
  bool quick = false;
  bool reach_is_unproven = false;          // a pass does not show that any data got to the device
  bool checks_allocations = true;          // there is no --no-fill
  Traits ruled_out;                        // each trait that --without rules out by itself
  List<const char*, 1024> tests_left_out;  // by the user, as a whole or in part
  u32 version = 0;                         // of OpenCL
  u64 capabilities = 0;
  u64 global_memory = 0;
  u64 memory_limit = 0;               // the most that one test may hold, or `unlimited`
  u64 bulk_size = 0;                  // 0 unless it limited the work
  u32 oldest_format = result_format;  // of any result; before format 3, passed cases were not recorded
};

// Gets the records of each test in turn. The test's result comes last.
class RecordSink {
 public:
  virtual void case_ended(const CaseResult& result) = 0;
  virtual void measured(const char* test, const Measure& measure) = 0;
  virtual void cases_not_run(const CasesNotRun& cases) = 0;
  virtual void passed_unexpectedly(const UnexpectedPass& pass) = 0;
  virtual void test_ended(const TestResult& result) = 0;

 protected:
  ~RecordSink() = default;
};

// The number of results with each status, and the checksum of the `end` line.
class Totals {
 public:
  void add(const char* test, TestStatus status);

  u32 results() const { return results_; }
  u32 count(TestStatus status) const { return counts_[static_cast<size_t>(status)]; }
  u32 checksum() const { return checksum_; }

 private:
  u32 counts_[4] = {};
  u32 results_ = 0;
  u32 checksum_ = 0;
};

}  // namespace clmemtest
