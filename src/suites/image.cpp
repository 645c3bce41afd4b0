// Images: what depends on the type and size, but not on the format.
#include "suites/image_cases.hpp"

namespace clmemtest {
namespace {

constexpr Type types[] = {plane, volume, plane_array, line, line_array, line_buffer};

Format plain_format() { return format_of(CL_RGBA, CL_UNSIGNED_INT32); }
Format byte_format() { return format_of(CL_RGBA, CL_UNSIGNED_INT8); }

bool supports(const Test& t, Type type) {
  return type == plane || (type == volume ? t.device.has(images_3d) : t.device.version >= 120);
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
    large_case(t, [&] {
      const Mem mem = image(t, byte_format(), largest);
      const Vec3 last{largest.extent.x - 1, largest.extent.y - 1, largest.extent.z - 1};
      copy_pixels(t, {mem, last}, {host(t, 4)}, {1, 1, 1});
      verify(t, mem.from(mem.size - 4));
      verify(t, mem);
    });
  }
}

void chain_of_calls(Test& t, u64 size) {
  const u64 width = min(t.device.max_2d[0], 2039);

  const Shape shape{plane, {width, clamp(size / 16 / width, 2, t.device.max_2d[1]), 1}};
  const Vec3 region{width - 2, shape.extent.y - 1, 1};
  const Mem first = image(t, plain_format(), shape);
  const Mem second = image(t, plain_format(), shape);
  const Mem linear = buffer(t, first.size);
  const Mem block = host(t, first.size);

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

void large_images(Test& t) {
  with_most_memory(t, min(min(t.share(4), largest_host(t)), 24 * MiB), 1,
                   [&](u64 size) { chain_of_calls(t, size); });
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

constexpr Row rows[] = {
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
    {"image_large", "single writes, copies, reads and maps of many megabytes", need::images, large_images},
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
