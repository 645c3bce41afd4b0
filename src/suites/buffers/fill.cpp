// clEnqueueFillBuffer.
#include "suites/common/samples.hpp"
#include "suites/common/sizes.hpp"

namespace clmemtest {
namespace {

void each_range(Test& test, u32 pattern_size) {
  for_each_range(test, [&](const Case& c, const CopyRange& range) {
    // A small size or offset counts patterns. A large one counts bytes, and is rounded up to whole patterns.
    const auto in_bytes = [&](u64 amount) {
      return amount <= 257 ? amount * pattern_size : round_up(amount, pattern_size);
    };
    const Mem mem = buffer(c, in_bytes(range.to_offset) + in_bytes(range.size) + range.tail,
                           placement_in_turn(range.turn));
    fill(c, mem.part(in_bytes(range.to_offset), in_bytes(range.size)), c.new_pattern(), pattern_size);
    verify(c, mem, host_path_in_turn(range.turn));
  });
}

// A driver may fill faster if a pattern consists of equal bytes or words, and may compare too few of them.
void nearly_uniform(Test& test) {
  for (u32 size = 1; size <= largest_type_size(test.device); size *= 2) {
    const auto run = [&](const CaseName& name, const Pattern& pattern) {
      run_case(test, variation_if(size != largest_type_size(test.device), name), [&](const Case& c) {
        const Mem mem = buffer(c, 2 * KiB);
        fill(c, mem.part(size, KiB), pattern, size);
        verify(c, mem);
      });
    };
    for (const u32 word : {0U, ~0U, 0x5a5a5a5aU, 0x12341234U, 0x80000000U, 0x00000100U})
      run({"pattern_%u.all_%08x", size, word}, {Pattern::random, 0, 0, solid(word)});
    for (u32 odd_word = 0; odd_word < size / 4; ++odd_word)
      run({"pattern_%u.odd_word_%u", size, odd_word}, {Pattern::walking, 31 - odd_word, 0, {1U << 31, 0}});
  }
}

void patterns_are_copied(const Case& c) {
  const Mem mem = buffer(c, 200 * 256);
  Gate gate(c, seconds_to_run(c, Op::fill));
  gate.arm();
  for (u32 i = 0; i < 200; ++i) {
    fill(c, mem.part(i * 256, 128), c.new_pattern(), largest_type_size(c.device) >> i % 7,
         non_blocking().after(i == 0 ? gate.event() : nullptr).reusing_arguments());
  }
  gate.open();
  verify(c, mem);
}

void single_fill(const Case& c, u64 size, u32 pattern_size) {
  const Mem mem = buffer(c, size);
  fill(c, mem.part(pattern_size, round_down(size - pattern_size - 1, pattern_size)), c.new_pattern(),
       pattern_size);
  // On a card a map would have to pin as much host memory as the buffer has, so there the buffer is read.
  verify(c, mem, c.device.shares_host_memory ? Path::map : Path::transfer);
}

void large_sizes(Test& test) {
  for (u32 pattern_size = 1; pattern_size <= largest_type_size(test.device); pattern_size *= 2) {
    run_case(test, variation_if(true, {"pattern_%u", pattern_size}), [&](const Case& c) {
      if_memory_allows(c, [&] { single_fill(c, min(c.budget.share(1), 4 * MiB + 3000), pattern_size); });
    });
  }
  for_each_large_size(test, min(test.budget.share(1), GiB), [](const Case& c, u64 size) {
    single_fill(c, size, largest_type_size(c.device) >> c.random.below(4));
  });
}

void sizes_around(Test& test, u64 boundary) {
  for_each_size_around(test, boundary, 1,
                       [&](const Case& c, u64 size) { single_fill(c, size, size < boundary ? 64 : 4); });
}

void far_offsets(const Case& c) {
  for_each_far_range(c, [&](const Mem& range) {
    const u32 any_size = 1U << c.random.below(7);
    fill(c, range.part(64, range.size - 128), c.new_pattern(), any_size);
    for (u32 size = 1; size <= largest_type_size(c.device); size *= 2)
      fill(c, range.part(range.size - 8 * size, 3 * size), c.new_pattern(), size);
  });
}

// The range is in a buffer of 1536 bytes.
void expect_refused(Test& test, const BadRange& range, u32 pattern_size) {
  run_case(test, {"%s", range.name}, [&](const Case& c) {
    const Mem mem = buffer(c, 1536);
    fill(c, mem.part(range.offset, range.size), c.new_pattern(), pattern_size, refused(CL_INVALID_VALUE));
    verify(c, mem);
  });
}

void range_errors(Test& test) {
  expect_refused(test, {"too_long", 0, 1540}, 4);
  expect_refused(test, {"ends_late", 4, 1536}, 4);
  expect_refused(test, {"at_end", 1536, 4}, 4);
}

void alignment_errors(Test& test) {
  expect_refused(test, {"offset_2.pattern_4", 2, 64}, 4);
  expect_refused(test, {"size_62.pattern_4", 0, 62}, 4);
  expect_refused(test, {"offset_32.pattern_64", 32, 128}, 64);
}

void pattern_errors(Test& test) {
  for (const u32 size : {3, 24, 256, 0})
    expect_refused(test, {Word("pattern_%u", size).c_str(), 0, 768}, size);
}

void wrap_errors(Test& test) { expect_refused(test, {"all", wrapping_offset, 16}, 8); }

// clang-format off
#define SIZE_ROW(size, needs) \
  {"fill_pattern_" #size, "fills with " #size "-byte patterns at awkward offsets and lengths", needs, \
   with<each_range, size>}
// clang-format on

constexpr Row rows[] = {
    SIZE_ROW(1, need::v1_2),
    SIZE_ROW(2, need::v1_2),
    SIZE_ROW(4, need::v1_2),
    SIZE_ROW(8, need::v1_2),
    SIZE_ROW(16, need::v1_2),
    SIZE_ROW(32, need::v1_2),
    SIZE_ROW(64, need::v1_2),
    SIZE_ROW(128, need::v1_2 | need::capability(long_integers)),
    {"fill_nearly_uniform", "fills with patterns that are uniform, or uniform but for one word", need::v1_2,
     nearly_uniform},
    {"fill_pattern_reuse", "a fill's pattern may be reused before the fill has run", need::v1_2,
     patterns_are_copied, Rule::fill_copies_pattern},
    {"fill_large", "single fills up to the budget, or 1 GiB", mark::bulk | need::v1_2, large_sizes},
    {"fill_far_offsets", "fills around each power of two, up to 4 GiB with --full", mark::bulk | need::v1_2,
     far_offsets},
    {"fill_2gib", "single fills just below and above 2 GiB", need::v1_2 | mark::costly,
     with<sizes_around, 2 * GiB>},
    {"fill_4gib", "single fills just below and above 4 GiB", need::v1_2 | mark::costly,
     with<sizes_around, 4 * GiB>},
    {"fill_range_errors", "a fill out of range is refused and changes nothing", need::v1_2, range_errors,
     Rule::range_is_checked},
    {"fill_alignment_errors", "a fill whose pattern does not divide its offset or size is refused",
     need::v1_2, alignment_errors, Rule::alignment_is_checked},
    {"fill_pattern_errors", "a fill with a pattern size that no type has is refused", need::v1_2,
     pattern_errors},
    {"fill_wrap_errors", "a fill whose end wraps around size_t is refused", need::v1_2, wrap_errors,
     Rule::range_is_checked},
};

}  // namespace

extern constexpr Suite fill_tests{rows, Rule::fill_repeats_pattern};

}  // namespace clmemtest
