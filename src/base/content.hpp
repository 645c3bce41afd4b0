// What a piece of memory should hold: a list of ranges, each naming the pattern that it came from.
// A few dozen bytes describe gigabytes, and none of it lives in memory that a driver was given.
#pragma once

#include "base/pattern.hpp"

namespace clmemtest {

// A pattern from a given byte on. With a period, only its first `period` bytes, over and over.
struct Source {
  Pattern pattern;
  u64 offset = 0;
  u32 period = 0;

  Source advanced(u64 bytes) const {
    return {pattern, period == 0 ? offset + bytes : (offset + bytes) % period, period};
  }
  void generate(Span<u8> out) const;
};

struct Mismatch {
  u64 compared = 0;  // bytes
  u64 wrong = 0;     // bytes
  u64 first = 0;     // the position of the first wrong byte
  u8 expected = 0;
  u8 got = 0;
  u32 bits = 0;  // the bits that were wrong anywhere, as they lie in an aligned word

  void add(const Mismatch& other);
};

// Compares every byte of `got`, which lies at `position`, with `source`.
Mismatch compare(const Source& source, u64 position, Span<const u8> got);

// Where no range is set, anything may be.
class Content {
 public:
  // The changing calls return false when the ranges of all contents together exceed this.
  static constexpr size_t most_ranges = 12000;

  bool set(u64 position, u64 size, const Source& source);
  bool forget(u64 position, u64 size);
  // Within one content the two ranges must not overlap.
  bool copy(u64 position, const Content& from, u64 from_position, u64 size);
  void clear();

  // Visits the known parts of a range in ascending order: position, size, source.
  void for_each(u64 position, u64 size, Callback<void(u64, u64, const Source&)> visit) const;
  Mismatch compare(u64 position, Span<const u8> got) const;

  struct Range;

 private:
  Range* last_before(u64 position) const;
  Range* first_ending_after(u64 position) const;
  Range*& link_after(Range* range);

  Range* head_ = nullptr;
  mutable Range* cursor_ = nullptr;  // where the last search ended: rows come in order
};

}  // namespace clmemtest
