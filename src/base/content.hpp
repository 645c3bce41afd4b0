// The expected contents of memory, as a list of ranges that each name a pattern. A few dozen bytes describe
// gigabytes, and the description never lies in memory that the driver was given.
#pragma once

#include "base/pattern.hpp"

namespace clmemtest {

// The bytes of a pattern, starting at `offset`. If `period` is not 0, only the pattern's first `period` bytes
// are used, over and over, as in a fill.
struct Source {
  Pattern pattern;
  u64 offset = 0;
  u32 period = 0;

  Source advanced(u64 bytes) const {
    return {pattern, period == 0 ? offset + bytes : (offset + bytes) % period, period};
  }
  void generate(Span<u8> out) const;
};

// The result of comparing memory with its expected contents.
struct Mismatch {
  u64 compared = 0;  // how many bytes were compared
  u64 wrong = 0;     // how many of them were wrong
  u64 first = 0;     // the position of the first wrong byte, whose two values follow
  u8 expected = 0;
  u8 got = 0;
  u32 bits = 0;  // the bits that were wrong anywhere, as they lie in an aligned word

  void add(const Mismatch& other);
};

// Compares every byte of `got` with `source`. Positions in the result count `got` as starting at `position`.
Mismatch compare(const Source& source, u64 position, Span<const u8> got);

// The expected contents of one object. Bytes that no range covers are unknown, and are not compared.
class Content {
 public:
  // All objects take their ranges from one pool of this size. set(), forget() and copy() return false when it
  // is exhausted.
  static constexpr size_t most_ranges = 12000;

  bool set(u64 position, u64 size, const Source& source);
  // Marks a range as unknown.
  bool forget(u64 position, u64 size);
  // If `from` is this object, the two ranges must not overlap.
  bool copy(u64 position, const Content& from, u64 from_position, u64 size);
  void clear();

  // Visits the known parts of a range in ascending order, with the position, size and source of each.
  void for_each(u64 position, u64 size, Callback<void(u64, u64, const Source&)> visit) const;
  Mismatch compare(u64 position, Span<const u8> got) const;

 private:
  struct Range;
  class RangePool;
  static RangePool pool;

  Range* last_before(u64 position) const;
  Range* first_ending_after(u64 position) const;
  Range*& link_after(Range* range);

  Range* head_ = nullptr;
  // Where the last search ended, since the rows of an image are looked up in order.
  mutable Range* cursor_ = nullptr;
};

}  // namespace clmemtest
