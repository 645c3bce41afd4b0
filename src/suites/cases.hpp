// The sizes and offsets that several families sweep.
#pragma once

#include "suites/suite.hpp"

namespace clmemtest {

enum Direction { writing, reading, copying };

// `size` bytes that go from one offset to another, with `tail` bytes behind them in both objects.
struct Cut {
  u64 size;
  u64 to;
  u64 from;
  u64 tail;
  size_t number;  // for choices that are to take turns

  u64 to_size() const { return to + size + tail; }
  u64 from_size() const { return from + size + tail; }
};

// Varies the size and each offset by itself, then all at random. Each cut has a scope of its own.
void for_each_cut(Test& t, Callback<void(const Cut&)> body);
// All cuts for a plain, a USE_HOST_PTR and an ALLOC_HOST_PTR buffer. COPY_HOST_PTR joins in by turns.
void for_each_placed_cut(Test& t, Callback<void(const Cut&, cl_mem_flags)> body);
// Odd sizes from 256 KiB on, each about four times the last, and `largest` itself. Memory may run out.
void for_each_large_size(Test& t, u64 largest, Callback<void(u64)> body);
// In one large buffer, a range across and a range behind each power of two up to 4 GiB. Checks all of it
// last.
void for_each_far_range(Test& t, Callback<void(const Mem&)> body);
// A size just below and a size just above `boundary`, if the budget holds `objects` of them.
void around(Test& t, u64 boundary, u64 objects, Callback<void(u64)> body);

// Host memory of any size: from the arena if it fits, else a mapping of another buffer.
Mem large_host(Test& t, u64 size);

// Issues a command that may block, and returns once it is done.
void complete(Test& t, bool blocks, Callback<void(const How&)> command);

// With 16 bytes or more added, this seems to be in range.
constexpr u64 wrapping_offset = SIZE_MAX - 7;
constexpr const char* wrap_purpose = "a range whose end wraps around size_t is refused";

// The routes that need no kernel, in turn.
inline Route host_route(size_t turn) { return all_routes[turn % 3]; }
inline cl_mem_flags placement_of(size_t turn) { return placements[turn % count_of(placements)]; }
// The map flags that the device has, in turn.
cl_map_flags map_flags_of(const Test& t, size_t turn);

}  // namespace clmemtest
