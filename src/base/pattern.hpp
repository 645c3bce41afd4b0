// Test data as a function of a key and a position, so that no reference copy is ever kept.
// kernels/pattern.cl computes the same words.
#pragma once

#include "base/types.hpp"

namespace clmemtest {

// Restricts a pattern, for example to the values that an image format can hold. Each word becomes (word &
// keep) ^ flip.
struct Mask {
  u32 keep = ~0U;
  u32 flip = 0;
  u32 compared = ~0U;  // the bits that count in a comparison; the others are padding
};

// The mask that turns every word into `word`.
constexpr Mask solid(u32 word) { return {0, word}; }

// An endless stream of 32-bit words in the host's byte order.
struct Pattern {
  enum Kind : u32 {
    random,   // pseudo-random, and no word occurs twice within a lap
    address,  // each word holds its own index
    walking,  // a single bit is set, and moves up by one with each word
  };
  // The word index has 32 bits, so it wraps after this many bytes, which we call a lap. Each lap has a
  // different salt, so that data does not repeat.
  static constexpr u64 lap_bytes = 16 * GiB;

  Kind kind = random;
  u32 start = 0;
  u32 salt = 0;
  Mask mask;

  static Pattern from_key(u64 key, Mask mask = {}) {
    return {random, static_cast<u32>(key), static_cast<u32>(key >> 32), mask};
  }
  Pattern inverted() const { return {kind, start, salt, {mask.keep, ~mask.flip, mask.compared}}; }
  // The pattern whose first word is word `index` of this one. The two agree until the end of that lap.
  Pattern from_word(u64 index) const;

  u32 word(u64 index) const;
  void generate(u64 offset, Span<u8> out) const;
  // The inverse of word(): the index of the word with this value in the given lap. It does not work for
  // walking or masked patterns.
  u64 index_of(u32 value, u64 lap) const;
};

bool operator==(const Pattern& a, const Pattern& b);

}  // namespace clmemtest
