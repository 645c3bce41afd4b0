// Searches for the few traits that tell a group of failed cases from the passed ones.
//
// A case matches a combination of traits if one and the same call of it has them all. A good combination
// matches many of the failed cases and few passed ones.
#pragma once

#include "runner/diagnosis/evidence.hpp"

namespace clmemtest {

// A combination of traits, and the weights of the cases that match it.
struct Match {
  Traits traits;
  double failed = 0;
  double passed = 0;
  double suspected = 0;  // failed, and matched by a call of the function that the harness suspects

  // The share of the matching cases that failed.
  double precision() const { return failed == 0 ? 0 : failed / (failed + passed); }
  // It orders combinations as the Ochiai coefficient of spectrum-based fault localization does, but for a
  // preference for the suspected function.
  double rating() const;
  // The information that it takes to name the traits, and to say which of the matching cases failed.
  double bits() const;
};

class TraitSearch {
 public:
  // Says whether the failure of this index belongs to the group.
  using IsMember = Callback<bool(size_t)>;

  explicit TraitSearch(const Evidence& evidence) : evidence_(evidence) {}

  // Each gives an empty combination if the group is empty, or for "all" if it shares no trait.
  // The combination with the best rating. It may leave some of the group out.
  Match best_for_most(IsMember group) const { return best_rated(group, false); }
  // The same among those that all of the group match.
  Match best_for_all(IsMember group) const { return best_rated(group, true); }
  // The combination with the fewest bits that all of the group match.
  Match shortest_for_all(IsMember group) const;

  // Whether the failure can come from a call with these traits.
  bool explains(const Traits& traits, const Failure& failure) const;
  // Whether the case made such a call at all.
  bool made_call(const Traits& traits, const CaseEvidence& evidence) const;
  // The functions of those calls.
  Traits functions_with(const Traits& traits, const CaseEvidence& evidence) const {
    return traits_of_matching_calls(traits, evidence, false).functions();
  }
  // The number of passed cases that match `traits`, and do not match them together with `lacking`.
  u32 count_passes(const Traits& traits, Trait lacking = Trait::none) const;

 private:
  struct Extensions;

  // Visits the best combination of each length, the shortest first.
  void search(IsMember group, bool must_match_all, Callback<void(const Match&)> visit) const;
  Match best_rated(IsMember group, bool must_match_all) const;
  void count_extensions(const Traits& traits, IsMember group, Extensions& counts) const;
  Traits traits_of_matching_calls(const Traits& traits, const CaseEvidence& evidence, bool passed) const;

  const Evidence& evidence_;
};

}  // namespace clmemtest
