// Decides which features a run shows to be safe, and which to avoid.
#pragma once

#include "runner/diagnosis/faults.hpp"
#include "runner/diagnosis/features.hpp"

namespace clmemtest {

struct FeatureState {
  enum State : u8 { avoid, ok, untested, absent };

  const Feature* feature = nullptr;
  State state = untested;
  Phrase faults = {};    // the numbers of those that name it
  const char* why = "";  // it is untested

  static const char* name_of(State state);
};

using FeatureStates = List<FeatureState, 64>;

FeatureStates judge_features(const Evidence& evidence, const FaultFinder& finder, const RunFacts& facts);
// The features that the fault of this index makes unsafe, as a bit for each index in all_features().
u64 features_made_unsafe_by(size_t fault, const Evidence& evidence, const FaultFinder& finder);

}  // namespace clmemtest
