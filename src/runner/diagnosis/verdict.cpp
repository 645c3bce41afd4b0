// The verdict: one word for scripts, and a few sentences that say what is wrong and how far the run looked.
#include "runner/diagnosis/summary.hpp"

namespace clmemtest {
namespace {

constexpr size_t most_features_named = 3;

// In the order of FindingClass.
constexpr const char* complaints[] = {
    "The driver gives wrong data",
    "The driver crashes",
    "The driver hangs",
    "The driver refuses legal calls",
    "The driver does not free memory",
    "The driver answers queries wrongly",
    "The driver mishandles illegal calls, which a correct program never makes",
    "Some tests could not do their job, which says nothing about the driver",
};

const Fault* worst_fault(const Conclusions& run, bool known) {
  for (const Fault& fault : run.finder.faults()) {
    if (fault.known == known) return &fault;
  }
  return nullptr;
}

size_t count_features(const Conclusions& run, FeatureState::State state) {
  size_t count = 0;
  for (const FeatureState& feature : run.features) count += feature.state == state ? 1 : 0;
  return count;
}

// " with maps, fills and 2 more", for the new faults of one class.
Phrase features_of_class(const Conclusions& run, FindingClass kind) {
  List<const char*, 64> names;
  u64 named = 0;
  for (size_t fault = 0; fault < run.finder.faults().size(); ++fault) {
    if (run.finder.faults()[fault].known || run.finder.faults()[fault].kind != kind) continue;
    const u64 unsafe = features_made_unsafe_by(fault, run.evidence, run.finder) & ~named;
    named |= unsafe;
    for (size_t i = 0; i < run.features.size(); ++i) {
      if ((unsafe >> i & 1) != 0) names.add(run.features[i].feature->name);
    }
  }
  Phrase text;
  const size_t shown = min(names.size(), most_features_named);
  for (size_t i = 0; i < shown; ++i)
    text.add("%s%s", i == 0 ? " with " : i + 1 == names.size() ? " and " : ", ", names[i]);
  if (shown < names.size()) text.add(" and %zu more", names.size() - shown);
  return text;
}

void add_complaint(const Conclusions& run, FindingClass kind, Line& text) {
  text.add("%s %s%s.", class_name(kind), complaints[static_cast<size_t>(kind)],
           features_of_class(run, kind).c_str());
  const Fault* known = worst_fault(run, true);
  if (kind != FindingClass::data && kind != FindingClass::broken)
    text.add(" No %swrong data was seen.",
             known != nullptr && known->kind == FindingClass::data ? "new " : "");
  const Span<const Fault> faults = run.finder.faults();
  if (kind != FindingClass::broken && faults[faults.size() - 1].kind == FindingClass::broken)
    text.add(" Some tests could not do their job.");
}

// What a run that found nothing new has not looked at.
void add_limits(const Conclusions& run, Line& text) {
  if (run.counts.memory_touched != 0) {
    text.add(" It touched %s of %s.", size_text(run.counts.memory_touched).c_str(),
             size_text(run.facts.global_memory).c_str());
  }
  bool ran_a_kernel = run.facts.oldest_format < first_format_with_traits;
  for (const CaseEvidence& pass : run.evidence.passes())
    ran_a_kernel = ran_a_kernel || pass.any_call.has(Trait::kernel);
  if (!ran_a_kernel) text.add(" No kernel was tested.");
  if (run.counts.cases_not_run != 0)
    text.add(" %s did not run.", counted(run.counts.cases_not_run, "case").c_str());
}

}  // namespace

RunVerdict verdict_of(const Conclusions& run) {
  const Fault* worst = worst_fault(run, false);
  const Fault* known = worst_fault(run, true);
  const bool has_passes = run.evidence.passes().size() != 0 || run.counts.tests.count(TestStatus::pass) != 0;
  Line text;
  Colour colour = Colour::green;
  if (worst != nullptr) {
    colour = colour_of(worst->kind);
    add_complaint(run, worst->kind, text);
  } else if (known != nullptr) {
    text.add("clean Nothing new was found.");
  } else if (has_passes) {
    text.add("clean No fault was found.");
  } else {
    colour = Colour::yellow;
    text.add("untested Nothing was compared, so this run says nothing about the driver.");
  }
  if (known != nullptr) text.add(" Known faults remain, at worst of the class %s.", class_name(known->kind));
  if (has_passes) {
    text.add(" Features: %zu ok, %zu to avoid, %zu untested.", count_features(run, FeatureState::ok),
             count_features(run, FeatureState::avoid), count_features(run, FeatureState::untested));
    if (worst == nullptr) add_limits(run, text);
    if (run.facts.quick) text.add(" A run without --quick looks further.");
    if (run.facts.reach_is_unproven)
      text.add(" A pass does not show that the device was reached: see the reach line.");
  }
  if (run.facts.oldest_format < first_format_with_traits)
    text.add(" The resumed results have no traits, so they cannot show what is safe.");
  if (run.evidence.is_incomplete()) text.add(" There were too many cases to take all into account.");
  if (run.counts.unexpected_passes != 0)
    text.add(" The --expect file lists failures that are gone: update it.");
  return {text, colour};
}

}  // namespace clmemtest
