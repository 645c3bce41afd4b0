#include "runner/diagnosis/evidence.hpp"

#include <cmath>
#include <cstring>

namespace clmemtest {
namespace {

// A random sequence that has been shrunk to so few different calls says as much as any other case.
constexpr u32 calls_of_a_plain_case = 48;

// The cases of one test are much alike: sixty image formats that fail say more than one, but not sixty times
// as much. So N cases of a test that ended the same way together weigh the square root of N.
float weight_among(size_t cases) { return 1 / std::sqrt(static_cast<float>(max(1, cases))); }

}  // namespace

void Evidence::add_case(const CaseResult& result) {
  CaseEvidence evidence = {result.calls,
                           {},
                           static_cast<u32>(tests_.size()),
                           1,
                           result.is_sequence && result.calls.count > calls_of_a_plain_case};
  for (const u32 number : calls_.numbers_of(result.calls)) evidence.any_call |= calls_[number];
  if (result.outcome == Outcome::pass) {
    if (!passes_.try_add(evidence)) dropped_a_pass_ = true;
    return;
  }
  for (size_t i = first_pass_; result.replaces_pass && i < passes_.size(); ++i) {
    if (passes_[i].calls.first != result.calls_of_pass.first) continue;
    passes_.remove(i);
    break;
  }
  const char* name = names_.end();
  for (const char letter : Span(result.name, strlen(result.name) + 1)) names_.add(letter);
  failures_.add(
      {evidence, name, result.kind, result.rule, result.call, result.known, !result.from_message_only});
}

PassWeights& Evidence::weights_for(const Traits& traits) const {
  PassWeights& weights = weights_[traits.hash() % count_of(weights_)];
  // Passes of a test that has not ended may still be replaced.
  if (!(weights.traits == traits) || first_pass_ != passes_.size()) weights = {traits, 0, {}};
  return weights;
}

Phrase Evidence::rerun_name(const Failure& failure) const {
  return failure.has_finding ? Phrase("%s/%s", test_of(failure), failure.name)
                             : Phrase("%s", test_of(failure));
}

void Evidence::add_cases_not_run(const CasesNotRun& cases) {
  if (cases.reason != NotRunReason::skipped) cases_not_run_ += cases.count;
  if (cases.reason == NotRunReason::listed_as_skip) has_listed_skip_ = true;
}

void Evidence::end_test(const char* name) {
  const float pass_weight = weight_among(passes_.size() - first_pass_);
  const float failure_weight = weight_among(failures_.size() - first_failure_);
  while (first_pass_ < passes_.size()) passes_[first_pass_++].weight = pass_weight;
  while (first_failure_ < failures_.size()) failures_[first_failure_++].evidence.weight = failure_weight;
  tests_.add({Text<64>("%s", name), cases_not_run_, has_listed_skip_});
  cases_not_run_ = 0;
  has_listed_skip_ = false;
}

}  // namespace clmemtest
