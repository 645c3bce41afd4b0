// Reads, writes and copies of rectangles.
#include "suites/cases.hpp"

namespace clmemtest {
namespace {

enum Pitch { zero, tight, padded, pitch_kinds };

Window window(Test& t, const Vec3& region, const Vec3& origin, u64 row_kind, u64 slice_kind) {
  const u64 row = region.x + (row_kind == padded ? origin.x + t.random.between(1, 40) : 0);
  const u64 slice = row * (region.y + (slice_kind == padded ? origin.y + t.random.between(1, 3) : 0));
  return {{}, origin, row_kind == zero ? 0 : row, slice_kind == zero ? 0 : slice};
}

// Up to the last byte of the region, or with a slice to spare.
u64 bytes_for(Window window, const Vec3& region, bool exact) {
  Object unplaced;
  window.mem = {&unplaced};
  const Layout layout = window.layout(region);
  return exact ? layout.at(region.y - 1, region.z - 1) + region.x
               : layout.at(0, region.z) + min(layout.slice, 4 * KiB);
}

void move_and_check(Test& t, Direction direction, Window to, Window from, const Vec3& region, bool exact) {
  const Scope scope(t);
  const u64 turn = t.random.next() >> 40;
  const bool small = bytes_for(to, region, exact) + bytes_for(from, region, exact) < t.chunk();
  to.mem = direction == reading ? host(t, bytes_for(to, region, exact))
                                : buffer(t, bytes_for(to, region, exact), small ? placement_of(turn) : 0);
  from.mem = direction == writing
                 ? host(t, bytes_for(from, region, exact))
                 : buffer(t, bytes_for(from, region, exact), small ? placement_of(turn / 5) : 0);
  complete(t, turn % 2 == 0, [&](const How& how) { copy_rect(t, to, from, region, how); });
  if (direction == writing) store(t, from.mem);
  verify(t, to.mem, turn % 3 == 0 ? Route::map : Route::transfer);
  if (direction != writing) verify(t, from.mem, Route::transfer);
}

// Bit i of `moved` says whether the i-th of the six origins is not zero.
Vec3 origin(Test& t, u64 moved, u64 dimensions) {
  const auto along = [&](u64 axis) {
    return axis < dimensions && (moved >> axis & 1) != 0 ? t.random.between(1, axis == 0 ? 19 : 3) : 0;
  };
  return {along(0), along(1), along(2)};
}

void sweep(Test& t, Direction direction, u64 dimensions, bool exact) {
  const auto run = [&](Vec3 region, u64 pitches, u64 moved) {
    if (dimensions == 2) region.z = 1;
    const Window to = window(t, region, origin(t, moved, dimensions), pitches % 3, pitches / 3 % 3);
    const Window from = window(t, region, origin(t, moved >> 3, dimensions), pitches / 9 % 3, pitches / 27);
    move_and_check(t, direction, to, from, region, exact);
  };
  constexpr u64 pitch_cases = pitch_kinds * pitch_kinds * pitch_kinds * pitch_kinds;
  for (u64 pitches = 0; pitches < pitch_cases; ++pitches) {
    run({13, 5, 3}, pitches, 0);
    run({t.random.size_up_to(200), t.random.between(2, 7), t.random.between(2, 4)}, pitches,
        t.random.below(64));
  }
  for (u64 axis = 0; axis < 6; ++axis) {
    for (const u64 pitches : {u64{0}, pitch_cases / 2, pitch_cases - 1})
      run({16, 4, 2}, pitches, 1ULL << axis);
  }
  for (const Vec3 region : {Vec3{1, 1, 1},
                            {1, 9, 2},
                            {9, 1, 4},
                            {1, 1, 5},
                            {64, 8, 4},
                            {256, 16, 2},
                            {4096, 3, 2},
                            {4097, 2, 2}}) {
    for (const u64 pitches : {u64{0}, pitch_cases - 1}) run(region, pitches, 63);
  }
}

// The two regions interleave without sharing a byte.
void within_one_buffer(Test& t) {
  const Vec3 region{10, 4, 3};
  for (const Vec3 beside : {Vec3{10, 0, 0}, {13, 1, 1}, {0, 4, 0}, {5, 5, 2}, {0, 0, 3}, {3, 2, 4}}) {
    for (const bool back : {false, true}) {
      const Scope scope(t);
      const Mem mem = buffer(t, 25 * 10 * 8);
      const Window here{mem, {}, 25, 250};
      const Window there{mem, beside, 25, 250};
      copy_rect(t, back ? here : there, back ? there : here, region);
      verify(t, mem);
    }
  }
}

// Past the counts and pitches that fit the fields of a DMA engine.
void large(Test& t, Direction direction) {
  const u64 room = min(t.share(2), direction == copying ? unlimited : largest_host(t));
  for (const Vec3 region : {Vec3{65537, 3, 1},
                            {MiB + 1, 3, 2},
                            {5, 4100, 1},
                            {3, 2, 2100},
                            {3, 70000, 1},
                            {2, 1, 70000},
                            {4099, 2050, 1},
                            {8 * MiB + 3, 5, 1}}) {
    // So many padded rows would be more than the model tracks.
    const u64 kind = region.y * region.z > 5000 ? tight : padded;
    const Window to = window(t, region, {1, 1, 0}, kind, kind);
    const Window from = window(t, region, {2, 0, 0}, kind, kind);
    if (max(bytes_for(to, region, false), bytes_for(from, region, false)) > room) continue;
    large_case(t, [&] { move_and_check(t, direction, to, from, region, false); });
  }
}

void far_offsets(Test& t) {
  for_each_far_range(t, [&](const Mem& range) {
    const Vec3 region{100, 2, 1};
    const Mem block = host(t, 1000);
    const Mem near = buffer(t, 1000);
    const u64 step = range.offset / 4;
    // The same neighbourhood is reached by x, by rows, by slices, and by the second row of a huge pitch.
    for (const Window& far : {Window{range.whole(), {range.offset + 4000}, 200},
                              {range.whole(), {0, range.offset / 256}, 256},
                              {range.whole(), {600, 0, 4}, 1024, step},
                              {range.whole(), {1000}, range.offset}}) {
      // A driver that counts whole rows and slices would refuse these; rect_exact_* looks at that.
      if (max(3 * far.row_pitch, 6 * far.slice_pitch) > range.object->size) continue;
      for (const Mem& other : {block, near}) {
        copy_rect(t, {other, {7}}, far, region);
        verify(t, other);
        store(t, other);
        copy_rect(t, far, {other, {3}}, region);
      }
    }
  });
}

// Each side in turn gets the origin and pitches. Only a buffer can be known to be too small.
void refuses(Test& t, Direction direction, const Vec3& origin, const Vec3& region, u64 row, u64 slice,
             bool buffers_only) {
  for (const bool bad_source : {false, true}) {
    const bool bad_host = direction == (bad_source ? writing : reading);
    if (buffers_only && bad_host) continue;
    t.separately([&] {
      const Window bad{bad_host ? host(t, 256) : buffer(t, 256), origin, row, slice};
      const Window good{direction == copying || bad_host ? buffer(t, 1024) : host(t, 1024), {}, 16, 64};
      copy_rect(t, bad_source ? good : bad, bad_source ? bad : good, region, refused(CL_INVALID_VALUE));
      verify(t, bad.mem);
      verify(t, good.mem);
    });
  }
}

void range_errors(Test& t, Direction direction) {
  for (const Vec3 origin : {Vec3{9, 2, 2}, {0, 3, 2}, {0, 0, 3}})
    refuses(t, direction, origin, {8, 2, 2}, 16, 64, true);
  refuses(t, direction, {}, {8, 2, 5}, 16, 64, true);
}

void pitch_errors(Test& t, Direction direction) {
  refuses(t, direction, {}, {8, 2, 2}, 7, 70, false);
  refuses(t, direction, {}, {8, 4, 2}, 16, 48, false);
  refuses(t, direction, {}, {8, 2, 2}, 16, 40, false);
}

void empty_errors(Test& t) {
  for (const Direction direction : {writing, reading, copying}) {
    for (const Vec3 region : {Vec3{0, 2, 2}, {8, 0, 2}, {8, 2, 0}})
      refuses(t, direction, {}, region, 16, 64, true);
  }
}

void overlap_errors(Test& t) {
  for (const Vec3 beside : {Vec3{0, 0, 0}, {9, 0, 0}, {0, 3, 0}, {0, 0, 2}, {9, 3, 2}}) {
    t.separately([&] {
      const Mem mem = buffer(t, 2000);
      copy_rect(t, {mem, beside, 25, 250}, {mem, {}, 25, 250}, {10, 4, 3}, refused(CL_MEM_COPY_OVERLAP));
      verify(t, mem);
    });
  }
  // Earlier versions of the specification name an error only where both pitches differ.
  t.separately([&] {
    const Mem mem = buffer(t, 2000);
    copy_rect(t, {mem, {0, 0, 4}, 20, 200}, {mem, {}, 25, 250}, {10, 4, 2}, refused(CL_INVALID_VALUE));
    verify(t, mem);
  });
}

// clang-format off
#define DIRECTION_ROWS(name, direction) \
  {"rect_" name "_2d", "each origin, and each pitch as zero, tight and padded", need::nothing, \
   with<sweep, direction, 2, false>}, \
  {"rect_" name "_3d", "each origin, and each pitch as zero, tight and padded", need::nothing, \
   with<sweep, direction, 3, false>}, \
  {"rect_exact_" name, "the region ends on the last byte of both sides", need::nothing, \
   with<sweep, direction, 3, true>}, \
  {"rect_large_" name, "very wide, tall and deep regions", need::nothing, with<large, direction>}, \
  {"rect_" name "_range_errors", "a region out of range is refused and changes nothing", need::nothing, \
   with<range_errors, direction>}, \
  {"rect_" name "_pitch_errors", "a pitch that is too small, or no multiple, is refused", need::nothing, \
   with<pitch_errors, direction>}
// clang-format on

constexpr Row rows[] = {
    DIRECTION_ROWS("write", writing),
    DIRECTION_ROWS("read", reading),
    DIRECTION_ROWS("copy", copying),
    {"rect_copy_within", "copies between regions that interleave in one buffer", need::nothing,
     within_one_buffer},
    {"rect_far_offsets", "origins and pitches up to the budget, or 4 GiB with --full", need::nothing,
     far_offsets},
    {"rect_empty_errors", "a region with a zero in it is refused", need::v1_2, empty_errors},
    {"rect_overlap_errors", "overlap and unequal pitches in one buffer are refused", need::nothing,
     overlap_errors},
};

}  // namespace

constexpr Family rect_tests = rows;

}  // namespace clmemtest
