// The sizes and offsets that several families sweep.
#pragma once

#include "suites/common/suite.hpp"

namespace clmemtest {

// `size` bytes that go from one offset to another, with `tail` bytes behind them in both objects.
struct Cut {
  u64 size;
  u64 to;
  u64 from;
  u64 tail;
  size_t turn;  // for choices that are to take turns

  u64 to_size() const { return to + size + tail; }
  u64 from_size() const { return from + size + tail; }
};

// Varies the size and each offset by itself, then all at random: the cases size_17, size_17.tail, to_31,
// from_31 and random_5, behind `prefix`.
void for_each_cut(Test& test, Callback<void(const Case&, const Cut&)> body, const char* prefix = "");
// All cuts for a plain, a USE_HOST_PTR and an ALLOC_HOST_PTR buffer. COPY_HOST_PTR joins in by turns.
void for_each_placed_cut(Test& test, Callback<void(const Case&, const Cut&, cl_mem_flags)> body);
// Odd sizes from 256 KiB on, each about four times the last, and `largest` itself. Memory may run out.
void for_each_large_size(Test& test, u64 largest, Callback<void(const Case&, u64)> body);
// A size just above and a size just below `boundary`, if the budget holds `objects` of them.
void around(Test& test, u64 boundary, u64 objects, Callback<void(const Case&, u64)> body);

// In one large buffer, a range across and a range behind each power of two up to 4 GiB. Checks all of it
// last, so this is one case.
void for_each_far_range(const Case& c, Callback<void(const Mem&)> body);

// Host memory of any size: from the arena if it fits, else a mapping of another buffer.
Mem large_host(const Case& c, u64 size);
// "256kib", for a power of two.
Word size_name(u64 bytes);

// With 16 bytes or more added, this seems to be in range.
constexpr u64 wrapping_offset = SIZE_MAX - 7;

// A range that is not within an object, or is otherwise illegal.
struct BadRange {
  const char* name;
  u64 offset;
  u64 size;
};

}  // namespace clmemtest
