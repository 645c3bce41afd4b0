// The traits of the calls that the cases of a run have made. Each different set of traits is stored once.
#pragma once

#include "cl/traits/traits.hpp"

namespace clmemtest {

// The calls of one case in a CallStore. It is empty if they are not known.
struct CaseCalls {
  u32 first = 0;
  u32 count = 0;
};

// It has room for several default runs. It starts as all zeros, so in static storage only the part that
// is used costs memory.
class CallStore : NonCopyable {
 public:
  static constexpr size_t most_calls = 1 << 17;

  // Empty if there is no room.
  CaseCalls add_case(Span<const Traits> calls);

  // For the reader of a result file, which has the numbers already. Each is false if there is no room, or no
  // call with that number. `calls` must be empty, or the case that was added last.
  bool add_trait_set(const Traits& call);
  bool extend_case(CaseCalls& calls, u32 number);

  // Calls are numbered from 0, in the order in which they first came.
  size_t size() const { return calls_.size(); }
  const Traits& operator[](u32 number) const { return calls_[number]; }
  Span<const u32> numbers_of(CaseCalls calls) const { return {numbers_.begin() + calls.first, calls.count}; }
  // Whether the calls of some case found no room.
  bool overflowed() const { return overflowed_; }

 private:
  u32& slot_for(const Traits& call);

  List<Traits, most_calls> calls_;
  u32 slots_[2 * most_calls] = {};  // a hash table with linear probing: a number plus 1, or 0 if free
  List<u32, 2500000> numbers_;      // of the calls of all cases, one case after another
  bool overflowed_ = false;
};

}  // namespace clmemtest
