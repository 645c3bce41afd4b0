// Sorts the failed cases of a run into faults, so that one bug of the driver is one fault.
//
// It takes the combination of traits that explains the most failures, removes those, and repeats (Liblit and
// others, "Scalable statistical bug isolation", 2005). A race fails few of the cases that could show it, and
// so would come out in pieces; two faults are therefore joined wherever one description of both is shorter.
#pragma once

#include "runner/diagnosis/trait_search.hpp"

namespace clmemtest {

// Whether a fault of this class can upset whatever a case does after it.
constexpr bool affects_later_calls(FindingClass kind) { return kind < FindingClass::leak; }

struct Fault {
  FindingClass kind = {};  // it may have cases of other classes too
  Traits traits;           // empty if the run cannot tell
  // The nearest thing that passes has `passing_traits` and lacks `lacking`.
  bool has_nearest_pass = false;
  Traits passing_traits;
  Trait lacking = {};
  u32 failures = 0;
  u32 passes = 0;      // cases that have its traits, and passed all the same
  size_t example = 0;  // the failure that shows it best
  bool known = false;  // expectations cover all of its cases
};

// It is large and starts as all zeros, like Evidence.
class FaultFinder : NonCopyable {
 public:
  // After so many faults, the remaining failures get no traits.
  static constexpr size_t most_described = 100;

  // Replaces the result of an earlier call.
  void find(const Evidence& evidence);

  // The worst class first, and within a class the fault with the most cases.
  Span<const Fault> faults() const { return {faults_.begin(), faults_.size()}; }
  // The index of a failure's fault.
  size_t fault_of(size_t failure) const { return group_of_[failure].fault; }

 private:
  // Failures that belong together, while the faults are being found.
  struct Group {
    Match match;
    double bits;  // of its shortest description
    FindingClass kind;
    bool alive;  // it has not been joined to another
  };
  struct Membership {
    uint16_t group;  // its index plus 1, or 0 for none
    uint16_t fault;
    bool defines_traits;  // the group's traits were derived from this failure, not only found in it
  };

  void group_failures(FindingClass kind, bool sequences);
  void claim_failures(size_t group, bool sequences);
  void assign_sequences();
  size_t join_to_related(size_t group);
  bool are_related(size_t first, size_t second) const;
  void group_the_rest();
  Fault describe(size_t group) const;
  void find_nearest_pass(Fault& fault) const;
  void sort_faults();

  bool is_unassigned(size_t failure) const { return group_of_[failure].group == 0; }
  bool is_in(size_t failure, size_t group) const { return group_of_[failure].group == group + 1; }
  bool defines_traits(size_t failure, size_t group) const {
    return is_in(failure, group) && group_of_[failure].defines_traits;
  }
  void assign(size_t failure, size_t group, bool defines_traits);
  TraitSearch search() const { return TraitSearch(*evidence_); }

  static constexpr size_t most_groups = 2 * most_described + 8;

  const Evidence* evidence_ = nullptr;
  Span<const Failure> failures_;
  List<Group, most_groups> groups_;
  Membership group_of_[Evidence::most_cases] = {};
  List<Fault, most_groups> faults_;
};

}  // namespace clmemtest
