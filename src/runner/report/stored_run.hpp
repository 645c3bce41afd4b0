// What a stored result file says of its run, apart from the records of its tests.
#pragma once

#include "runner/records/records.hpp"
#include "suites/table.hpp"

namespace clmemtest {

using TestName = Text<80>;

// The lines of the header that tell one device and driver from another.
struct DeviceIdentity {
  Line platform;
  Line device;
  Line driver;
};

// The `fail`, `crash` and `timeout` lines of a test that no finding has followed.
struct BareMessages {
  u32 outcomes = 0;                           // a bit for each Outcome
  FindingClass worst = FindingClass::broken;  // a guess from the wording
  Outcome worst_outcome = Outcome::fail;
  bool has_broken = false;  // one of them is of a kind that is never a known failure

  bool empty() const { return outcomes == 0; }
  bool has(Outcome outcome) const { return (outcomes >> static_cast<u32>(outcome) & 1) != 0; }
  void add(Outcome outcome, FindingClass kind);
  void add(const BareMessages& other);
  // The one record that stands for all of them.
  CaseResult as_record(const char* test, bool known) const;
};

// The test that the file has begun and given no result.
struct UnfinishedTest {
  TestName name;      // empty if there is none
  bool died = false;  // nothing says why it has no result, so the machine died or the program was killed
  bool has_new_failure = false;
  Expected first_known_failure = Expected::pass;  // how it ended, or Pass if there is none
  BareMessages messages;
};

struct StoredRun {
  Word version;
  u32 format = 0;
  bool has_seed = false;
  u64 seed = 0;
  bool has_options = false;
  u32 tests_checksum = 0;
  Line options;  // what follows the checksum in the `options` line
  Line inputs;
  DeviceIdentity identity;
  u64 bulk_size = 0;  // that the run chose; 0 if it did not
  bool reach_is_unproven = false;

  u64 planned_tests = 0;
  List<TestName, 2 * most_tests> finished_tests;
  Totals totals;
  UnfinishedTest unfinished;
  bool has_begun = false;  // some test has started
  bool has_ended = false;

  // The start of the file, up to where the run goes on. It lacks a line that is incomplete, and the lines
  // which will be written again: a summary with no end, or what leads up to a result that is missing.
  Span<const char> text;
};

}  // namespace clmemtest
