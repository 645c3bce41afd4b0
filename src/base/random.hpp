// Seeded random choices. The same seed gives the same choices on every host.
#pragma once

#include "base/types.hpp"

namespace clmemtest {

// A one-to-one scramble in which each input bit reaches all output bits (the constants are SplitMix64's).
constexpr u64 scramble(u64 x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ULL;
  x = (x ^ x >> 27) * 0x94d049bb133111ebULL;
  return x ^ x >> 31;
}

class Random {
 public:
  constexpr explicit Random(u64 seed = 0) : state_(scramble(seed)) {}

  u64 next() { return scramble(state_ += 0x9e3779b97f4a7c15ULL); }
  u64 below(u64 bound) { return next() % bound; }
  u64 between(u64 low, u64 high) { return low + below(high - low + 1); }
  bool one_in(u64 cases) { return below(cases) == 0; }
  // A value from 1 to `high`, with each order of magnitude about equally likely.
  u64 size_up_to(u64 high) { return between(1, max(1, high >> below(64 - __builtin_clzll(high)))); }

  template <class T, size_t N>
  const T& pick(const T (&choices)[N]) {
    return choices[below(N)];
  }

 private:
  u64 state_;
};

}  // namespace clmemtest
