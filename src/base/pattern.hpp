// Test data as a function of a key and a position, so that no reference copy is ever kept.
// kernels/pattern.cl computes the same words.
#pragma once

#include "base/types.hpp"

namespace clmemtest {

// Restricts data to what an image format can hold. Each word becomes (word & keep) ^ flip.
struct Mask {
  u32 keep = ~0U;
  u32 flip = 0;
  u32 compared = ~0U;  // the other bits are padding
};

constexpr Mask solid(u32 word) { return {0, word}; }

// An endless stream of 32-bit words in the host's byte order.
struct Pattern {
  enum Kind : u32 {
    random,   // no word occurs twice in a lap
    address,  // each word holds its own index
    walking,  // one bit, which moves on with each word
  };
  // The word index wraps here; each lap has another salt.
  static constexpr u64 lap_bytes = 16 * GiB;

  Kind kind = random;
  u32 start = 0;
  u32 salt = 0;
  Mask mask;

  static Pattern from_key(u64 key, Mask mask = {}) {
    return {random, static_cast<u32>(key), static_cast<u32>(key >> 32), mask};
  }
  Pattern inverted() const { return {kind, start, salt, {mask.keep, ~mask.flip, mask.compared}}; }
  // The stream that starts with word `index` of this one. It holds until the end of that lap.
  Pattern from_word(u64 index) const;

  u32 word(u64 index) const;
  void generate(u64 offset, Span<u8> out) const;
  // The index, within lap `lap`, of the word that has this value. Not for walking or masked patterns.
  u64 index_of(u32 value, u64 lap) const;
};

bool operator==(const Pattern& a, const Pattern& b);

}  // namespace clmemtest
