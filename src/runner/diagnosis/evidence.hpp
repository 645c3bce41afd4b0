// What the cases of a run did, and how they ended: all that faults and features are derived from.
#pragma once

#include "runner/records/call_store.hpp"
#include "runner/records/records.hpp"
#include "suites/table.hpp"

namespace clmemtest {

struct CaseEvidence {
  CaseCalls calls;
  Traits any_call;  // every trait that one of its calls has
  u32 test;         // an index into Evidence::tests()
  float weight;
  bool is_long_sequence;  // a random sequence with many different calls
};

struct Failure {
  CaseEvidence evidence;
  const char* name;  // of the case
  FindingClass kind;
  Rule rule;
  CallId call;  // the function that failed, or that the harness suspects
  bool known;
  bool has_finding;  // false for a failure of which a stored file has only the message
};

// For each trait, the weight of the first `passes` passed cases that have it in one call together with
// `traits`.
struct PassWeights {
  Traits traits;
  size_t passes;
  double of_trait[trait_count];
};

struct TestEvidence {
  Text<64> name;
  u32 cases_not_run = 0;         // not counting those that skipped themselves
  bool has_listed_skip = false;  // an --expect file lists some of its cases as Skip
};

// It has room for several default runs. It starts as all zeros, so in static storage only the part that
// is used costs memory.
class Evidence : NonCopyable {
 public:
  static constexpr size_t most_cases = 160000;  // that passed, and as many that failed
  // A resumed file can have results of tests that this program lacks.
  static constexpr size_t most_results = 2 * most_tests;

  void add_case(const CaseResult& result);
  void add_cases_not_run(const CasesNotRun& cases);
  void end_test(const char* name);

  CallStore& calls() { return calls_; }
  const CallStore& calls() const { return calls_; }
  Span<const CaseEvidence> passes() const { return {passes_.begin(), passes_.size()}; }
  Span<const Failure> failures() const { return {failures_.begin(), failures_.size()}; }
  Span<const TestEvidence> tests() const { return {tests_.begin(), tests_.size()}; }
  const char* test_of(const Failure& failure) const { return tests_[failure.evidence.test].name.c_str(); }
  // The pattern that runs the failure again: TEST/CASE, or TEST where the case is not known.
  Phrase rerun_name(const Failure& failure) const;
  // The search for faults asks for the same combinations again and again, and runs before each random
  // sequence. So it keeps its sums here, and adds only the passes that are new. The result starts anew if it
  // had to make room.
  PassWeights& weights_for(const Traits& traits) const;
  // Whether a passed case, or the calls of any case, found no room.
  bool is_incomplete() const { return dropped_a_pass_ || calls_.overflowed(); }

 private:
  CallStore calls_;
  List<CaseEvidence, most_cases> passes_;
  List<Failure, most_cases> failures_;
  List<TestEvidence, most_results> tests_;
  List<char, 30 * most_cases> names_;  // of the failures
  mutable PassWeights weights_[1024] = {};
  bool dropped_a_pass_ = false;

  // Of the test that has not ended yet.
  size_t first_pass_ = 0;
  size_t first_failure_ = 0;
  u32 cases_not_run_ = 0;
  bool has_listed_skip_ = false;
};

}  // namespace clmemtest
