// The traits of the calls that the current case has made, and the traits that it must not use.
#pragma once

#include <atomic>

#include "cl/traits/traits.hpp"

namespace clmemtest {

// Each different set of traits once, in the order of first use. It lies in the memory that the supervisor
// reads after a crash. All zeros is an empty list.
struct CaseTraits {
  // Beyond this many, the last entry stands for the latest call. No test of ours needs a third of them.
  static constexpr size_t most_calls = 4096;

  std::atomic<u32> count;
  u32 count_at_failure;  // the calls after these only tidy up or look for the cause; 0 before a failure
  Traits calls[most_calls];

  // Only one thread at a time may add.
  void add(const Traits& call);
  void note_failure();
  void clear();
  // Safe also after a driver has written over the list.
  Span<const Traits> all() const;
  Span<const Traits> up_to_failure() const;
};

// Combinations of traits. A call is excluded if it has all the traits of one of them.
using Exclusions = List<Traits, 128>;

// The first of the combinations that `call` has, or null.
const Traits* find_exclusion(const Exclusions& exclusions, const Traits& call);
// False for a function that a case needs in order to end in a legal way: a wait, an unmap or a release. Such
// a call is made even if it is excluded.
bool can_be_left_out(CallId id);

}  // namespace clmemtest
