// clEnqueueWriteBufferRect, clEnqueueReadBufferRect and clEnqueueCopyBufferRect.
#include "suites/common/samples.hpp"
#include "suites/common/sizes.hpp"

namespace clmemtest {
namespace {

// How a pitch is given: as 0, as exactly what the region needs, or larger.
enum Pitch : u8 { zero, tight, padded };
constexpr const char* pitch_names[] = {"zero", "tight", "padded"};

// The axes along which an origin is not zero.
enum Axes : u8 { at_corner = 0, along_x = 1, along_y = 2, along_z = 4, along_all = 7 };

// How the rectangle lies in the source or in the destination.
struct RectLayout {
  Pitch row;
  Pitch slice;
  u64 origin_axes = at_corner;
};

constexpr RectLayout all_pitches[] = {{zero, zero},   {zero, tight},   {zero, padded},
                                      {tight, zero},  {tight, tight},  {tight, padded},
                                      {padded, zero}, {padded, tight}, {padded, padded}};

Window window_for(const Case& c, const Vec3& region, const Vec3& origin, const RectLayout& layout) {
  const u64 row = region.x + (layout.row == padded ? origin.x + c.random.between(1, 40) : 0);
  const u64 slice = row * (region.y + (layout.slice == padded ? origin.y + c.random.between(1, 3) : 0));
  return {{}, origin, layout.row == zero ? 0 : row, layout.slice == zero ? 0 : slice};
}

// The size of an object for this window. It ends with the last byte of the region if `exact_fit`, and else
// has room to spare.
u64 bytes_for(Window window, const Vec3& region, bool exact_fit) {
  Object placeholder_object;
  window.mem = {&placeholder_object};
  const Layout layout = window.layout(region);
  return exact_fit ? layout.at(region.y - 1, region.z - 1) + region.x
                   : layout.at(0, region.z) + min(layout.slice, 4 * KiB);
}

void copy_and_verify(const Case& c, const Direction* direction, Window to, Window from, const Vec3& region,
                     bool exact_fit) {
  const u64 to_size = bytes_for(to, region, exact_fit);
  const u64 from_size = bytes_for(from, region, exact_fit);
  const auto any_placement = [&] {
    return to_size + from_size < c.budget.chunk() ? c.random.pick(placements).flags : 0;
  };
  to.mem = host_or_buffer(c, direction->to_host, to_size, any_placement());
  from.mem = host_or_buffer(c, direction->host_pointer_flags, from_size, any_placement());
  enqueue_and_wait(c, c.random.one_in(2),
                   [&](const EnqueueOptions& options) { copy_rect(c, to, from, region, options); });
  if (direction->host_pointer_flags) store(c, from.mem);
  verify(c, to.mem, c.random.one_in(3) ? Path::map : Path::transfer);
  if (!direction->host_pointer_flags) verify(c, from.mem, Path::transfer);
}

// The cases of one rect_*_2d, rect_*_3d or rect_exact_* test.
struct LayoutCases {
  const Direction* direction;
  bool is_3d;
  bool exact_fit;

  Window random_window(const Case& c, const Vec3& region, const RectLayout& layout) const {
    const auto along = [&](Axes axis, u64 most) {
      return (layout.origin_axes & axis) != 0 ? c.random.between(1, most) : 0;
    };
    return window_for(c, region, {along(along_x, 19), along(along_y, 3), is_3d ? along(along_z, 3) : 0},
                      layout);
  }

  void copy_region(const Case& c, Vec3 region, const RectLayout& dst, const RectLayout& src) const {
    if (!is_3d) region.z = 1;
    const Window to = random_window(c, region, dst);
    copy_and_verify(c, direction, to, random_window(c, region, src), region, exact_fit);
  }

  void run(Test& test, const CaseName& name, const Vec3& region, const RectLayout& dst,
           const RectLayout& src) const {
    run_case(test, name, [&](const Case& c) { copy_region(c, region, dst, src); });
  }

  // The cases are named dst_ROW_SLICE.src_ROW_SLICE.
  void each_pitch(Test& test) const {
    for (const RectLayout& dst : all_pitches) {
      for (const RectLayout& src : all_pitches) {
        const CaseName name("dst_%s_%s.src_%s_%s", pitch_names[dst.row], pitch_names[dst.slice],
                            pitch_names[src.row], pitch_names[src.slice]);
        // The basic cases give the two pitches of each side in the same way.
        run(test, variation_if(dst.row != dst.slice || src.row != src.slice, name), {13, 5, 3}, dst, src);
        run_case(test, variation_if(true, {"%s.random", name.c_str()}), [&](const Case& c) {
          const Vec3 region{c.random.size_up_to(200), c.random.between(2, 7), c.random.between(2, 4)};
          const RectLayout to{dst.row, dst.slice, c.random.between(at_corner, along_all)};
          copy_region(c, region, to, {src.row, src.slice, c.random.between(at_corner, along_all)});
        });
      }
    }
  }

  void each_origin(Test& test) const {
    constexpr struct {
      char name;
      Axes origin_axes;
    } axes[] = {{'x', along_x}, {'y', along_y}, {'z', along_z}};
    for (const auto& axis : Span(axes, is_3d ? 3 : 2)) {
      for (const Pitch pitch : {zero, tight, padded}) {
        const RectLayout at_origin{pitch, pitch};
        const RectLayout shifted{pitch, pitch, axis.origin_axes};
        run(test, variation_if(pitch != padded, {"dst_%c.%s", axis.name, pitch_names[pitch]}), {16, 4, 2},
            shifted, at_origin);
        run(test, variation_if(pitch != padded, {"src_%c.%s", axis.name, pitch_names[pitch]}), {16, 4, 2},
            at_origin, shifted);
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
        const RectLayout layout{pitch, pitch, along_all};
        run(test, variation_if(pitch != padded, {"%s.%s", shape.name, pitch_names[pitch]}),
            {shape.x, shape.y, shape.z}, layout, layout);
      }
    }
    // A driver that tests for packed rows may compare the row pitch with the region's height instead of its
    // width.
    run_case(test, "pitch_is_height", [&](const Case& c) {
      copy_and_verify(c, direction, {{}, {}, 8}, {{}, {}, 8}, {5, 8, is_3d ? 2U : 1U}, exact_fit);
    });
  }
};

void each_layout(Test& test, const Direction* direction, bool is_3d, bool exact_fit) {
  const LayoutCases cases{direction, is_3d, exact_fit};
  cases.each_pitch(test);
  cases.each_origin(test);
  cases.each_shape(test);
}

void arguments_are_copied(Test& test) {
  for (const Op op : {Op::write_rect, Op::read_rect, Op::copy_rect})
    run_case(test, {"%s", op_name(op)}, [&](const Case& c) { reuse_arguments(c, op); });
}

// The two regions interleave without sharing a byte.
void within_one_buffer(Test& test) {
  for (const Vec3 other_origin : {Vec3{10, 0, 0}, {13, 1, 1}, {0, 4, 0}, {5, 5, 2}, {0, 0, 3}, {3, 2, 4}}) {
    for (const bool back : {false, true}) {
      const CaseName name("%s_%llu_%llu_%llu", back ? "src" : "dst", other_origin.x, other_origin.y,
                          other_origin.z);
      run_case(test, name, [&](const Case& c) {
        const Mem mem = buffer(c, 25 * 10 * 8);
        const Window here{mem, {}, 25, 250};
        const Window there{mem, other_origin, 25, 250};
        copy_rect(c, back ? here : there, back ? there : here, {10, 4, 3});
        verify(c, mem);
      });
    }
  }
}

// Regions whose widths, counts and pitches exceed the bit fields of typical DMA engines.
void large_regions(Test& test, const Direction* direction) {
  static constexpr Vec3 regions[] = {{65537, 3, 1}, {MiB + 1, 3, 2}, {5, 4100, 1},    {3, 2, 2100},
                                     {3, 70000, 1}, {2, 1, 70000},   {4099, 2050, 1}, {8 * MiB + 3, 5, 1}};
  for (const Vec3& region : regions) {
    run_case(test, variation_if(region.volume() > MiB, {"%llux%llux%llu", region.x, region.y, region.z}),
             [&](const Case& c) {
               // The harness cannot track the contents of so many separate rows, so they are contiguous.
               const Pitch pitch = region.y * region.z > 5000 ? tight : padded;
               const Window to = window_for(c, region, {1, 1, 0}, {pitch, pitch});
               const Window from = window_for(c, region, {2, 0, 0}, {pitch, pitch});
               const u64 size = max(bytes_for(to, region, false), bytes_for(from, region, false));
               if (direction != &copying && size > c.budget.largest_host())
                 return c.skip("needs a larger --arena");
               if (can_hold(c, 2, size))
                 if_memory_allows(c, [&] { copy_and_verify(c, direction, to, from, region, false); });
             });
  }
}

void far_offsets(const Case& c) {
  for_each_far_range(c, [&](const Mem& range) {
    const Vec3 region{100, 2, 1};
    const Mem block = host(c, 1000);
    const Mem near = buffer(c, 1000);
    // Four ways to reach the far range: by the origin's x, by its rows, by its slices, and as the second row
    // behind a huge pitch.
    for (const Window& far : {Window{range.whole(), {range.offset + 4000}, 200},
                              {range.whole(), {0, range.offset / 256}, 256},
                              {range.whole(), {600, 0, 4}, 1024, range.offset / 4},
                              {range.whole(), {1000}, range.offset}}) {
      // A driver that wants the last row and slice to fit whole would refuse these. That is the subject of
      // rect_exact_*.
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

// A rectangle in an object of 256 bytes that the driver must refuse.
struct IllegalRect {
  const char* name;
  Vec3 origin;
  Vec3 region;
  u64 row_pitch = 16;
  u64 slice_pitch = 64;
  u32 since = 100;  // the OpenCL version that makes it illegal
};

// The source and the destination each get the illegal origin and pitches in turn. `buffers_only` is for
// errors of range, since a driver does not know the size of host memory.
void expect_refused(Test& test, const Direction* direction, const IllegalRect& rect, bool buffers_only) {
  for (const bool bad_source : {false, true}) {
    const bool bad_host = bad_source ? direction->host_pointer_flags : direction->to_host;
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
  expect_refused(test, direction, {"x", {9, 2, 2}, {8, 2, 2}}, true);
  expect_refused(test, direction, {"y", {0, 3, 2}, {8, 2, 2}}, true);
  expect_refused(test, direction, {"z", {0, 0, 3}, {8, 2, 2}}, true);
  expect_refused(test, direction, {"too_deep", {}, {8, 2, 5}}, true);
}

void pitch_errors(Test& test, const Direction* direction) {
  expect_refused(test, direction, {"row_short", {}, {8, 2, 2}, 7, 70}, false);
  expect_refused(test, direction, {"slice_short_and_no_multiple", {}, {8, 4, 2}, 16, 40}, false);
  // Earlier versions name an error only if a slice pitch is both too small and no multiple of the row pitch.
  const u32 since = direction == &copying ? 120 : 310;
  expect_refused(test, direction, {"slice_short", {}, {8, 4, 2}, 16, 48, since}, false);
  expect_refused(test, direction, {"slice_no_multiple", {}, {8, 2, 2}, 16, 40, since}, false);
}

void empty_errors(Test& test) {
  for (const Direction* direction : directions) {
    expect_refused(test, direction, {Word("%s.x", direction->name).c_str(), {}, {0, 2, 2}}, true);
    expect_refused(test, direction, {Word("%s.y", direction->name).c_str(), {}, {8, 0, 2}}, true);
    expect_refused(test, direction, {Word("%s.z", direction->name).c_str(), {}, {8, 2, 0}}, true);
  }
}

void overlap_errors(Test& test) {
  for (const Vec3 other_origin : {Vec3{0, 0, 0}, {9, 0, 0}, {0, 3, 0}, {0, 0, 2}, {9, 3, 2}}) {
    run_case(test, {"dst_%llu_%llu_%llu", other_origin.x, other_origin.y, other_origin.z},
             [&](const Case& c) {
               const Mem mem = buffer(c, 2000);
               copy_rect(c, {mem, other_origin, 25, 250}, {mem, {}, 25, 250}, {10, 4, 3},
                         refused(CL_MEM_COPY_OVERLAP));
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
   need::nothing, with<each_layout, direction, false, false>}, \
  {"rect_" name "_3d", "a 3D " name " with each origin, and each pitch as zero, tight and padded", \
   need::nothing, with<each_layout, direction, true, false>}, \
  {"rect_exact_" name, "a rect " name " that ends on the last byte of both sides", need::nothing, \
   with<each_layout, direction, true, true>}, \
  {"rect_large_" name, "a rect " name " of very wide, tall and deep regions", need::nothing, \
   with<large_regions, direction>}, \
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
    {"rect_arguments_reuse", "origins and regions may be reused before a rect command has run (our policy)",
     need::nothing, arguments_are_copied, Rule::call_copies_regions},
    {"rect_far_offsets", "rect origins and pitches up to the budget, or 4 GiB with --full", mark::bulk,
     far_offsets},
    {"rect_empty_errors", "a rect region with a zero in it is refused", need::rules(110), empty_errors,
     Rule::empty_is_refused},
    {"rect_overlap_errors", "overlap and unequal pitches in one buffer are refused", need::nothing,
     overlap_errors, Rule::overlap_is_refused},
};

}  // namespace

extern constexpr Suite rect_tests{rows, Rule::rect_moves_region};

}  // namespace clmemtest
