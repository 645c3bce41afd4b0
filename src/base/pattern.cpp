#include "base/pattern.hpp"

#include <cstring>

namespace clmemtest {
namespace {

// The compiler makes this SSE2 or NEON.
using Words = u32 __attribute__((vector_size(16)));

constexpr u32 random_step = 0x9e3779b1;
constexpr u32 mixer = 0xc2b2ae35;
constexpr u32 lap_salt = 0x85ebca6b;

constexpr u32 step_of(Pattern::Kind kind) { return kind == Pattern::random ? random_step : 1; }

template <Pattern::Kind kind, class T>
__attribute__((always_inline)) inline T shape(T x, u32 salt) {
  if (kind == Pattern::address) return x ^ salt;
  if (kind == Pattern::walking) return (T{} + 1) << (x & 31);
  x ^= x >> 16;
  x = (x + salt) * mixer;
  return x ^ x >> 16;
}

template <Pattern::Kind kind>
void generate_vectors(const Pattern pattern, u8* out, size_t count) {
  constexpr u32 step = step_of(kind);
  Words x = Words{0, 1, 2, 3} * step + pattern.start;
  for (size_t i = 0; i < count; ++i, x += 4 * step) {
    const Words words = (shape<kind>(x, pattern.salt) & pattern.mask.keep) ^ pattern.mask.flip;
    memcpy(out + i * sizeof words, &words, sizeof words);
  }
}

void generate_vectors(const Pattern& pattern, u8* out, size_t count) {
  switch (pattern.kind) {
    case Pattern::random: return generate_vectors<Pattern::random>(pattern, out, count);
    case Pattern::address: return generate_vectors<Pattern::address>(pattern, out, count);
    case Pattern::walking: return generate_vectors<Pattern::walking>(pattern, out, count);
  }
}

// Newton's iteration: each step doubles the number of right bits.
constexpr u32 reciprocal(u32 odd) {
  u32 result = odd;
  for (int i = 0; i < 4; ++i) result *= 2 - odd * result;
  return result;
}

}  // namespace

Pattern Pattern::from_word(u64 index) const {
  return {kind, start + static_cast<u32>(index) * step_of(kind),
          salt + static_cast<u32>(index >> 32) * lap_salt, mask};
}

u32 Pattern::word(u64 index) const {
  const Pattern here = from_word(index);
  const u32 raw = kind == random    ? shape<random>(here.start, here.salt)
                  : kind == address ? shape<address>(here.start, here.salt)
                                    : shape<walking>(here.start, here.salt);
  return (raw & mask.keep) ^ mask.flip;
}

void Pattern::generate(u64 offset, Span<u8> out) const {
  for (size_t done = 0; done < out.size();) {
    const u64 at = offset + done;
    const size_t left = static_cast<size_t>(min(out.size() - done, lap_bytes - at % lap_bytes));
    if (at % 4 == 0 && left >= sizeof(Words)) {
      generate_vectors(from_word(at / 4), &out[done], left / sizeof(Words));
      done += left - left % sizeof(Words);
    } else {
      const u32 value = word(at / 4);
      out[done++] = reinterpret_cast<const u8*>(&value)[at % 4];
    }
  }
}

u64 Pattern::index_of(u32 value, u64 lap) const {
  const u32 salted = from_word(lap << 32).salt;
  u32 x = value ^ mask.flip;
  if (kind == address) return lap << 32 | ((x ^ salted) - start);
  x ^= x >> 16;
  x = x * reciprocal(mixer) - salted;
  x ^= x >> 16;
  return lap << 32 | (x - start) * reciprocal(random_step);
}

bool operator==(const Pattern& a, const Pattern& b) { return memcmp(&a, &b, sizeof a) == 0; }

}  // namespace clmemtest
