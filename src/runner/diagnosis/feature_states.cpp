#include "runner/diagnosis/feature_states.hpp"

namespace clmemtest {
namespace {

// What became of the cases in the tests that are about one feature.
struct OwnCases {
  u32 passed = 0;  // and used the feature
  u32 failed = 0;  // on legal calls
  u32 not_run = 0;
  bool has_listed_skip = false;
  bool has_unexplained_failure = false;
};

bool is_worse_than_query(FindingClass kind) { return kind < FindingClass::query; }

OwnCases count_own_cases(const Feature& feature, const Evidence& evidence, const FaultFinder& finder) {
  OwnCases own;
  bool is_own[Evidence::most_results + 1] = {};
  for (size_t test = 0; test < evidence.tests().size(); ++test) {
    is_own[test] = feature.is_about(evidence.tests()[test].name.c_str());
    if (!is_own[test]) continue;
    own.not_run += evidence.tests()[test].cases_not_run;
    own.has_listed_skip = own.has_listed_skip || evidence.tests()[test].has_listed_skip;
  }
  for (const CaseEvidence& pass : evidence.passes()) {
    if (is_own[pass.test] && (feature.traits.empty() || pass.any_call.has_any(feature.traits))) ++own.passed;
  }
  for (size_t i = 0; i < evidence.failures().size(); ++i) {
    const Failure& failure = evidence.failures()[i];
    const bool counts = is_worse_than_query(failure.kind) || failure.kind == FindingClass::broken;
    if (!counts || !is_own[failure.evidence.test]) continue;
    ++own.failed;
    // Without traits of its own, a feature cannot be told from whatever else has failed its tests.
    if (feature.traits.empty() || finder.faults()[finder.fault_of(i)].traits.empty())
      own.has_unexplained_failure = true;
  }
  return own;
}

bool is_absent(const Feature& feature, const RunFacts& facts) {
  return facts.version < feature.version ||
         (feature.capabilities != 0 && (facts.capabilities & feature.capabilities) == 0);
}

// Why the run shows too little of a feature that no fault names. Null if it shows enough.
const char* lack_of_evidence(const Feature& feature, const OwnCases& own, const RunFacts& facts) {
  if (!feature.traits.empty() && facts.ruled_out.has_all(feature.traits)) return "ruled out by --without";
  for (const char* test : facts.tests_left_out) {
    if (feature.is_about(test)) return "not all of its tests and cases were run";
  }
  if (own.has_listed_skip) return "some of its cases are listed as Skip";
  if (own.has_unexplained_failure) return "its tests failed, and the run cannot tell whether it is the cause";
  if (own.failed + own.not_run > own.passed)
    return "most of its cases failed for other faults, or did not run";
  if (own.passed == 0)
    return facts.oldest_format < first_format_with_traits ? "the resumed file does not say which cases passed"
                                                          : "no case used it";
  if (feature.traits.has(Trait::sub_device) && (facts.capabilities & other_devices) != 0)
    return "the tests of several devices took the platform's root devices instead";
  if (feature.needs_full_budget && facts.reach_is_unproven)
    return "the data may never have reached the device";
  const u64 budget = facts.bulk_size != 0 ? facts.bulk_size : facts.memory_limit;
  const bool has_usual_budget = budget >= min(default_budget, facts.global_memory / 2);
  if (feature.needs_full_budget && (facts.quick || !has_usual_budget || !facts.checks_allocations))
    return "too little of the memory was checked";
  return nullptr;
}

}  // namespace

const char* FeatureState::name_of(State state) {
  constexpr const char* names[] = {"avoid", "ok", "untested", "absent"};
  return names[state];
}

u64 features_made_unsafe_by(size_t fault, const Evidence& evidence, const FaultFinder& finder) {
  const Fault& found = finder.faults()[fault];
  if (!is_worse_than_query(found.kind) || found.traits.empty()) return 0;
  u64 unsafe = features_named_by(found.traits);
  // A feature without traits is named by wrong data in its own tests, unless the fault is about a feature
  // that those tests merely use.
  const Span<const Feature> features = all_features();
  for (size_t i = 0; i < features.size(); ++i) {
    const bool is_specific = features[i].breadth == Feature::ordinary && !features[i].needs_full_budget;
    if (is_specific && (unsafe >> i & 1) != 0) return unsafe;
  }
  for (size_t i = 0; i < features.size(); ++i) {
    for (size_t f = 0; features[i].traits.empty() && f < evidence.failures().size(); ++f) {
      const Failure& failure = evidence.failures()[f];
      if (finder.fault_of(f) == fault && failure.kind == FindingClass::data &&
          features[i].is_about(evidence.test_of(failure)))
        unsafe |= 1ULL << i;
    }
  }
  return unsafe;
}

FeatureStates judge_features(const Evidence& evidence, const FaultFinder& finder, const RunFacts& facts) {
  FeatureStates states;
  for (const Feature& feature : all_features()) states.add({&feature});
  for (size_t fault = 0; fault < finder.faults().size(); ++fault) {
    const u64 unsafe = features_made_unsafe_by(fault, evidence, finder);
    for (size_t i = 0; i < states.size(); ++i) {
      Phrase& numbers = states[i].faults;
      if ((unsafe >> i & 1) != 0 && numbers.size() < 180)
        numbers.add("%s%zu", numbers.empty() ? "" : ", ", fault + 1);
    }
  }
  for (FeatureState& state : states) {
    const Feature& feature = *state.feature;
    const OwnCases own = count_own_cases(feature, evidence, finder);
    if (!state.faults.empty()) {
      state.state = FeatureState::avoid;
    } else if (own.passed == 0 && is_absent(feature, facts)) {
      state.state = FeatureState::absent;
    } else if (const char* why = lack_of_evidence(feature, own, facts)) {
      state.why = why;
    } else {
      state.state = FeatureState::ok;
    }
  }
  return states;
}

}  // namespace clmemtest
