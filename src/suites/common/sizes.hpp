// The sizes and offsets that several families of tests go through.
#pragma once

#include "suites/common/suite.hpp"

namespace clmemtest {

// The size and offsets of one copy. Both objects have `tail` more bytes behind the range.
struct CopyRange {
  u64 size;
  u64 to_offset;
  u64 from_offset;
  u64 tail;
  size_t turn;  // counts the cases, for the choices that a test makes in turn

  u64 to_object_size() const { return to_offset + size + tail; }
  u64 from_object_size() const { return from_offset + size + tail; }
};

// Runs a case for each of many ranges. The size and each offset vary by themselves, and then all at random.
// The cases have names like size_17, size_17.tail, to_31, from_31 and random_5, behind `prefix`.
void for_each_range(Test& test, Callback<void(const Case&, const CopyRange&)> body,
                    const CaseName& prefix = {"%s", ""});
// The same for a plain, a USE_HOST_PTR and an ALLOC_HOST_PTR buffer. COPY_HOST_PTR is added at random.
void for_each_range_and_placement(Test& test,
                                  Callback<void(const Case&, const CopyRange&, cl_mem_flags)> body);
// Runs a case for uneven sizes from 256 KiB on, each about four times the last, and one for `largest`. A case
// that runs out of memory skips, or for `largest` tries less.
void for_each_large_size(Test& test, u64 largest, Callback<void(const Case&, u64)> body);
// Runs a case with a size just above `boundary` and one with a size just below, if the budget holds `objects`
// objects of that size.
void for_each_size_around(Test& test, u64 boundary, u64 objects, Callback<void(const Case&, u64)> body);

// Calls `body` with ranges of one large buffer: one across and one behind each power of two up to 4 GiB. The
// buffer is verified at the end: all of it, or on a slow device a window around each range.
void for_each_far_range(const Case& c, Callback<void(const Mem&)> body);

// For work that the specification lets a driver refuse with an out-of-resources error. Runs `body` with
// `largest` and, for as long as the driver refuses, with half as much, down to `smallest`. A note says which
// size worked; `unit` is its word for what is counted. Returns false, without failing the case, if none did.
bool try_smaller_sizes(const Case& c, u64 largest, u64 smallest, const char* unit, Callback<void(u64)> body);
// The same, and the case fails by our policy if even `smallest` is refused.
void with_most_resources(const Case& c, u64 largest, u64 smallest, const char* unit,
                         Callback<void(u64)> body);

// Host memory of any size with fresh data: from the arena if it fits there, else a mapping of another buffer.
Mem large_host(const Case& c, u64 size);
// A power of two as a part of a case's name, such as "256kib".
Word size_case_name(u64 bytes);

// Adding a size of 16 or more to this offset wraps around size_t, so the end seems to be in range.
constexpr u64 wrapping_offset = SIZE_MAX - 7;

// A range that the driver must refuse, and the name of its case.
struct BadRange {
  const char* name;
  u64 offset;
  u64 size;
};

}  // namespace clmemtest
