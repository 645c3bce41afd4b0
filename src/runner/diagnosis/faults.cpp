#include "runner/diagnosis/faults.hpp"

#include <algorithm>

namespace clmemtest {
namespace {

// What one more fault adds to the description of a run, beside its traits.
constexpr double bits_of_a_fault = 4;
// A description may leave out so small a share of its failures, which may be mere side effects.
constexpr double share_of_outliers = 0.05;

constexpr double least_precision_to_claim = 0.25;

constexpr FindingClass classes_of_faults[] = {
    FindingClass::data, FindingClass::crash, FindingClass::hang,      FindingClass::refusal,
    FindingClass::leak, FindingClass::query, FindingClass::validation};

bool can_be_explained(const Failure& failure) {
  return failure.evidence.calls.count != 0 && failure.kind != FindingClass::broken;
}

// A plain case of the fault's own class is the easiest to follow, and a new one the most wanted.
bool is_better_example(const Failure& failure, const Failure& other) {
  if (failure.known != other.known) return other.known;
  if (failure.kind != other.kind) return failure.kind < other.kind;
  if (failure.evidence.is_long_sequence != other.evidence.is_long_sequence)
    return other.evidence.is_long_sequence;
  return failure.evidence.calls.count < other.evidence.calls.count;
}

}  // namespace

void FaultFinder::find(const Evidence& evidence) {
  evidence_ = &evidence;
  failures_ = evidence.failures();
  groups_.truncate(0);
  for (size_t i = 0; i < failures_.size(); ++i) group_of_[i] = {};

  // A random sequence has hundreds of calls, so it says little about which of them is at fault.
  for (const FindingClass kind : classes_of_faults) group_failures(kind, false);
  assign_sequences();
  for (const FindingClass kind : classes_of_faults) group_failures(kind, true);
  group_the_rest();
  sort_faults();
}

void FaultFinder::assign(size_t failure, size_t group, bool defines_traits) {
  group_of_[failure] = {static_cast<uint16_t>(group + 1), 0, defines_traits};
}

// Makes groups until each failure of this class is in one.
void FaultFinder::group_failures(FindingClass kind, bool sequences) {
  const auto is_open = [&](size_t i) {
    const Failure& failure = failures_[i];
    return is_unassigned(i) && failure.kind == kind && failure.evidence.is_long_sequence == sequences &&
           can_be_explained(failure);
  };
  while (groups_.size() < most_described) {
    const Match match = search().best_for_most(is_open);
    if (match.traits.empty()) return;
    groups_.add({match, 0, kind, true});
    for (size_t group = groups_.size() - 1;;) {
      claim_failures(group, sequences);
      groups_[group].bits =
          search().shortest_for_all([&](size_t i) { return defines_traits(i, group); }).bits();
      const size_t joined = join_to_related(group);
      if (joined == group) break;
      group = joined;
    }
  }
}

void FaultFinder::claim_failures(size_t group, bool sequences) {
  const Group& claimant = groups_[group];
  const auto is_open = [&](size_t i) {
    return is_unassigned(i) && failures_[i].evidence.is_long_sequence == sequences &&
           can_be_explained(failures_[i]);
  };
  Traits functions;
  for (size_t i = 0; i < failures_.size(); ++i) {
    if (is_open(i) && failures_[i].kind == claimant.kind &&
        search().explains(claimant.match.traits, failures_[i]))
      assign(i, group, true);
    if (defines_traits(i, group))
      functions |= search().functions_with(claimant.match.traits, failures_[i].evidence);
  }

  // One bug can end cases in several ways: a dropped offset gives wrong data, and also lets a range pass that
  // is out of bounds. So a group that fails many of the cases with its traits claims those of milder classes
  // too, if they have the traits in a call of the same function.
  if (!affects_later_calls(claimant.kind) || claimant.match.precision() < least_precision_to_claim) return;
  for (size_t i = 0; i < failures_.size(); ++i) {
    if (is_open(i) && failures_[i].kind > claimant.kind &&
        search().explains(claimant.match.traits, failures_[i]) &&
        search().functions_with(claimant.match.traits, failures_[i].evidence).has_any(functions))
      assign(i, group, false);
  }
}

// A failed sequence that has the traits of several faults goes to one of its own class, and to the one that
// fails most surely. It never goes to a milder class, which would hide wrong data from the verdict.
void FaultFinder::assign_sequences() {
  for (size_t i = 0; i < failures_.size(); ++i) {
    if (!is_unassigned(i) || !failures_[i].evidence.is_long_sequence || !can_be_explained(failures_[i]))
      continue;
    double best = 0;
    for (size_t group = 0; group < groups_.size(); ++group) {
      const Group& candidate = groups_[group];
      const double fit = candidate.match.precision() + (candidate.kind == failures_[i].kind ? 1 : 0);
      if (!candidate.alive || !affects_later_calls(candidate.kind) || candidate.kind > failures_[i].kind ||
          fit <= best || !search().made_call(candidate.match.traits, failures_[i].evidence))
        continue;
      best = fit;
      assign(i, group, false);
    }
  }
}

// Two groups may be one bug if they break the same rule, and have failures in one test or with one suspected
// function. The rule for wrong data only tells the test's family, so there the class is enough.
bool FaultFinder::are_related(size_t first, size_t second) const {
  if (groups_[first].kind != groups_[second].kind) return false;
  // The harness suspects the replay for whatever is wrong with a recorded command, so the functions among the
  // groups' own traits count too.
  Traits functions[2] = {groups_[first].match.traits.functions(), groups_[second].match.traits.functions()};
  const Failure* latest[2] = {};
  bool share_a_test = false;
  for (size_t i = 0; i < failures_.size(); ++i) {
    if (!defines_traits(i, first) && !defines_traits(i, second)) continue;
    const size_t side = is_in(i, first) ? 0 : 1;
    if (failures_[i].call != CallId::none) functions[side] |= failures_[i].call;
    // The failures are in the order of their tests.
    latest[side] = &failures_[i];
    const Failure* other = latest[1 - side];
    share_a_test = share_a_test || (other != nullptr && other->evidence.test == failures_[i].evidence.test);
  }
  if (latest[0] == nullptr || latest[1] == nullptr) return false;
  if (latest[0]->kind != FindingClass::data && latest[0]->rule != latest[1]->rule) return false;
  return share_a_test || functions[0].has_any(functions[1]) || latest[0]->kind == FindingClass::validation;
}

// Joins the group to the one with which that saves the most bits. Returns the group that now has its
// failures.
size_t FaultFinder::join_to_related(size_t group) {
  size_t partner = group;
  Match joint;
  double most_saved = 0;
  for (size_t other = 0; other < groups_.size(); ++other) {
    if (other == group || !groups_[other].alive || !are_related(group, other)) continue;
    const Match match = search().shortest_for_all(
        [&](size_t i) { return defines_traits(i, group) || defines_traits(i, other); });
    if (match.traits.empty()) continue;
    const double saved = groups_[group].bits + groups_[other].bits + bits_of_a_fault - match.bits();
    if (saved <= most_saved) continue;
    most_saved = saved;
    partner = other;
    joint = match;
  }
  if (partner == group) return group;
  for (size_t i = 0; i < failures_.size(); ++i) {
    if (is_in(i, group)) assign(i, partner, group_of_[i].defines_traits);
  }
  groups_[partner].match = joint;
  groups_[group].alive = false;
  return partner;
}

// Failures without traits are grouped by their class, rule and function, or by class alone if there are too
// many.
void FaultFinder::group_the_rest() {
  for (size_t first = 0; first < failures_.size(); ++first) {
    if (!is_unassigned(first)) continue;
    const Failure& model = failures_[first];
    const bool by_class = groups_.size() >= 2 * most_described;
    groups_.add({{}, 0, model.kind, true});
    for (size_t i = first; i < failures_.size(); ++i) {
      const Failure& failure = failures_[i];
      const bool alike =
          failure.rule == model.rule && (failure.call == model.call || !affects_later_calls(model.kind));
      if (is_unassigned(i) && failure.kind == model.kind && (alike || by_class))
        assign(i, groups_.size() - 1, false);
    }
  }
}

Fault FaultFinder::describe(size_t group) const {
  Fault fault;
  fault.kind = groups_[group].kind;
  fault.known = true;
  const bool has_traits = !groups_[group].match.traits.empty();
  bool has_example = false;
  for (size_t i = 0; i < failures_.size(); ++i) {
    if (!is_in(i, group)) continue;
    ++fault.failures;
    fault.known = fault.known && failures_[i].known;
    // A failure that was only claimed is an example only if it is the one that makes the fault new.
    const bool eligible = !has_traits || defines_traits(i, group) || !failures_[i].known;
    const bool better = !has_example || is_better_example(failures_[i], failures_[fault.example]);
    if (eligible && better) fault.example = i;
    has_example = has_example || eligible;
  }
  if (!has_traits) return fault;
  const auto own = [&](size_t i) { return defines_traits(i, group); };
  if (failures_[fault.example].evidence.is_long_sequence) {
    // Long sequences share many traits by chance, so each trait has to be worth its bits.
    fault.traits = search().shortest_for_all(own).traits;
  } else {
    const Match all = search().best_for_all(own);
    const Match most = search().best_for_most(own);
    fault.traits = most.failed >= (1 - share_of_outliers) * all.failed ? most.traits : all.traits;
  }
  // "same-object" alone leaves a reader to guess the call, so the suspect is added if all failures agree on
  // it.
  const CallId suspect = failures_[fault.example].call;
  bool all_agree = suspect != CallId::none && fault.traits.functions().empty();
  for (size_t i = 0; i < failures_.size() && all_agree; ++i) {
    if (own(i))
      all_agree = failures_[i].call == suspect && search().explains(fault.traits | suspect, failures_[i]);
  }
  if (all_agree) fault.traits |= suspect;
  if (fault.kind == FindingClass::validation) fault.traits.add(Trait::illegal);
  fault.passes = search().count_passes(fault.traits);
  find_nearest_pass(fault);
  return fault;
}

// The nearest pass lacks one of the fault's traits and has the others. The table of traits has the commands
// first and the details last, and a detail is the better thing to lack.
void FaultFinder::find_nearest_pass(Fault& fault) const {
  fault.traits.for_each([&](Trait trait) {
    Traits rest = fault.traits.without(trait);
    // Of a fault with one trait there is no rest, so the function stands in.
    const CallId function = failures_[fault.example].call;
    if (rest.empty() && function != CallId::none && search().count_passes(function, trait) != 0)
      rest = function;
    if (search().count_passes(rest, trait) == 0) return;
    fault.passing_traits = rest;
    fault.lacking = trait;
    fault.has_nearest_pass = true;
  });
}

void FaultFinder::sort_faults() {
  List<Fault, most_groups> described;
  List<size_t, most_groups> order;
  for (size_t group = 0; group < groups_.size(); ++group) {
    described.add(groups_[group].alive ? describe(group) : Fault());
    if (groups_[group].alive) order.add(group);
  }
  std::sort(order.begin(), order.end(), [&](size_t a, size_t b) {
    if (described[a].kind != described[b].kind) return described[a].kind < described[b].kind;
    if (described[a].failures != described[b].failures) return described[a].failures > described[b].failures;
    return a < b;
  });
  faults_.truncate(0);
  for (const size_t group : order) {
    for (size_t i = 0; i < failures_.size(); ++i) {
      if (is_in(i, group)) group_of_[i].fault = static_cast<uint16_t>(faults_.size());
    }
    faults_.add(described[group]);
  }
}

}  // namespace clmemtest
