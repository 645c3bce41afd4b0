// Images of each type, in each format that the device lists.
#include "suites/image_cases.hpp"

namespace clmemtest {
namespace {

using Check = void (*)(Test&, const Format&, const Shape&);

// The whole image, an inner part, a part at the far corner, and one pixel.
void for_each_box(Test& t, const Shape& shape, Callback<void(const Box&, size_t)> body) {
  const Vec3 extent = shape.extent;
  const Vec3 inner{divide_up(extent.x, 2), divide_up(extent.y, 2), divide_up(extent.z, 2)};
  const Box boxes[] = {{{}, extent},
                       {origin_for(t, extent, inner), inner},
                       {{extent.x - inner.x, extent.y - inner.y, extent.z - inner.z}, inner},
                       {origin_for(t, extent, {1, 1, 1}), {1, 1, 1}}};
  const size_t first = t.random.below(12);
  for (size_t i = 0; i < count_of(boxes); ++i) {
    const Scope scope(t);
    body(boxes[i], first + i);
  }
}

void write_and_read(Test& t, const Format& format, const Shape& shape) {
  const Mem mem = image(t, format, shape);
  for_each_box(t, shape, [&](const Box& box, size_t turn) {
    const Window in = host_window(t, format, shape.type, box.region, turn);
    complete(t, turn % 2 == 0, [&](const How& how) {
      copy_pixels(t, {mem, box.origin}, in, box.region, how);
    });
    store(t, in.mem);
    verify(t, mem);
    const Window out = host_window(t, format, shape.type, box.region, turn + 5);
    complete(t, turn % 2 != 0, [&](const How& how) {
      copy_pixels(t, out, {mem, box.origin}, box.region, how);
    });
    verify(t, out.mem);
  });
}

void copy_images(Test& t, const Format& format, const Shape& shape) {
  const Mem from = image(t, format, shape);
  const Mem to =
      image(t, format, shape_of(shape.type, {shape.extent.x + 5, shape.extent.y + 2, shape.extent.z + 1}));
  for_each_box(t, shape, [&](const Box& box, size_t) {
    store(t, from);
    copy_pixels(t, {to, origin_for(t, to.object->shape.extent, box.region)}, {from, box.origin}, box.region);
    verify(t, to);
  });
  verify(t, from);
}

void fill_image(Test& t, const Format& format, const Shape& shape) {
  const Mem mem = image(t, format, shape);
  for_each_box(t, shape, [&](const Box& box, size_t turn) {
    fill_pixels(t, mem, box, t.fresh(format.converted_mask(turn)));
    verify(t, mem);
    store(t, mem);
  });
}

void map_image(Test& t, const Format& format, const Shape& shape) {
  const Mem mem = image(t, format, shape, CL_MEM_READ_WRITE | t.random.pick(placements));
  for_each_box(t, shape, [&](const Box& box, size_t turn) {
    const cl_map_flags flags = map_flags_of(t, turn);
    store(t, mem);
    Mem mapping;
    complete(t, turn % 3 != 0, [&](const How& how) { mapping = map_pixels(t, mem, box, flags, how); });
    if (flags != CL_MAP_WRITE_INVALIDATE_REGION) verify(t, mapping);
    if (flags != CL_MAP_READ) store(t, mapping);
    unmap(t, mapping);
    verify(t, mem, Route::transfer);
  });
}

void to_and_from_buffers(Test& t, const Format& format, const Shape& shape) {
  const Mem mem = image(t, format, shape);
  for_each_box(t, shape, [&](const Box& box, size_t turn) {
    const u64 offset = turn % 3 * 7 * format.pixel_bytes;
    const Mem linear = blank_buffer(t, offset + box.region.volume() * format.pixel_bytes + turn % 2 * 64);
    store(t, linear, Route::transfer, {t.fresh(format.mask())});
    copy_pixels(t, {mem, box.origin}, {linear.from(offset)}, box.region);
    verify(t, mem, Route::transfer);
    store(t, linear);
    copy_pixels(t, {linear.from(offset)}, {mem, box.origin}, box.region);
    verify(t, linear, Route::transfer);
  });
}

void from_host_pointer(Test& t, const Format& format, const Shape& shape) {
  for (const cl_mem_flags placement : {use_host, copy_host, alloc_host | copy_host}) {
    const Scope scope(t);
    const Mem mem =
        shape.type == line_buffer
            ? image(t, format, shape, placement)
            : create_image(t, format, shape, placement,
                           host_window(t, format, shape.type, shape.extent, t.random.below(12), true));
    verify(t, mem);
    store(t, mem);
    verify(t, mem, placement == use_host ? Route::map : Route::transfer);
  }
}

void kernel_reads(Test& t, const Format& format, const Shape& shape) {
  const Mem mem = blank_image(t, format, shape, CL_MEM_READ_ONLY);
  const Mem pixels = buffer(t, mem.size);
  // A second round shows a texture cache that keeps old pixels.
  for (int round = 0; round < 2; ++round) {
    store(t, mem, Route::transfer, {t.fresh(format.converted_mask(t.random.next()))});
    copy_pixels_by_kernel(t, pixels, mem);
    verify(t, pixels);
  }
}

void kernel_writes(Test& t, const Format& format, const Shape& shape) {
  const Mem mem = image(t, format, shape, CL_MEM_WRITE_ONLY);
  const Mem pixels = blank_buffer(t, mem.size);
  store(t, pixels, Route::transfer, {t.fresh(format.mask())});
  copy_pixels_by_kernel(t, mem, pixels);
  verify(t, mem);
  // What a kernel does not write must stay.
  store(t, mem);
  copy_pixels_by_kernel(t, mem, pixels.part(0, 3 * format.pixel_bytes));
  verify(t, mem);
}

// Kernels leave out what needs an extension or another image type, and what cannot be converted exactly.
bool suits(const Format& format, Check check) {
  if (check != kernel_reads && check != kernel_writes) return true;
  const cl_channel_order order = format.id.image_channel_order;
  return format.encoding != Format::packed && order != CL_DEPTH && (check == kernel_reads || !format.srgb());
}

void each_format(Test& t, Type type, Check check) {
  const cl_mem_flags access = check == kernel_reads    ? CL_MEM_READ_ONLY
                              : check == kernel_writes ? CL_MEM_WRITE_ONLY
                                                       : CL_MEM_READ_WRITE;
  const Formats formats = image_formats(t, type, access);
  if (formats.empty()) t.skip("the device lists no format for this image type");
  const u64 widest = access == CL_MEM_READ_WRITE ? 70 : 9;
  for (const Format& format : formats) {
    const Shape shape = shape_of(
        type, {t.random.between(5, widest), t.random.between(3, widest / 8 + 3), t.random.between(3, 4)});
    t.step("%s, %s", format.name().c_str(), shape.name().c_str());
    if (suits(format, check)) t.separately([&] { check(t, format, shape); });
  }
}

constexpr Needs kernel_needs(Type type, bool writes) {
  return needs_of(type) | need::kernel(pixel_kernel(type, writes));
}

// clang-format off
#define FORMAT_ROW(name, purpose, needs, type, check) \
  {"image_" name, purpose ", in each format", needs, with<each_format, type, check>}
#define TYPE_ROWS(name, type) \
  FORMAT_ROW(name "_transfer", "writes and reads of regions, with pitches", needs_of(type), type, write_and_read), \
  FORMAT_ROW(name "_copy", "copies of regions between images", needs_of(type), type, copy_images), \
  FORMAT_ROW(name "_fill", "fills of regions", needs_of(type) | need::v1_2, type, fill_image), \
  FORMAT_ROW(name "_map", "maps of regions with each flag", needs_of(type), type, map_image), \
  FORMAT_ROW(name "_buffers", "copies to and from buffers", needs_of(type), type, to_and_from_buffers), \
  FORMAT_ROW(name "_host_ptr", "creation from host memory with pitches", needs_of(type), type, from_host_pointer), \
  FORMAT_ROW(name "_kernel_read", "a kernel reads each pixel", kernel_needs(type, false), type, kernel_reads)
#define WRITE_ROW(name, type) \
  FORMAT_ROW(name "_kernel_write", "a kernel writes each pixel", kernel_needs(type, true), type, kernel_writes)
// clang-format on

constexpr Row rows[] = {
    TYPE_ROWS("1d", line),
    WRITE_ROW("1d", line),
    TYPE_ROWS("1d_buffer", line_buffer),
    WRITE_ROW("1d_buffer", line_buffer),
    TYPE_ROWS("1d_array", line_array),
    WRITE_ROW("1d_array", line_array),
    TYPE_ROWS("2d", plane),
    WRITE_ROW("2d", plane),
    TYPE_ROWS("2d_array", plane_array),
    WRITE_ROW("2d_array", plane_array),
    TYPE_ROWS("3d", volume),
};

}  // namespace

constexpr Family image_format_tests = rows;

}  // namespace clmemtest
