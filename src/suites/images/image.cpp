// Tests of images that depend on the type and the size. Those for each format are in image_formats.cpp.
#include "suites/common/samples.hpp"
#include "suites/images/shapes.hpp"

namespace clmemtest {
namespace {

Format word_format() { return format_of(CL_RGBA, CL_UNSIGNED_INT32); }
Format byte_format() { return format_of(CL_RGBA, CL_UNSIGNED_INT8); }

bool supports(const Test& test, ImageType type) {
  return type == image_2d || (type == image_3d ? test.device.has(images_3d) : test.device.version >= 120);
}

void copy_across(const Case& c, ImageType to_type, ImageType from_type) {
  const Mem to = image(c, byte_format(), shape_of(to_type, {21, 7, 5}));
  const Mem from = image(c, byte_format(), shape_of(from_type, {17, 9, 4}));
  const Vec3 a = to.object->shape.extent;
  const Vec3 b = from.object->shape.extent;
  if (!c.ok()) return;
  // The layers of a 1D array cannot be copied to or from the rows of another type.
  const Vec3 region{11, to_type == image_1d_array || from_type == image_1d_array ? 1 : min(3, min(a.y, b.y)),
                    min(2, min(a.z, b.z))};
  Vec3 origin = origin_for(c, a, region);
  // The row and the layer of the origin differ, so that a driver which swaps them fails.
  if (origin.z != 0) origin.y = 1 + origin.z % 3;
  copy_pixels(c, {to, origin}, {from, origin_for(c, b, region)}, region);
  verify(c, to);
}

void between_types(Test& test) {
  for (const NamedType& to : image_types) {
    for (const NamedType& from : image_types) {
      if (&to == &from || !supports(test, to.type) || !supports(test, from.type)) continue;
      run_case(
          test,
          variation_if(to.type != image_2d && from.type != image_2d, {"src_%s.dst_%s", from.name, to.name}),
          [&](const Case& c) { copy_across(c, to.type, from.type); });
    }
  }
}

void for_each_type(Test& test, Callback<void(const Case&, const Mem&)> body) {
  for (const NamedType& type : image_types) {
    if (!supports(test, type.type)) continue;
    run_case(test, {"%s", type.name}, [&](const Case& c) {
      body(c, image(c, byte_format(), shape_of(type.type, {16, 6, 4})));
    });
  }
}

// Copies from one half of the image to the other along each axis. The halves are adjacent, which is not an
// overlap.
void within_one_image(Test& test) {
  for_each_type(test, [](const Case& c, const Mem& mem) {
    for (const auto axis : {&Vec3::x, &Vec3::y, &Vec3::z}) {
      Box half{{}, mem.object->shape.extent};
      half.origin.*axis = half.region.*axis /= 2;
      if (half.region.*axis == 0) continue;
      copy_pixels(c, {mem, half.origin}, {mem}, half.region);
      verify(c, mem);
      store(c, mem);
      copy_pixels(c, {mem}, {mem, half.origin}, half.region);
      verify(c, mem);
    }
  });
}

void queries(Test& test) {
  for_each_type(test, [](const Case& c, const Mem& mem) { verify_queries(c, mem); });
}

void arguments_are_copied(Test& test) { for_each_op_case(test, Operands::images, &reuse_arguments); }

// In host memory the layers of a 1D array are a slice pitch apart. Readings of the specification differ on
// the least slice pitch. The row pitch times the number of layers is legal under all of them.
void array_slice_pitch(Test& test) {
  for (const Direction* direction : {&writing, &reading}) {
    run_case(test, {"%s", direction->name}, [&](const Case& c) {
      const Window layers{image(c, byte_format(), {image_1d_array, {12, 5, 1}}), {1, 1}};
      const Window block{host(c, 1000), {}, 48, 240};
      const Window& to = direction->to_host ? block : layers;
      copy_pixels(c, to, direction->to_host ? layers : block, {10, 4, 1});
      verify(c, to.mem);
    });
  }
}

void shares_buffer(Test& test, ImageType type) {
  for (const Path path : {Path::transfer, Path::map, Path::copy}) {
    run_case(test, {"by_%s", path_name(path)}, [&](const Case& c) {
      const u64 pitch_pixels =
          type == image_2d ? device_value<cl_uint>(c.queue->device, CL_DEVICE_IMAGE_PITCH_ALIGNMENT) : 100;
      if (pitch_pixels == 0) return c.skip("no 2D images from buffers");
      const Shape shape = shape_of(type, {round_up(50, pitch_pixels), 5, 1});
      const Mem linear = buffer(c, shape.extent.volume() * 4 + 64);
      const Mem mem = create_image(c, byte_format(), shape, 0, {linear});
      verify(c, mem, path);
      store(c, mem, path);
      verify(c, linear, path);
      store(c, linear, path);
      verify(c, mem, path);
    });
  }
}

void large_image_commands(const Case& c, u64 size) {
  const u64 width = min(c.device.max_2d[0], min(2039, size / 32));
  const Shape shape{image_2d, {width, clamp(size / 16 / width, 2, c.device.max_2d[1]), 1}};
  const Vec3 region{width - 2, shape.extent.y - 1, 1};
  const Mem first = image(c, word_format(), shape);
  const Mem second = image(c, word_format(), shape);
  const Mem linear = buffer(c, first.size);
  const Mem block = host(c, first.size);

  copy(c, first, block);
  copy_pixels(c, {second, {1, 1}}, {first, {2, 0}}, region);
  copy_pixels(c, {linear}, {second, {1, 1}}, region);
  verify(c, linear, Path::map);
  store(c, linear);
  copy(c, first, linear);
  copy(c, block, first);
  verify(c, block);
  verify(c, second, Path::map);
}

void large_images(const Case& c) {
  with_largest_size_that_fits(c, min(min(c.budget.share(4), c.budget.largest_host()), 24 * MiB), 1,
                              [&](u64 size) { large_image_commands(c, size); });
}

void other_creation_calls(Test& test, Creation::Call call) {
  for (const NamedType& type : Span(image_types, supports(test, image_3d) ? 2 : 1)) {
    for (const bool copies_host_ptr : {false, true}) {
      run_case(test, {"%s%s", type.name, copies_host_ptr ? ".copy_host_ptr" : ""}, [&](const Case& c) {
        const Shape shape = shape_of(type.type, {19, 7, 3});
        const Window source =
            copies_host_ptr ? host_window(c, byte_format(), type.type, shape.extent, {true, true, true}, true)
                            : Window{};
        const Mem mem =
            create_image(c, byte_format(), shape, CL_MEM_READ_ONLY | (copies_host_ptr ? copy_host : 0),
                         source, {CL_SUCCESS, call});
        if (!copies_host_ptr) store(c, mem);
        verify_queries(c, mem);
        verify(c, mem);
      });
    }
  }
}

Mem small_image(const Case& c) { return image(c, byte_format(), {image_2d, {8, 6, 1}}); }

// Runs a case for each image command, which must refuse this box of a small image.
void expect_box_refused(Test& test, const char* mistake, const Box& box) {
  const EnqueueOptions invalid = refused(CL_INVALID_VALUE);
  const auto run = [&](const char* command, Callback<void(const Case&, const Mem&)> call) {
    run_case(test, {"%s.%s", command, mistake}, [&](const Case& c) {
      const Mem mem = small_image(c);
      call(c, mem);
      verify(c, mem);
    });
  };
  constexpr struct {
    const char* into_box;
    const char* out_of_box;
    Mem (*make)(const Case&);
  } other_operands[] = {{"write", "read", [](const Case& c) { return host(c, KiB); }},
                        {"from_buffer", "to_buffer", [](const Case& c) { return buffer(c, KiB); }},
                        {"copy_dst", "copy_src", [](const Case& c) {
                           return image(c, byte_format(), {image_2d, {16, 16, 1}});
                         }}};
  for (const auto& other_operand : other_operands) {
    run(other_operand.into_box, [&](const Case& c, const Mem& mem) {
      copy_pixels(c, {mem, box.origin}, {other_operand.make(c)}, box.region, invalid);
    });
    run(other_operand.out_of_box, [&](const Case& c, const Mem& mem) {
      const Mem other = other_operand.make(c);
      copy_pixels(c, {other}, {mem, box.origin}, box.region, invalid);
      verify(c, other);
    });
  }
  run("map", [&](const Case& c, const Mem& mem) { map_pixels(c, mem, box, CL_MAP_WRITE, invalid); });
  if (test.device.version >= 120)
    run("fill", [&](const Case& c, const Mem& mem) { fill_pixels(c, mem, box, c.new_pattern(), invalid); });
}

void range_errors(Test& test) {
  expect_box_refused(test, "x", {{1, 0, 0}, {8, 6, 1}});
  expect_box_refused(test, "y", {{0, 1, 0}, {8, 6, 1}});
  expect_box_refused(test, "z", {{0, 0, 1}, {8, 6, 1}});
  expect_box_refused(test, "too_deep", {{}, {8, 6, 2}});
}

void empty_errors(Test& test) { expect_box_refused(test, "x", {{}, {0, 6, 1}}); }

void expect_copy_refused(const Case& c, const Window& to, const Window& from, cl_int error) {
  copy_pixels(c, to, from, {4, 4, 1}, refused(error));
  verify(c, to.mem.whole());
  verify(c, from.mem.whole());
}

void copy_errors(Test& test) {
  const auto run = [&](const char* name, void (*call)(const Case&, const Mem&)) {
    run_case(test, {"%s", name}, [&](const Case& c) { call(c, small_image(c)); });
  };
  run("overlap", [](const Case& c, const Mem& mem) {
    expect_copy_refused(c, {mem}, {mem, {3, 2}}, CL_MEM_COPY_OVERLAP);
  });
  run("formats_differ", [](const Case& c, const Mem& mem) {
    const Mem other = image(c, format_of(CL_RGBA, CL_UNORM_INT8), mem.object->shape);
    expect_copy_refused(c, {mem}, {other}, CL_IMAGE_FORMAT_MISMATCH);
  });
  run("to_short_buffer", [](const Case& c, const Mem& mem) {
    expect_copy_refused(c, {buffer(c, 64).from(4)}, {mem}, CL_INVALID_VALUE);
  });
  run("from_short_buffer", [](const Case& c, const Mem& mem) {
    expect_copy_refused(c, {mem}, {buffer(c, 64).from(4)}, CL_INVALID_VALUE);
  });
}

void host_access_errors(Test& test) {
  const EnqueueOptions forbidden = refused(CL_INVALID_OPERATION);
  for (const bool writes : {false, true}) {
    for (const bool maps : {false, true}) {
      run_case(test, {"%s%s", maps ? "map_" : "", writes ? "write" : "read"}, [&](const Case& c) {
        const Mem block = host(c, 64);
        const Mem mem = filled(c, blank_image(c, byte_format(), {image_2d, {4, 4, 1}},
                                              writes ? CL_MEM_HOST_READ_ONLY : CL_MEM_HOST_WRITE_ONLY));
        if (maps) map(c, mem, writes ? CL_MAP_WRITE : CL_MAP_READ, forbidden);
        if (!maps) copy(c, writes ? mem : block, writes ? block : mem, forbidden);
        verify(c, mem);
        verify(c, block);
      });
    }
  }
}

constexpr Row rows[] = {
    {"image_1d_array_slice_pitch", "in host memory, the layers of a 1D image array are one slice pitch apart",
     needs_of(image_1d_array), array_slice_pitch, Rule::image_takes_host_pitches},
    {"image_1d_buffer_shared", "a 1D buffer image and its buffer share their memory",
     needs_of(image_1d_buffer), with<shares_buffer, image_1d_buffer>, Rule::image_shares_buffer},
    {"image_2d_buffer_shared", "a 2D image and the buffer that it was made from share their memory",
     need::images | need::version(200), with<shares_buffer, image_2d>, Rule::image_shares_buffer},
    {"image_copy_between_types", "copies from each image type to each other",
     need::capability(images | images_3d), between_types},
    {"image_copy_within", "copies between the halves of one image of each type", need::images,
     within_one_image},
    {"image_arguments_reuse",
     "origins, regions and colours may be reused before an image command has run (our policy)", need::images,
     arguments_are_copied, Rule::call_copies_regions},
    {"image_queries", "an image of each type reports its format and size", need::images, queries},
    {"image_large", "single image writes, copies, reads and maps of many megabytes", need::images,
     large_images},
    {"image_create_2d_3d", "images from clCreateImage2D and clCreateImage3D work", need::images,
     with<other_creation_calls, Creation::legacy>},
    {"image_with_properties", "images from clCreateImageWithProperties work",
     need::images | need::version(300), with<other_creation_calls, Creation::with_properties>},
    {"image_range_errors", "image regions out of range are refused and change nothing", need::images,
     range_errors, Rule::range_is_checked},
    {"image_empty_errors", "image regions with a zero in them are refused", need::images | need::rules(120),
     empty_errors, Rule::empty_is_refused},
    {"image_host_access_errors", "HOST_READ_ONLY and HOST_WRITE_ONLY are enforced for images",
     need::images | need::v1_2, host_access_errors, Rule::host_access_is_enforced},
    {"image_copy_errors", "image copies with overlap, unequal formats or short buffers are refused",
     need::images, copy_errors},
};

}  // namespace

extern constexpr Suite image_tests{rows, Rule::image_keeps_pixels};

}  // namespace clmemtest
