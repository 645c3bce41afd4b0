#include "runner/diagnosis/diagnosis.hpp"

#include <cstring>

namespace clmemtest {
namespace {

constexpr size_t longest_list_of_cases = 800;

Line passing_text(const Fault& fault) {
  if (!fault.has_nearest_pass) return Line("unknown");
  Line text = traits_text(fault.passing_traits, ", ");
  return text.add("%snot %s", text.empty() ? "" : ", ", trait_name(fault.lacking).c_str());
}

}  // namespace

void Diagnosis::case_ended(const CaseResult& result) { evidence_.add_case(result); }

// The alloc_ tests report what they reached, and the ram_ tests their size.
void Diagnosis::measured(const char* /*test*/, const Measure& measure) {
  const char* key = measure.key.c_str();
  if (const char* after_bank = strrchr(key, '.')) key = after_bank + 1;
  if (strcmp(measure.unit.c_str(), "MiB") != 0 || !(measure.value > 0 && measure.value < 1e12)) return;
  const auto bytes = static_cast<u64>(measure.value * MiB);
  if (strcmp(key, "reached") == 0) allocated_ = max(allocated_, bytes);
  if (strcmp(key, "size") == 0) ram_checked_ = max(ram_checked_, bytes);
}

void Diagnosis::cases_not_run(const CasesNotRun& cases) {
  if (cases.reason == NotRunReason::ruled_out) {
    counts_.cases_ruled_out += cases.count;
  } else if (cases.reason != NotRunReason::skipped) {
    counts_.cases_not_run += cases.count;
  }
  evidence_.add_cases_not_run(cases);
}

void Diagnosis::passed_unexpectedly(const UnexpectedPass& pass) {
  if (counts_.unexpected_passes++ != 0) return;
  counts_.first_unexpected_pass = Phrase("%s", pass.test);
  if (pass.case_name != nullptr) counts_.first_unexpected_pass.add("/%s", pass.case_name);
}

void Diagnosis::test_ended(const TestResult& result) {
  counts_.tests.add(result.test, result.status);
  evidence_.end_test(result.test);
}

void Diagnosis::for_each_fault_to_avoid(Callback<void(const Traits&)> visit, bool leaks_too) {
  if (failures_at_last_search_ != evidence_.failures().size()) finder_.find(evidence_);
  failures_at_last_search_ = evidence_.failures().size();
  for (const Fault& fault : finder_.faults()) {
    // The traits of a single random sequence are little more than a guess. So are those that nearly always
    // pass, and avoiding them could rule out most calls.
    const bool is_guess =
        (fault.failures == 1 && evidence_.failures()[fault.example].evidence.is_long_sequence) ||
        fault.passes > 100 * fault.failures;
    const bool spoils = affects_later_calls(fault.kind) || (leaks_too && fault.kind == FindingClass::leak);
    if (spoils && !fault.traits.empty() && !is_guess) visit(fault.traits);
  }
}

void Diagnosis::print_fault(size_t index, LineSink& sink) const {
  const Fault& fault = finder_.faults()[index];
  const Failure& example = evidence_.failures()[fault.example];
  Line text("%zu %s %s; fails when: %s; passes when: %s", index + 1, class_name(fault.kind),
            fault.known ? "known" : "new",
            fault.traits.empty() ? "unknown" : traits_text(fault.traits, ", ").c_str(),
            passing_text(fault).c_str());
  text.add("; rule: %s; cases: %u", example.rule != Rule::none ? rule_id(example.rule).c_str() : "unknown",
           fault.failures);
  if (fault.passes != 0) text.add("; seen in: %u of %u cases", fault.failures, fault.failures + fault.passes);
  if (example.call != CallId::none) text.add("; suspect: %s", call_name(example.call));
  sink.print(Key::fault, text.add("; rerun: %s", evidence_.rerun_name(example).c_str()).c_str());
}

void Diagnosis::print_findings_of(size_t index, LineSink& sink) const {
  Line names;
  const auto end_line = [&] {
    if (!names.empty()) sink.print(Key::explains, Line("%zu%s", index + 1, names.c_str()).c_str());
    names = {};
  };
  for (size_t i = 0; i < evidence_.failures().size(); ++i) {
    const Failure& failure = evidence_.failures()[i];
    if (finder_.fault_of(i) != index || !failure.has_finding) continue;
    names.add(" %s/%s", evidence_.test_of(failure), failure.name);
    if (names.size() >= longest_list_of_cases) end_line();
  }
  end_line();
}

void Diagnosis::print(const RunFacts& facts, LineSink& sink) {
  // With --no-fill the alloc_ tests check only a few bytes of what they reach.
  counts_.memory_touched = max(ram_checked_, facts.checks_allocations ? allocated_ : 0);
  finder_.find(evidence_);
  for (size_t i = 0; i < finder_.faults().size(); ++i) {
    print_fault(i, sink);
    print_findings_of(i, sink);
  }
  const FeatureStates features = judge_features(evidence_, finder_, facts);
  for (const FeatureState& feature : features) {
    Line text("%s %s", feature.feature->name, FeatureState::name_of(feature.state));
    if (!feature.faults.empty()) text.add("; faults: %s", feature.faults.c_str());
    if (*feature.why != '\0') text.add("; why: %s", feature.why);
    sink.print(Key::feature, text.c_str());
  }
  const Conclusions conclusions = {evidence_, finder_, features, counts_, facts};
  const RunVerdict verdict = verdict_of(conclusions);
  print_summary(conclusions, verdict, sink);
  sink.print_in_colour(Key::verdict, verdict.text.c_str(), verdict.colour);
}

}  // namespace clmemtest
