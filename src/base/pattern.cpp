#include "base/pattern.hpp"

#include <cstring>

#include "base/system.hpp"

namespace clmemtest {
namespace {

// Four words, which the compiler puts in an SSE2 or NEON register.
using Words = u32 __attribute__((vector_size(16)));

constexpr size_t block = 32;  // bytes in the widest vector that is used
constexpr u32 random_step = 0x9e3779b1;
constexpr u32 mixer = 0xc2b2ae35;
constexpr u32 lap_salt = 0x85ebca6b;

constexpr u32 step_of(Pattern::Kind kind) { return kind == Pattern::random ? random_step : 1; }

// Turns a counter into a word of the pattern. It works in place, because a vector that is wider than the
// processor's baseline cannot be passed by value. It is always inlined, so that it is compiled for the
// instruction set of its caller.
template <Pattern::Kind kind, class T>
[[gnu::always_inline]] inline void mix(T& x, u32 salt) {
  if (kind == Pattern::address) x ^= salt;
  if (kind == Pattern::walking) x = (T{} + 1) << (x & 31);
  if (kind != Pattern::random) return;
  x ^= x >> 16;
  x = (x + salt) * mixer;
  x ^= x >> 16;
}

template <Pattern::Kind kind, class Vector>
[[gnu::always_inline]] inline void generate_vectors(const Pattern pattern, u8* out, size_t bytes) {
  constexpr u32 lanes = sizeof(Vector) / 4;
  constexpr u32 indices[] = {0, 1, 2, 3, 4, 5, 6, 7};
  Vector x;
  memcpy(&x, indices, sizeof x);
  x = x * step_of(kind) + pattern.start;
  for (size_t done = 0; done < bytes; done += sizeof x, x += lanes * step_of(kind)) {
    Vector words = x;
    mix<kind>(words, pattern.salt);
    words = (words & pattern.mask.keep) ^ pattern.mask.flip;
    memcpy(out + done, &words, sizeof words);
  }
}

#ifdef __x86_64__
// SSE2 cannot multiply four words at once.
[[gnu::target("avx2")]] void generate_random_by_avx2(const Pattern& pattern, u8* out, size_t bytes) {
  generate_vectors<Pattern::random, u32 __attribute__((vector_size(32)))>(pattern, out, bytes);
  // At -Os GCC does not add this itself, and SSE code after AVX is slow without it.
  __builtin_ia32_vzeroupper();
}
#endif

// `bytes` is a multiple of `block`.
void generate_blocks(const Pattern& pattern, u8* out, size_t bytes) {
#ifdef __x86_64__
  if (pattern.kind == Pattern::random && has_avx2()) return generate_random_by_avx2(pattern, out, bytes);
#endif
  switch (pattern.kind) {
    case Pattern::random: return generate_vectors<Pattern::random, Words>(pattern, out, bytes);
    case Pattern::address: return generate_vectors<Pattern::address, Words>(pattern, out, bytes);
    case Pattern::walking: return generate_vectors<Pattern::walking, Words>(pattern, out, bytes);
  }
}

// The multiplicative inverse modulo 2^32, by Newton's iteration: each step doubles the number of correct
// bits.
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
  u32 raw = here.start;
  if (kind == random) mix<random>(raw, here.salt);
  if (kind == address) mix<address>(raw, here.salt);
  if (kind == walking) mix<walking>(raw, here.salt);
  return (raw & mask.keep) ^ mask.flip;
}

void Pattern::generate(u64 offset, Span<u8> out) const {
  for (size_t done = 0; done < out.size();) {
    const u64 at = offset + done;
    const size_t left = static_cast<size_t>(min(out.size() - done, lap_bytes - at % lap_bytes));
    if (at % 4 == 0 && left >= block) {
      generate_blocks(from_word(at / 4), &out[done], left - left % block);
      done += left - left % block;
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
