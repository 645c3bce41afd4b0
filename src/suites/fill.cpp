// clEnqueueFillBuffer. The harness spoils each pattern as soon as the call returns.
#include "suites/cases.hpp"

namespace clmemtest {
namespace {

u32 largest_pattern(const Test& t) { return t.device.has(long_integers) ? 128 : 64; }

void sweep(Test& t, u32 pattern_size) {
  for_each_cut(t, [&](const Cut& cut) {
    // A small cut counts patterns, a large one bytes.
    const auto whole = [&](u64 amount) {
      return amount <= 257 ? amount * pattern_size : round_up(amount, pattern_size);
    };
    const Mem mem = buffer(t, whole(cut.to) + whole(cut.size) + cut.tail, placement_of(cut.number));
    fill(t, mem.part(whole(cut.to), whole(cut.size)), t.fresh(), pattern_size);
    verify(t, mem, host_route(cut.number));
  });
}

// A driver may take a short cut where a pattern looks uniform, and look at too little of it.
void nearly_uniform(Test& t) {
  const Mem mem = buffer(t, 2 * KiB);
  for (u32 size = 1; size <= largest_pattern(t); size *= 2) {
    const auto check = [&](const Pattern& pattern) {
      store(t, mem);
      fill(t, mem.part(size, KiB), pattern, size);
      verify(t, mem);
    };
    for (const u32 word : {0U, ~0U, 0x5a5a5a5aU, 0x12341234U, 0x80000000U, 0x00000100U})
      check(t.fresh(solid(word)));
    for (u32 odd_word = 0; odd_word < size / 4; ++odd_word)
      check({Pattern::walking, 31 - odd_word, 0, {1U << 31, 0}});
  }
}

void patterns_are_copied(Test& t) {
  const Mem mem = buffer(t, 200 * 256);
  Gate& gate = add_gate(t, 0.25);
  for (u32 i = 0; i < 200; ++i) {
    fill(t, mem.part(i * 256, 128), t.fresh(), largest_pattern(t) >> i % 7,
         non_blocking().after(i == 0 ? gate.event : nullptr));
  }
  open(t, gate);
  verify(t, mem);
}

void one_call(Test& t, u64 size, u32 pattern_size) {
  const Mem mem = buffer(t, size);
  fill(t, mem.part(pattern_size, round_down(size - pattern_size - 1, pattern_size)), t.fresh(), pattern_size);
  // Across a bus, a map would have to pin as much host memory.
  verify(t, mem, t.device.shares_host_memory ? Route::map : Route::transfer);
}

void large(Test& t) {
  for (u32 pattern_size = 1; pattern_size <= largest_pattern(t); pattern_size *= 2) {
    large_case(t, [&] { one_call(t, min(t.share(1), 4 * MiB + 3000), pattern_size); });
  }
  for_each_large_size(t, min(t.share(1), GiB),
                      [&](u64 size) { one_call(t, size, largest_pattern(t) >> t.random.below(4)); });
}

void huge(Test& t, u64 boundary) {
  around(t, boundary, 1, [&](u64 size) { one_call(t, size, size < boundary ? 64 : 4); });
}

void far_offsets(Test& t) {
  for_each_far_range(t, [&](const Mem& range) {
    fill(t, range.part(64, range.size - 128), t.fresh(), 1U << t.random.below(7));
    for (u32 size = 1; size <= largest_pattern(t); size *= 2)
      fill(t, range.part(range.size - 8 * size, 3 * size), t.fresh(), size);
  });
}

void refuses(Test& t, u64 offset, u64 size, u32 pattern_size) {
  t.separately([&] {
    const Mem mem = buffer(t, 1536);
    fill(t, mem.part(offset, size), t.fresh(), pattern_size, refused(CL_INVALID_VALUE));
    verify(t, mem);
  });
}

void range_errors(Test& t) {
  refuses(t, 0, 1540, 4);
  refuses(t, 4, 1536, 4);
  refuses(t, 1536, 4, 4);
}

void alignment_errors(Test& t) {
  refuses(t, 2, 64, 4);
  refuses(t, 0, 62, 4);
  refuses(t, 32, 128, 64);
}

void pattern_errors(Test& t) {
  for (const u32 pattern_size : {3, 24, 256, 0}) refuses(t, 0, 768, pattern_size);
}

// clang-format off
#define SIZE_ROW(size, needs) \
  {"fill_pattern_" #size, "this pattern size at awkward offsets and lengths", needs, with<sweep, size>}
// clang-format on

constexpr Row rows[] = {
    SIZE_ROW(1, need::v1_2),
    SIZE_ROW(2, need::v1_2),
    SIZE_ROW(4, need::v1_2),
    SIZE_ROW(8, need::v1_2),
    SIZE_ROW(16, need::v1_2),
    SIZE_ROW(32, need::v1_2),
    SIZE_ROW(64, need::v1_2),
    SIZE_ROW(128, need::v1_2 | need::feature(long_integers)),
    {"fill_nearly_uniform", "patterns of zeros, of one byte, and with one odd word", need::v1_2,
     nearly_uniform},
    {"fill_pattern_reuse", "the pattern may be reused before the fill has run", need::v1_2,
     patterns_are_copied},
    {"fill_large", "single fills up to the budget, or 1 GiB", need::v1_2, large},
    {"fill_far_offsets", "fills around each power of two, up to 4 GiB with --full", need::v1_2, far_offsets},
    {"fill_2gib", "single fills just below and above 2 GiB", need::v1_2, with<huge, 2 * GiB>},
    {"fill_4gib", "single fills just below and above 4 GiB", need::v1_2, with<huge, 4 * GiB>},
    {"fill_range_errors", "a fill out of range is refused and changes nothing", need::v1_2, range_errors},
    {"fill_alignment_errors", "so is an offset or size that the pattern does not divide", need::v1_2,
     alignment_errors},
    {"fill_pattern_errors", "so is a pattern size that no type has", need::v1_2, pattern_errors},
    {"fill_wrap_errors", wrap_purpose, need::v1_2, with<refuses, wrapping_offset, 16, 8>},
};

}  // namespace

constexpr Family fill_tests = rows;

}  // namespace clmemtest
