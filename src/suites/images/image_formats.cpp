// Images of each type, in each format that the device lists.
#include "suites/images/pixel_kernels.hpp"

namespace clmemtest {
namespace {

// Calls `body` with four boxes: the whole image, an inner part, a part at the far corner, and one pixel. Its
// second argument counts up, for the choices that are made in turn.
void for_each_box(const Case& c, const Shape& shape, Callback<void(const Box&, size_t)> body) {
  const Vec3 extent = shape.extent;
  const Vec3 inner{divide_up(extent.x, 2), divide_up(extent.y, 2), divide_up(extent.z, 2)};
  const Box boxes[] = {{{}, extent},
                       {origin_for(c, extent, inner), inner},
                       {{extent.x - inner.x, extent.y - inner.y, extent.z - inner.z}, inner},
                       {origin_for(c, extent, {1, 1, 1}), {1, 1, 1}}};
  size_t turn = c.random.below(12);
  for (const Box& box : boxes) {
    const Scope scope(c);
    body(box, turn++);
  }
}

void write_and_read(const Case& c, const Format& format, const Shape& shape) {
  const Mem mem = image(c, format, shape);
  for_each_box(c, shape, [&](const Box& box, size_t turn) {
    const Window in = host_window(c, format, shape.type, box.region, pitches_in_turn(turn));
    enqueue_and_wait(c, turn % 2 == 0, [&](const EnqueueOptions& options) {
      copy_pixels(c, {mem, box.origin}, in, box.region, options);
    });
    store(c, in.mem);
    verify(c, mem);
    const Window out = host_window(c, format, shape.type, box.region, pitches_in_turn(turn + 5));
    enqueue_and_wait(c, turn % 2 != 0, [&](const EnqueueOptions& options) {
      copy_pixels(c, out, {mem, box.origin}, box.region, options);
    });
    verify(c, out.mem);
  });
}

void copy_images(const Case& c, const Format& format, const Shape& shape) {
  const Mem from = image(c, format, shape);
  const Mem to =
      image(c, format, shape_of(shape.type, {shape.extent.x + 5, shape.extent.y + 2, shape.extent.z + 1}));
  for_each_box(c, shape, [&](const Box& box, size_t) {
    store(c, from);
    copy_pixels(c, {to, origin_for(c, to.object->shape.extent, box.region)}, {from, box.origin}, box.region);
    verify(c, to);
  });
  verify(c, from);
}

void fill_image(const Case& c, const Format& format, const Shape& shape) {
  const Mem mem = image(c, format, shape);
  for_each_box(c, shape, [&](const Box& box, size_t turn) {
    fill_pixels(c, mem, box, c.new_pattern(format.converted_mask(turn)));
    verify(c, mem);
    store(c, mem);
  });
}

void map_image(const Case& c, const Format& format, const Shape& shape, bool uses_host) {
  static constexpr cl_mem_flags others[] = {0, alloc_host, copy_host, alloc_host | copy_host};
  const Mem mem = image(c, format, shape, CL_MEM_READ_WRITE | (uses_host ? use_host : c.random.pick(others)));
  for_each_box(c, shape, [&](const Box& box, size_t turn) {
    store(c, mem);
    Mem mapping;
    enqueue_and_wait(c, turn % 3 != 0, [&](const EnqueueOptions& options) {
      mapping = map_pixels(c, mem, box, map_flags_in_turn(c, turn), options);
    });
    check_and_write_mapping(c, mapping, mapping);
    unmap(c, mapping);
    verify(c, mem, Path::transfer);
  });
}

void to_and_from_buffers(const Case& c, const Format& format, const Shape& shape, bool at_offset) {
  const Mem mem = image(c, format, shape);
  // Some drivers multiply the buffer's offset by the pixel size. The first buffer has room for that, so that
  // the case fails before such a driver corrupts its heap.
  u64 spare_bytes = 4 * KiB;
  for_each_box(c, shape, [&](const Box& box, size_t turn) {
    const u64 offset = at_offset ? c.random.between(1, 14) * format.pixel_bytes : 0;
    const Mem linear = blank_buffer(c, offset + box.region.volume() * format.pixel_bytes + spare_bytes);
    spare_bytes = turn % 2 * 64;
    store(c, linear, Path::transfer, {c.new_pattern(format.mask())});
    copy_pixels(c, {mem, box.origin}, {linear.from(offset)}, box.region);
    verify(c, mem, Path::transfer);
    store(c, linear);
    copy_pixels(c, {linear.from(offset)}, {mem, box.origin}, box.region);
    verify(c, linear, Path::transfer);
  });
}

void from_host_pointer(const Case& c, const Format& format, const Shape& shape, cl_mem_flags placement,
                       bool padded) {
  // With `padded`, one image has padded rows and the other mostly padded slices. Without it, the tight row
  // pitch is given as 0 for one and explicitly for the other.
  const bool variant = c.random.one_in(2);
  const HostPitches layouts[] = {{padded, padded, padded && variant}, {!padded || variant, false, padded}};
  for (const HostPitches& pitches : layouts) {
    const Scope scope(c);
    const cl_mem_flags flags = placement | (placement == copy_host && c.random.one_in(2) ? alloc_host : 0);
    const Mem mem = shape.type == image_1d_buffer
                        ? image(c, format, shape, flags)
                        : create_image(c, format, shape, flags,
                                       host_window(c, format, shape.type, shape.extent, pitches, true));
    verify(c, mem);
    store(c, mem);
    verify(c, mem, placement == use_host ? Path::map : Path::transfer);
  }
}

void kernel_reads(const Case& c, const KernelId& id, const Format& format, const Shape& shape) {
  const Mem mem = blank_image(c, format, shape, CL_MEM_READ_ONLY);
  const Mem pixels = buffer(c, mem.size);
  // The second round shows a texture cache that keeps old pixels.
  for (int round = 0; round < 2; ++round) {
    store(c, mem, Path::transfer, {c.new_pattern(format.converted_mask(c.random.next()))});
    copy_pixels_by_kernel(c, id, pixels, mem);
    verify(c, pixels);
  }
}

void kernel_writes(const Case& c, const KernelId& id, const Format& format, const Shape& shape) {
  const Mem mem = image(c, format, shape, CL_MEM_WRITE_ONLY);
  const Mem pixels = blank_buffer(c, mem.size);
  store(c, pixels, Path::transfer, {c.new_pattern(format.mask())});
  copy_pixels_by_kernel(c, id, mem, pixels);
  verify(c, mem);
  // The pixels that a kernel does not write must stay as they are.
  store(c, mem);
  copy_pixels_by_kernel(c, id, mem, pixels.part(0, 3 * format.pixel_bytes));
  verify(c, mem);
}

Shape random_shape(const Case& c, ImageType type, u64 widest) {
  return shape_of(type,
                  {c.random.between(5, widest), c.random.between(3, widest / 8 + 3), c.random.between(3, 4)});
}

using FormatCase = Callback<void(const Case&, const Format&, const Shape&)>;

// Runs a case for each format, named by the format and the suffix.
void for_each_format(Test& test, ImageType type, const char* suffix, FormatCase check) {
  for_each_image_format(test, type, CL_MEM_READ_WRITE, [&](const Format& format) {
    CaseName name = case_name(format);
    name.add("%s", suffix);
    run_case(test, name, [&](const Case& c) { check(c, format, random_shape(c, type, 70)); });
  });
}

void transfers(Test& test, ImageType type) { for_each_format(test, type, "", &write_and_read); }
void copies(Test& test, ImageType type) { for_each_format(test, type, "", &copy_images); }
void fills(Test& test, ImageType type) { for_each_format(test, type, "", &fill_image); }

void maps(Test& test, ImageType type) {
  for (const bool uses_host : {false, true}) {
    for_each_format(test, type, uses_host ? ".use_host_ptr" : "",
                    [&](const auto&... arguments) { map_image(arguments..., uses_host); });
  }
}

void buffer_copies(Test& test, ImageType type) {
  for (const bool at_offset : {false, true}) {
    for_each_format(test, type, at_offset ? ".offset" : "",
                    [&](const auto&... arguments) { to_and_from_buffers(arguments..., at_offset); });
  }
}

void host_pointers(Test& test, ImageType type) {
  for (const NamedFlags& placement : {NamedFlags{"use_host_ptr", use_host}, {"copy_host_ptr", copy_host}}) {
    for (const bool padded : {false, true}) {
      if (padded && type == image_1d_buffer) continue;
      for_each_format(
          test, type, Word(".%s%s", placement.name, padded ? ".padded" : "").c_str(),
          [&](const auto&... arguments) { from_host_pointer(arguments..., placement.flags, padded); });
    }
  }
}

// Leaves out packed formats, which a kernel cannot convert exactly, depth formats, which depth_kernels() has,
// and writes to sRGB, which need an extension.
void each_kernel_format(Test& test, ImageType type, const KernelId* id, bool writes) {
  for_each_image_format(test, type, writes ? CL_MEM_WRITE_ONLY : CL_MEM_READ_ONLY, [&](const Format& format) {
    if (format.encoding == Format::packed || format.id.image_channel_order == CL_DEPTH) return;
    if (writes && format.srgb()) return;
    run_case(test, case_name(format), [&](const Case& c) {
      (writes ? kernel_writes : kernel_reads)(c, *id, format, random_shape(c, type, 9));
    });
  });
}

constexpr KernelFile depth_file{embedded::depth, "", false};
constexpr struct {
  const char* name;
  ImageType type;
  KernelId read;
  KernelId write;
} depth_types[] = {
    {"2d", image_2d, {&depth_file, "read_depth"}, {&depth_file, "write_depth"}},
    {"2d_array", image_2d_array, {&depth_file, "read_depth_array"}, {&depth_file, "write_depth_array"}}};

void depth_kernels(Test& test) {
  for (const auto& depth : depth_types) {
    for (const bool writes : {false, true}) {
      for_each_image_format(
          test, depth.type, writes ? CL_MEM_WRITE_ONLY : CL_MEM_READ_ONLY, [&](const Format& format) {
            if (format.id.image_channel_order != CL_DEPTH) return;
            run_case(test, {"%s.%s.%s", depth.name, writes ? "write" : "read", case_name(format).c_str()},
                     [&](const Case& c) {
                       (writes ? kernel_writes : kernel_reads)(c, writes ? depth.write : depth.read, format,
                                                               random_shape(c, depth.type, 9));
                     });
          });
    }
  }
}

// clang-format off
#define FORMAT_ROW(name, suffix, purpose, needs, type, body) \
  {"image_" #name suffix, #name " " purpose ", in each format", needs_of(type) | (needs), \
   with<body, type>}
#define TYPE_ROWS(name, type) \
  FORMAT_ROW(name, "_transfer", "writes and reads with pitches", need::nothing, type, transfers), \
  FORMAT_ROW(name, "_copy", "copies between images", need::nothing, type, copies), \
  FORMAT_ROW(name, "_fill", "image fills", need::v1_2, type, fills), \
  FORMAT_ROW(name, "_map", "image maps with each flag", need::nothing, type, maps), \
  FORMAT_ROW(name, "_buffers", "copies to and from buffers", need::nothing, type, buffer_copies), \
  {"image_" #name "_host_ptr", #name " images from pitched host memory, in each format", needs_of(type), \
   with<host_pointers, type>, Rule::image_takes_host_pitches}, \
  {"image_" #name "_kernel_read", "a kernel reads " #name " pixels, in each format", \
   needs_of(type) | need::kernel(read_##name) | mark::costly, with<each_kernel_format, type, &read_##name, false>, \
   Rule::kernel_converts_pixels}
#define WRITE_ROW(name, type, needs) \
  {"image_" #name "_kernel_write", "a kernel writes " #name " pixels, in each format", \
   needs_of(type) | (needs) | need::kernel(write_##name) | mark::costly, \
   with<each_kernel_format, type, &write_##name, true>, \
   Rule::kernel_converts_pixels}
// clang-format on

constexpr Row rows[] = {
    TYPE_ROWS(1d, image_1d),
    WRITE_ROW(1d, image_1d, need::nothing),
    TYPE_ROWS(1d_buffer, image_1d_buffer),
    WRITE_ROW(1d_buffer, image_1d_buffer, need::nothing),
    TYPE_ROWS(1d_array, image_1d_array),
    WRITE_ROW(1d_array, image_1d_array, need::nothing),
    TYPE_ROWS(2d, image_2d),
    WRITE_ROW(2d, image_2d, need::nothing),
    TYPE_ROWS(2d_array, image_2d_array),
    WRITE_ROW(2d_array, image_2d_array, need::capability(image_array_writes)),
    TYPE_ROWS(3d, image_3d),
    {"image_depth_kernels", "a kernel reads and writes the pixels of depth images",
     need::capability(images | depth_images) | need::kernel(depth_types[0].read) | mark::costly,
     depth_kernels, Rule::kernel_converts_pixels},
};

}  // namespace

extern constexpr Suite image_formats_tests{rows, Rule::image_keeps_pixels};

}  // namespace clmemtest
