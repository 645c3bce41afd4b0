// Images of each type, in each format that the device lists.
#include "suites/cases.hpp"

namespace clmemtest {
namespace {

using Type = cl_mem_object_type;
using Check = void (*)(Test&, const Format&, const Shape&);

constexpr Type line = CL_MEM_OBJECT_IMAGE1D;
constexpr Type line_buffer = CL_MEM_OBJECT_IMAGE1D_BUFFER;
constexpr Type line_array = CL_MEM_OBJECT_IMAGE1D_ARRAY;
constexpr Type plane = CL_MEM_OBJECT_IMAGE2D;
constexpr Type plane_array = CL_MEM_OBJECT_IMAGE2D_ARRAY;
constexpr Type volume = CL_MEM_OBJECT_IMAGE3D;

constexpr Type types[] = {plane, volume, plane_array, line, line_array, line_buffer};

Format plain_format() { return format_of(CL_RGBA, CL_UNSIGNED_INT32); }
Format byte_format() { return format_of(CL_RGBA, CL_UNSIGNED_INT8); }

Shape shape_of(Type type, const Vec3& extent) {
  const bool has_y = type != line && type != line_buffer;
  return {type, {extent.x, has_y ? extent.y : 1, type == volume || type == plane_array ? extent.z : 1}};
}

bool supports(const Test& t, Type type) {
  return type == plane || (type == volume ? t.device.has(images_3d) : t.device.version >= 120);
}

Vec3 origin_for(Test& t, const Vec3& extent, const Vec3& region) {
  const auto along = [&](u64 room) { return room == 0 ? 0 : t.random.between(1, room); };
  return {along(extent.x - region.x), along(extent.y - region.y), along(extent.z - region.z)};
}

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

// Host memory that ends with the region's last pixel. Its pitches are zero, tight or padded by `turn`.
Window host_window(Test& t, const Format& format, Type type, const Vec3& region, size_t turn,
                   bool whole_slices = false) {
  const u64 row = (region.x + (turn % 3 == 2 ? 3 : 0)) * format.pixel_bytes;
  const bool sliced = type == volume || type == plane_array;
  const u64 slice = type == line_array ? row : row * (region.y + (sliced && turn / 2 % 2 == 1 ? 2 : 0));
  const u64 size = !whole_slices
                       ? slice * (region.z - 1) + row * (region.y - 1) + region.x * format.pixel_bytes
                   : sliced ? slice * region.z
                            : row * region.y;
  const bool names_slice =
      Shape{type, {}}.has_slices() && (turn / 2 % 2 == 1 || (type == line_array && turn % 3 != 0));
  return {host(t, size, 0, format.mask()), {}, turn % 3 == 0 ? 0 : row, names_slice ? slice : 0};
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
  constexpr cl_map_flags all_flags[] = {CL_MAP_READ, CL_MAP_WRITE, CL_MAP_READ | CL_MAP_WRITE,
                                        CL_MAP_WRITE_INVALIDATE_REGION};
  const Mem mem = image(t, format, shape, CL_MEM_READ_WRITE | t.random.pick(placements));
  for_each_box(t, shape, [&](const Box& box, size_t turn) {
    const cl_map_flags flags = all_flags[turn % (t.device.version >= 120 ? 4 : 3)];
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

void between_types(Test& t) {
  for (const Type to_type : types) {
    for (const Type from_type : types) {
      if (to_type == from_type || !supports(t, to_type) || !supports(t, from_type)) continue;
      t.separately([&] {
        const Mem to = image(t, byte_format(), shape_of(to_type, {21, 7, 5}));
        const Mem from = image(t, byte_format(), shape_of(from_type, {17, 9, 4}));
        const Vec3 a = to.object->shape.extent;
        const Vec3 b = from.object->shape.extent;
        // The layers of a 1D array are not rows to any other type.
        const Vec3 region{11, to_type == line_array || from_type == line_array ? 1 : min(3, min(a.y, b.y)),
                          min(2, min(a.z, b.z))};
        copy_pixels(t, {to, origin_for(t, a, region)}, {from, origin_for(t, b, region)}, region);
        verify(t, to);
      });
    }
  }
}

void for_each_type(Test& t, Callback<void(const Mem&)> body) {
  for (const Type type : types) {
    if (supports(t, type)) t.separately([&] { body(image(t, byte_format(), shape_of(type, {16, 6, 4}))); });
  }
}

// From one half to the other along each axis, which is no overlap.
void within_one_image(Test& t) {
  for_each_type(t, [&](const Mem& mem) {
    for (const auto axis : {&Vec3::x, &Vec3::y, &Vec3::z}) {
      Box half{{}, mem.object->shape.extent};
      half.origin.*axis = half.region.*axis /= 2;
      if (half.region.*axis == 0) continue;
      copy_pixels(t, {mem, half.origin}, {mem}, half.region);
      verify(t, mem);
      store(t, mem);
      copy_pixels(t, {mem}, {mem, half.origin}, half.region);
      verify(t, mem);
    }
  });
}

void queries(Test& t) {
  for_each_type(t, [&](const Mem& mem) { verify_queries(t, mem); });
}

// In host memory the layers of a 1D array are a slice pitch apart, whatever the row pitch.
void layer_pitch(Test& t) {
  const Vec3 region{10, 4, 1};
  const Mem mem = image(t, byte_format(), {line_array, {12, 5, 1}});
  t.separately([&] {
    copy_pixels(t, {mem, {1, 1}}, {host(t, 400), {}, 48, 96}, region);
    verify(t, mem);
  });
  t.separately([&] {
    const Mem block = host(t, 400);
    store(t, mem);
    copy_pixels(t, {block, {}, 48, 96}, {mem, {1, 1}}, region);
    verify(t, block);
  });
}

void shares_buffer(Test& t, Type type) {
  const u64 pitch_pixels =
      type == plane ? device_value<cl_uint>(t.queue->device, CL_DEVICE_IMAGE_PITCH_ALIGNMENT) : 100;
  if (pitch_pixels == 0) return t.skip("no 2D images from buffers");
  const Shape shape = shape_of(type, {round_up(50, pitch_pixels), 5, 1});
  const Mem linear = buffer(t, shape.extent.volume() * 4 + 64);
  const Mem mem = create_image(t, byte_format(), shape, 0, {linear});
  for (const Route route : {Route::transfer, Route::map, Route::copy}) {
    verify(t, mem, route);
    store(t, mem, route);
    verify(t, linear, route);
    store(t, linear, route);
  }
  release(t, linear);
  verify(t, mem);
}

// The far end of each axis, where coordinates outgrow their fields.
void longest_sides(Test& t) {
  const Facts& d = t.device;
  for (const Shape& largest :
       {Shape{plane, {d.max_2d[0], 2, 1}},
        {plane, {2, d.max_2d[1], 1}},
        {volume, {d.max_3d[0], 2, 2}},
        {volume, {2, d.max_3d[1], 2}},
        {volume, {2, 2, d.max_3d[2]}},
        {line, {d.max_2d[0], 1, 1}},
        {line_array, {2, d.max_array, 1}},
        {plane_array, {2, 2, d.max_array}},
        {line_buffer, {min(d.max_image_buffer, min(t.share(2), 16 * MiB) / 4), 1, 1}}}) {
    if (!supports(t, largest.type) || largest.extent.volume() * 4 > t.share(2)) continue;
    t.step("%s", largest.name().c_str());
    t.separately([&] {
      const Mem mem = image(t, byte_format(), largest);
      const Vec3 last{largest.extent.x - 1, largest.extent.y - 1, largest.extent.z - 1};
      copy_pixels(t, {mem, last}, {host(t, 4)}, {1, 1, 1});
      verify(t, mem.from(mem.size - 4));
      verify(t, mem);
    });
  }
}

void large(Test& t) {
  const u64 width = min(t.device.max_2d[0], 2039);
  const u64 size = min(min(t.share(4), largest_host(t)), 24 * MiB);
  const Shape shape{plane, {width, clamp(size / 16 / width, 2, t.device.max_2d[1]), 1}};
  const Vec3 region{width - 2, shape.extent.y - 1, 1};
  const Mem first = image(t, plain_format(), shape);
  const Mem second = image(t, plain_format(), shape);
  const Mem linear = buffer(t, first.size);
  const Mem block = host(t, first.size);
  // One call each, in a chain.
  copy(t, first, block);
  copy_pixels(t, {second, {1, 1}}, {first, {2, 0}}, region);
  copy_pixels(t, {linear}, {second, {1, 1}}, region);
  verify(t, linear, Route::map);
  store(t, linear);
  copy(t, first, linear);
  copy(t, block, first);
  verify(t, block);
  verify(t, second, Route::map);
}

void other_creation_calls(Test& t, Creation::Call call) {
  for (const Type type : {plane, volume}) {
    for (const cl_mem_flags placement : {cl_mem_flags{0}, copy_host}) {
      if (!supports(t, type)) continue;
      const Shape shape = shape_of(type, {19, 7, 3});
      const Window source =
          placement == 0 ? Window{} : host_window(t, byte_format(), type, shape.extent, 2, true);
      const Mem mem =
          create_image(t, byte_format(), shape, CL_MEM_READ_ONLY | placement, source, {CL_SUCCESS, call});
      if (placement == 0) store(t, mem);
      verify_queries(t, mem);
      verify(t, mem);
    }
  }
}

// Each command gets the box in turn, as its source and as its destination.
void refuses_box(Test& t, const Box& box) {
  const How invalid = refused(CL_INVALID_VALUE);
  for (int command = 0; command < (t.device.version >= 120 ? 8 : 7); ++command) {
    t.separately([&] {
      const Mem mem = image(t, byte_format(), {plane, {8, 6, 1}});
      const Mem other = command < 2   ? host(t, KiB)
                        : command < 4 ? buffer(t, KiB)
                                      : image(t, byte_format(), {plane, {16, 16, 1}});
      const Window sides[] = {{mem, box.origin}, {other}};
      if (command < 6) copy_pixels(t, sides[command % 2], sides[1 - command % 2], box.region, invalid);
      if (command == 6) map_pixels(t, mem, box, CL_MAP_WRITE, invalid);
      if (command == 7) fill_pixels(t, mem, box, t.fresh(), invalid);
      verify(t, mem);
      verify(t, other);
    });
  }
}

void range_errors(Test& t) {
  for (const Vec3 origin : {Vec3{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}) refuses_box(t, {origin, {8, 6, 1}});
  refuses_box(t, {{}, {8, 6, 2}});
}

void empty_errors(Test& t) { refuses_box(t, {{}, {0, 6, 1}}); }

void copy_errors(Test& t) {
  const auto refuses = [&](cl_int error, Callback<Window(const Mem&)> other, bool to_image) {
    t.separately([&] {
      const Mem mem = image(t, byte_format(), {plane, {8, 6, 1}});
      const Window window = other(mem);
      copy_pixels(t, to_image ? Window{mem} : window, to_image ? window : Window{mem}, {4, 4, 1},
                  refused(error));
      verify(t, mem);
      verify(t, window.mem.whole());
    });
  };
  refuses(
      CL_MEM_COPY_OVERLAP,
      [](const Mem& mem) {
        return Window{mem, {3, 2}};
      },
      true);
  refuses(
      CL_IMAGE_FORMAT_MISMATCH,
      [&](const Mem&) {
        return Window{image(t, format_of(CL_RGBA, CL_UNORM_INT8), {plane, {8, 6, 1}})};
      },
      true);
  for (const bool to_image : {false, true})
    refuses(
        CL_INVALID_VALUE, [&](const Mem&) { return Window{buffer(t, 64).from(4)}; }, to_image);
}

void host_access_errors(Test& t) {
  const Mem block = host(t, 64);
  for (const bool writes : {false, true}) {
    t.separately([&] {
      const Mem mem = blank_image(t, byte_format(), {plane, {4, 4, 1}},
                                  writes ? CL_MEM_HOST_READ_ONLY : CL_MEM_HOST_WRITE_ONLY);
      store(t, mem);
      copy(t, writes ? mem : block, writes ? block : mem, refused(CL_INVALID_OPERATION));
      map(t, mem, writes ? CL_MAP_WRITE : CL_MAP_READ, refused(CL_INVALID_OPERATION));
      verify(t, mem);
      verify(t, block);
    });
  }
}

constexpr Needs needs_of(Type type) {
  return type == plane    ? need::images
         : type == volume ? need::feature(images | images_3d)
                          : need::images | need::v1_2;
}
constexpr Needs kernel_needs(Type type, bool writes) {
  return needs_of(type) | need::kernel(pixel_kernel(type, writes));
}

#define TYPE_ROWS(name, type)                                                                               \
  {"image_" name "_transfer", "writes and reads of regions, with pitches, in each format", needs_of(type),  \
   with<each_format, type, write_and_read>},                                                                \
      {"image_" name "_copy", "copies of regions between images, in each format", needs_of(type),           \
       with<each_format, type, copy_images>},                                                               \
      {"image_" name "_fill", "fills of regions, in each format", needs_of(type) | need::v1_2,              \
       with<each_format, type, fill_image>},                                                                \
      {"image_" name "_map", "maps of regions with each flag, in each format", needs_of(type),              \
       with<each_format, type, map_image>},                                                                 \
      {"image_" name "_buffers", "copies to and from buffers, in each format", needs_of(type),              \
       with<each_format, type, to_and_from_buffers>},                                                       \
      {"image_" name "_host_ptr", "creation from host memory with pitches, in each format", needs_of(type), \
       with<each_format, type, from_host_pointer>},                                                         \
  {                                                                                                         \
    "image_" name "_kernel_read", "a kernel reads each pixel, in each format", kernel_needs(type, false),   \
        with<each_format, type, kernel_reads>                                                               \
  }
#define WRITE_ROW(name, type)                                                                              \
  {                                                                                                        \
    "image_" name "_kernel_write", "a kernel writes each pixel, in each format", kernel_needs(type, true), \
        with<each_format, type, kernel_writes>                                                             \
  }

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
    {"image_1d_array_slice_pitch", "the layers of a 1D array lie a slice pitch apart on the host",
     needs_of(line_array), layer_pitch},
    {"image_1d_buffer_shared", "a buffer image and its buffer are one memory", needs_of(line_buffer),
     with<shares_buffer, line_buffer>},
    {"image_2d_buffer_shared", "so are a 2D image and the buffer that it was made from",
     need::images | need::version(200), with<shares_buffer, plane>},
    {"image_copy_between_types", "copies from each image type to each other",
     need::feature(images | images_3d), between_types},
    {"image_copy_within", "copies between the halves of one image of each type", need::images,
     within_one_image},
    {"image_queries", "an image of each type reports its format and size", need::images, queries},
    {"image_longest_sides", "each type at its largest width, height, depth or layer count", need::images,
     longest_sides},
    {"image_large", "single writes, copies, reads and maps of many megabytes", need::images, large},
    {"image_create_2d_3d", "clCreateImage2D and clCreateImage3D make the same images", need::images,
     with<other_creation_calls, Creation::legacy>},
    {"image_with_properties", "so does clCreateImageWithProperties", need::images | need::version(300),
     with<other_creation_calls, Creation::with_properties>},
    {"image_range_errors", "regions out of range are refused and change nothing", need::images, range_errors},
    {"image_empty_errors", "so are regions with a zero in them", need::images | need::v1_2, empty_errors},
    {"image_host_access_errors", "HOST_READ_ONLY and HOST_WRITE_ONLY bind images too",
     need::images | need::v1_2, host_access_errors},
    {"image_copy_errors", "overlap, unequal formats and short buffers are refused", need::images,
     copy_errors},
};

}  // namespace

constexpr Family image_tests = rows;

}  // namespace clmemtest
