// Features: the groups of traits that the author of an application knows by name.
#pragma once

#include "cl/capabilities.hpp"
#include "cl/traits/case_traits.hpp"

namespace clmemtest {

struct Feature {
  enum Breadth : u8 {
    ordinary,
    background,  // most cases use it, so a fault names it only if it names no ordinary feature
    fallback,    // a fault names it if it names no other
  };

  const char* name;
  Traits traits;         // a call with any of them uses the feature
  const char* tests;     // globs for the tests that are about it, separated by blanks
  u64 capabilities = 0;  // a device needs one of these, if there are any
  u32 version = 100;
  const char* part_of = nullptr;  // a wider feature, which a fault that names this one does not name
  Breadth breadth = ordinary;
  bool needs_full_budget = false;  // a run with a small budget cannot vouch for it

  bool is_about(const char* test) const;
};

Span<const Feature> all_features();
// The features that a fault with these traits names, as a bit for each index in all_features().
u64 features_named_by(const Traits& traits);

// Adds what `--without NAME` rules out: a feature, a trait, or traits that are joined by '+'. False, with the
// cause in `why`, if that cannot be done.
bool add_exclusion(const char* name, Exclusions& exclusions, Line& why);

}  // namespace clmemtest
