#include "runner/diagnosis/trait_search.hpp"

#include <cmath>

namespace clmemtest {
namespace {

constexpr size_t most_traits = 5;
// So many of the best combinations of each length are extended by a further trait.
constexpr size_t search_width = 6;

// A further trait has to improve the rating by this factor.
constexpr double gain_per_trait = 1.1;
constexpr double bonus_for_suspect = 0.25;
constexpr double bits_of_a_trait = 4;

// A case that passed beside a failed one, in the same test, differs from it in little and was as likely to
// show the fault. A random sequence overwrites most of its data unchecked, so its pass says less.
constexpr double weight_in_failed_test = 2;
constexpr double weight_of_sequence = 0.25;

constexpr Traits illegal_traits = {Trait::illegal,       Trait::illegal_range,     Trait::illegal_empty,
                                   Trait::illegal_pitch, Trait::illegal_alignment, Trait::illegal_overlap,
                                   Trait::illegal_flags, Trait::illegal_access};

// An error code or an answer comes from one call. Wrong data or a crash may come from any earlier one.
Traits traits_of_failed_call(const Failure& failure) {
  if (failure.kind == FindingClass::validation) return Trait::illegal;
  const bool is_answer = failure.kind == FindingClass::refusal || failure.kind == FindingClass::query;
  const bool in_case = failure.call != CallId::none && failure.evidence.any_call.has(trait_of(failure.call));
  return is_answer && in_case ? Traits(failure.call) : Traits();
}

using Best = List<Match, search_width>;

// Keeps the list sorted by rating. Of two equal ones the earlier stays in front.
void offer(Best& best, const Match& match) {
  for (const Match& other : best) {
    if (other.traits == match.traits) return;
  }
  if (!best.try_add(match)) {
    if (match.rating() <= best.last().rating()) return;
    best.last() = match;
  }
  for (size_t i = best.size() - 1; i > 0 && best[i].rating() > best[i - 1].rating(); --i) {
    const Match above = best[i - 1];
    best[i - 1] = best[i];
    best[i] = above;
  }
}

}  // namespace

double Match::rating() const { return (failed + bonus_for_suspect * suspected) * precision(); }

double Match::bits() const {
  const double of_passed = passed == 0 ? 0 : passed * std::log2(1 - precision());
  return bits_of_a_trait * static_cast<double>(traits.size()) - failed * std::log2(precision()) - of_passed;
}

// For each trait, the cases that would match if it were added to a combination.
struct TraitSearch::Extensions {
  double failed[trait_count] = {};
  double passed[trait_count] = {};
  double suspected[trait_count] = {};
  double group = 0;
};

// All traits of the calls that have `traits`.
Traits TraitSearch::traits_of_matching_calls(const Traits& traits, const CaseEvidence& evidence,
                                             bool passed) const {
  Traits together;
  if (!evidence.any_call.has_all(traits)) return together;
  const bool about_legal_calls = passed && !traits.has_any(illegal_traits);
  for (const u32 number : evidence_.calls().numbers_of(evidence.calls)) {
    const Traits& call = evidence_.calls()[number];
    if (!call.has_all(traits)) continue;
    // That an illegal call was refused does not show that the legal form of it works.
    together |= about_legal_calls && call.has(Trait::illegal) ? call & illegal_traits : call;
  }
  return together;
}

void TraitSearch::count_extensions(const Traits& traits, IsMember group, Extensions& counts) const {
  const Span<const Failure> failures = evidence_.failures();
  Traits seen;
  bool failed_in[Evidence::most_results + 1] = {};
  for (size_t i = 0; i < failures.size(); ++i) {
    if (!group(i)) continue;
    const CaseEvidence& evidence = failures[i].evidence;
    const Traits together =
        traits_of_matching_calls(traits | traits_of_failed_call(failures[i]), evidence, false);
    together.for_each([&](Trait trait) { counts.failed[static_cast<size_t>(trait)] += evidence.weight; });
    if (failures[i].call != CallId::none) {
      (together & traits_of_matching_calls(traits | failures[i].call, evidence, false))
          .for_each([&](Trait trait) { counts.suspected[static_cast<size_t>(trait)] += evidence.weight; });
    }
    counts.group += evidence.weight;
    seen |= together;
    failed_in[evidence.test] = true;
  }
  if (seen.empty()) return;
  const auto add_pass = [&](const CaseEvidence& pass, double factor, double* sums) {
    const double weight = factor * pass.weight * (pass.is_long_sequence ? weight_of_sequence : 1);
    traits_of_matching_calls(traits, pass, true).for_each([&](Trait trait) {
      sums[static_cast<size_t>(trait)] += weight;
    });
  };
  PassWeights& all = evidence_.weights_for(traits);
  while (all.passes < evidence_.passes().size()) add_pass(evidence_.passes()[all.passes++], 1, all.of_trait);
  for (const CaseEvidence& pass : evidence_.passes()) {
    if (failed_in[pass.test]) add_pass(pass, weight_in_failed_test - 1, counts.passed);
  }
  for (size_t i = 0; i < trait_count; ++i) counts.passed[i] += all.of_trait[i];
}

void TraitSearch::search(IsMember group, bool must_match_all, Callback<void(const Match&)> visit) const {
  Best shorter;
  shorter.add({});
  for (size_t length = 1; length <= most_traits; ++length) {
    Best longer;
    for (const Match& base : shorter) {
      Extensions counts;
      count_extensions(base.traits, group, counts);
      for (size_t i = 0; i < trait_count; ++i) {
        const Match match = {base.traits | static_cast<Trait>(i), counts.failed[i], counts.passed[i],
                             counts.suspected[i]};
        const bool narrows = base.traits.empty() || match.passed < base.passed;
        if (match.failed != 0 && narrows && (!must_match_all || match.failed >= counts.group))
          offer(longer, match);
      }
    }
    if (longer.empty()) return;
    visit(longer[0]);
    shorter = longer;
  }
}

Match TraitSearch::best_rated(IsMember group, bool must_match_all) const {
  Match best;
  search(group, must_match_all, [&](const Match& match) {
    const double more_traits = static_cast<double>(match.traits.size() - best.traits.size());
    if (match.rating() > best.rating() * std::pow(gain_per_trait, more_traits)) best = match;
  });
  return best;
}

Match TraitSearch::shortest_for_all(IsMember group) const {
  Match best;
  search(group, true, [&](const Match& match) {
    if (best.traits.empty() || match.bits() < best.bits()) best = match;
  });
  return best;
}

bool TraitSearch::explains(const Traits& traits, const Failure& failure) const {
  return made_call(traits | traits_of_failed_call(failure), failure.evidence);
}

bool TraitSearch::made_call(const Traits& traits, const CaseEvidence& evidence) const {
  return !traits_of_matching_calls(traits, evidence, false).empty();
}

u32 TraitSearch::count_passes(const Traits& traits, Trait lacking) const {
  u32 count = 0;
  for (const CaseEvidence& pass : evidence_.passes()) {
    const Traits together = traits_of_matching_calls(traits, pass, true);
    if (!together.empty() && together.has_all(traits) && (lacking == Trait::none || !together.has(lacking)))
      ++count;
  }
  return count;
}

}  // namespace clmemtest
