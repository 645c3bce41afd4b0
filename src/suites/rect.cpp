// Reads, writes and copies of rectangles.
#include "suites/common/samples.hpp"
#include "suites/common/sizes.hpp"

namespace clmemtest {
namespace {

enum Pitch : u8 { zero, tight, padded };
constexpr const char* pitch_names[] = {"zero", "tight", "padded"};

// The parts of an origin that are not zero.
enum Axes : u8 { at_corner = 0, along_x = 1, along_y = 2, along_z = 4, along_all = 7 };

struct Side {
  Pitch row;
  Pitch slice;
  u64 moved = at_corner;
};

constexpr Side all_pitches[] = {{zero, zero},   {zero, tight},   {zero, padded},
                                {tight, zero},  {tight, tight},  {tight, padded},
                                {padded, zero}, {padded, tight}, {padded, padded}};

Window window(const Case& c, const Vec3& region, const Vec3& origin, const Side& side) {
  const u64 row = region.x + (side.row == padded ? origin.x + c.random.between(1, 40) : 0);
  const u64 slice = row * (region.y + (side.slice == padded ? origin.y + c.random.between(1, 3) : 0));
  return {{}, origin, side.row == zero ? 0 : row, side.slice == zero ? 0 : slice};
}

// Up to the last byte of the region, or with a slice to spare.
u64 bytes_for(Window window, const Vec3& region, bool exact) {
  Object unplaced;
  window.mem = {&unplaced};
  const Layout layout = window.layout(region);
  return exact ? layout.at(region.y - 1, region.z - 1) + region.x
               : layout.at(0, region.z) + min(layout.slice, 4 * KiB);
}

void move_and_check(const Case& c, const Direction* direction, Window to, Window from, const Vec3& region,
                    bool exact) {
  const u64 to_size = bytes_for(to, region, exact);
  const u64 from_size = bytes_for(from, region, exact);
  const auto any_placement = [&] {
    return to_size + from_size < c.budget.chunk() ? c.random.pick(placements).flags : 0;
  };
  to.mem = host_or_buffer(c, direction->to_host, to_size, any_placement());
  from.mem = host_or_buffer(c, direction->from_host, from_size, any_placement());
  complete(c, c.random.one_in(2),
           [&](const EnqueueOptions& options) { copy_rect(c, to, from, region, options); });
  if (direction->from_host) store(c, from.mem);
  verify(c, to.mem, c.random.one_in(3) ? Path::map : Path::transfer);
  if (!direction->from_host) verify(c, from.mem, Path::transfer);
}

// What one row of the table sweeps.
struct Sweep {
  const Direction* direction;
  bool deep;
  bool exact;

  Window place(const Case& c, const Vec3& region, const Side& side) const {
    const auto along = [&](Axes axis, u64 most) {
      return (side.moved & axis) != 0 ? c.random.between(1, most) : 0;
    };
    return window(c, region, {along(along_x, 19), along(along_y, 3), deep ? along(along_z, 3) : 0}, side);
  }

  void move(const Case& c, Vec3 region, const Side& dst, const Side& src) const {
    if (!deep) region.z = 1;
    const Window to = place(c, region, dst);
    move_and_check(c, direction, to, place(c, region, src), region, exact);
  }

  void run(Test& test, const CaseName& name, const Vec3& region, const Side& dst, const Side& src) const {
    run_case(test, name, [&](const Case& c) { move(c, region, dst, src); });
  }

  // The cases are named dst_ROW_SLICE.src_ROW_SLICE.
  void each_pitch(Test& test) const {
    for (const Side& dst : all_pitches) {
      for (const Side& src : all_pitches) {
        const CaseName name("dst_%s_%s.src_%s_%s", pitch_names[dst.row], pitch_names[dst.slice],
                            pitch_names[src.row], pitch_names[src.slice]);
        run(test, name, {13, 5, 3}, dst, src);
        run_case(test, {"%s.random", name.c_str()}, [&](const Case& c) {
          const Vec3 region{c.random.size_up_to(200), c.random.between(2, 7), c.random.between(2, 4)};
          const Side to{dst.row, dst.slice, c.random.between(at_corner, along_all)};
          move(c, region, to, {src.row, src.slice, c.random.between(at_corner, along_all)});
        });
      }
    }
  }

  void each_origin(Test& test) const {
    constexpr struct {
      char name;
      Axes moved;
    } axes[] = {{'x', along_x}, {'y', along_y}, {'z', along_z}};
    for (const auto& axis : Span(axes, deep ? 3 : 2)) {
      for (const Pitch pitch : {zero, tight, padded}) {
        const Side still{pitch, pitch};
        const Side moved{pitch, pitch, axis.moved};
        run(test, {"dst_%c.%s", axis.name, pitch_names[pitch]}, {16, 4, 2}, moved, still);
        run(test, {"src_%c.%s", axis.name, pitch_names[pitch]}, {16, 4, 2}, still, moved);
      }
    }
  }

  void each_shape(Test& test) const {
    constexpr struct {
      const char* name;
      uint16_t x, y, z;
    } shapes[] = {{"byte", 1, 1, 1},          {"column", 1, 9, 2},       {"row", 9, 1, 4},
                  {"pillar", 1, 1, 5},        {"width_64", 64, 8, 4},    {"width_256", 256, 16, 2},
                  {"width_4096", 4096, 3, 2}, {"width_4097", 4097, 2, 2}};
    for (const auto& shape : shapes) {
      for (const Pitch pitch : {zero, padded}) {
        const Side side{pitch, pitch, along_all};
        run(test, {"%s.%s", shape.name, pitch_names[pitch]}, {shape.x, shape.y, shape.z}, side, side);
      }
    }
    // A driver that looks for packed rows may compare the pitch with the wrong side of the region.
    run_case(test, "pitch_is_height", [&](const Case& c) {
      move_and_check(c, direction, {{}, {}, 8}, {{}, {}, 8}, {5, 8, deep ? 2U : 1U}, exact);
    });
  }
};

void sweep(Test& test, const Direction* direction, bool deep, bool exact) {
  const Sweep sweep{direction, deep, exact};
  sweep.each_pitch(test);
  sweep.each_origin(test);
  sweep.each_shape(test);
}

void arguments_are_copied(Test& test) {
  for (const Op op : {Op::write_rect, Op::read_rect, Op::copy_rect})
    run_case(test, {"%s", op_name(op)}, [&](const Case& c) { reuse_arguments(c, op); });
}

// The two regions interleave without sharing a byte.
void within_one_buffer(Test& test) {
  for (const Vec3 beside : {Vec3{10, 0, 0}, {13, 1, 1}, {0, 4, 0}, {5, 5, 2}, {0, 0, 3}, {3, 2, 4}}) {
    for (const bool back : {false, true}) {
      const CaseName name("%s_%llu_%llu_%llu", back ? "src" : "dst", beside.x, beside.y, beside.z);
      run_case(test, name, [&](const Case& c) {
        const Mem mem = buffer(c, 25 * 10 * 8);
        const Window here{mem, {}, 25, 250};
        const Window there{mem, beside, 25, 250};
        copy_rect(c, back ? here : there, back ? there : here, {10, 4, 3});
        verify(c, mem);
      });
    }
  }
}

// Past the counts and pitches that fit the fields of a DMA engine.
void large(Test& test, const Direction* direction) {
  static constexpr Vec3 regions[] = {{65537, 3, 1}, {MiB + 1, 3, 2}, {5, 4100, 1},    {3, 2, 2100},
                                     {3, 70000, 1}, {2, 1, 70000},   {4099, 2050, 1}, {8 * MiB + 3, 5, 1}};
  for (const Vec3& region : regions) {
    run_case(test, {"%llux%llux%llu", region.x, region.y, region.z}, [&](const Case& c) {
      // So many padded rows would be more than the model tracks.
      const Pitch pitch = region.y * region.z > 5000 ? tight : padded;
      const Window to = window(c, region, {1, 1, 0}, {pitch, pitch});
      const Window from = window(c, region, {2, 0, 0}, {pitch, pitch});
      const u64 size = max(bytes_for(to, region, false), bytes_for(from, region, false));
      if (direction != &copying && size > c.budget.largest_host()) return c.skip("needs a larger --arena");
      if (can_hold(c, 2, size))
        if_memory_allows(c, [&] { move_and_check(c, direction, to, from, region, false); });
    });
  }
}

void far_offsets(const Case& c) {
  for_each_far_range(c, [&](const Mem& range) {
    const Vec3 region{100, 2, 1};
    const Mem block = host(c, 1000);
    const Mem near = buffer(c, 1000);
    // The same neighbourhood is reached by x, by rows, by slices, and by the second row of a huge pitch.
    for (const Window& far : {Window{range.whole(), {range.offset + 4000}, 200},
                              {range.whole(), {0, range.offset / 256}, 256},
                              {range.whole(), {600, 0, 4}, 1024, range.offset / 4},
                              {range.whole(), {1000}, range.offset}}) {
      // A driver that counts whole rows and slices would refuse these; rect_exact_* looks at that.
      if (max(3 * far.row_pitch, 6 * far.slice_pitch) > range.object->size) continue;
      for (const Mem& other : {block, near}) {
        copy_rect(c, {other, {7}}, far, region);
        verify(c, other);
        store(c, other);
        copy_rect(c, far, {other, {3}}, region);
      }
    }
  });
}

// Of 256 bytes.
struct BadRect {
  const char* name;
  Vec3 origin;
  Vec3 region;
  u64 row_pitch = 16;
  u64 slice_pitch = 64;
  u32 since = 100;
};

// Each side in turn gets the origin and pitches. Only a buffer can be known to be too small.
void refuses(Test& test, const Direction* direction, const BadRect& rect, bool buffers_only) {
  for (const bool bad_source : {false, true}) {
    const bool bad_host = bad_source ? direction->from_host : direction->to_host;
    if (buffers_only && bad_host) continue;
    run_case(test, {"%s.%s", rect.name, bad_source ? "src" : "dst"}, [&](const Case& c) {
      if (c.device.claimed_version < rect.since)
        return c.skip("illegal only from OpenCL %u.%u on", rect.since / 100, rect.since / 10 % 10);
      const Window bad{host_or_buffer(c, bad_host, 256), rect.origin, rect.row_pitch, rect.slice_pitch};
      const Window good{host_or_buffer(c, direction != &copying && !bad_host, 1024), {}, 16, 64};
      copy_rect(c, bad_source ? good : bad, bad_source ? bad : good, rect.region, refused(CL_INVALID_VALUE));
      verify(c, bad.mem);
      verify(c, good.mem);
    });
  }
}

void range_errors(Test& test, const Direction* direction) {
  refuses(test, direction, {"x", {9, 2, 2}, {8, 2, 2}}, true);
  refuses(test, direction, {"y", {0, 3, 2}, {8, 2, 2}}, true);
  refuses(test, direction, {"z", {0, 0, 3}, {8, 2, 2}}, true);
  refuses(test, direction, {"too_deep", {}, {8, 2, 5}}, true);
}

void pitch_errors(Test& test, const Direction* direction) {
  refuses(test, direction, {"row_short", {}, {8, 2, 2}, 7, 70}, false);
  refuses(test, direction, {"slice_short_and_no_multiple", {}, {8, 4, 2}, 16, 40}, false);
  // Earlier versions name an error only where a slice pitch is wrong in both ways.
  const u32 since = direction == &copying ? 120 : 310;
  refuses(test, direction, {"slice_short", {}, {8, 4, 2}, 16, 48, since}, false);
  refuses(test, direction, {"slice_no_multiple", {}, {8, 2, 2}, 16, 40, since}, false);
}

void empty_errors(Test& test) {
  for (const Direction* direction : directions) {
    refuses(test, direction, {Word("%s.x", direction->name).c_str(), {}, {0, 2, 2}}, true);
    refuses(test, direction, {Word("%s.y", direction->name).c_str(), {}, {8, 0, 2}}, true);
    refuses(test, direction, {Word("%s.z", direction->name).c_str(), {}, {8, 2, 0}}, true);
  }
}

void overlap_errors(Test& test) {
  for (const Vec3 beside : {Vec3{0, 0, 0}, {9, 0, 0}, {0, 3, 0}, {0, 0, 2}, {9, 3, 2}}) {
    run_case(test, {"dst_%llu_%llu_%llu", beside.x, beside.y, beside.z}, [&](const Case& c) {
      const Mem mem = buffer(c, 2000);
      copy_rect(c, {mem, beside, 25, 250}, {mem, {}, 25, 250}, {10, 4, 3}, refused(CL_MEM_COPY_OVERLAP));
      verify(c, mem);
    });
  }
  // Earlier versions of the specification name an error only where both pitches differ.
  run_case(test, "unequal_pitches", [](const Case& c) {
    const Mem mem = buffer(c, 2000);
    copy_rect(c, {mem, {0, 0, 4}, 20, 200}, {mem, {}, 25, 250}, {10, 4, 2}, refused(CL_INVALID_VALUE));
    verify(c, mem);
  });
}

// clang-format off
#define DIRECTION_ROWS(name, direction) \
  {"rect_" name "_2d", "a 2D " name " with each origin, and each pitch as zero, tight and padded", \
   need::nothing, with<sweep, direction, false, false>}, \
  {"rect_" name "_3d", "a 3D " name " with each origin, and each pitch as zero, tight and padded", \
   need::nothing, with<sweep, direction, true, false>}, \
  {"rect_exact_" name, "a rect " name " that ends on the last byte of both sides", need::nothing, \
   with<sweep, direction, true, true>}, \
  {"rect_large_" name, "a rect " name " of very wide, tall and deep regions", need::nothing, \
   with<large, direction>}, \
  {"rect_" name "_range_errors", "a rect " name " out of range is refused and changes nothing", \
   need::nothing, with<range_errors, direction>, Rule::range_is_checked}, \
  {"rect_" name "_pitch_errors", "a rect " name " with a pitch too small, or no multiple, is refused", \
   need::nothing, with<pitch_errors, direction>, Rule::pitch_is_checked}
// clang-format on

constexpr Row rows[] = {
    DIRECTION_ROWS("write", &writing),
    DIRECTION_ROWS("read", &reading),
    DIRECTION_ROWS("copy", &copying),
    {"rect_copy_within", "copies between regions that interleave in one buffer", need::nothing,
     within_one_buffer},
    {"rect_arguments_reuse", "origins and regions may be reused before a rect command has run", need::nothing,
     arguments_are_copied, Rule::call_copies_regions},
    {"rect_far_offsets", "rect origins and pitches up to the budget, or 4 GiB with --full", need::nothing,
     far_offsets},
    {"rect_empty_errors", "a rect region with a zero in it is refused", need::rules(110), empty_errors,
     Rule::empty_is_refused},
    {"rect_overlap_errors", "overlap and unequal pitches in one buffer are refused", need::nothing,
     overlap_errors, Rule::overlap_is_refused},
};

}  // namespace

extern constexpr Suite rect_tests{rows, Rule::rect_moves_region};

}  // namespace clmemtest
