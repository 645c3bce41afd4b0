// Images with an extreme extent along one axis: 1, the largest, or the odd one just below that. There a size
// or a coordinate may overflow a field of the driver or the hardware, or make it split a command wrongly. The
// same holds for pixels far from the start of a large image.
#include "suites/images/pixel_kernels.hpp"

namespace clmemtest {
namespace {

constexpr struct Axis {
  const char* type_name;
  ImageType type;
  const char* name;
  u64 Vec3::*extent;
  const KernelId* read;
  const KernelId* write;  // null for 3D images, which kernel_3d_image_writes has
} axes[] = {{"2d", image_2d, "width", &Vec3::x, &read_2d, &write_2d},
            {"2d", image_2d, "height", &Vec3::y, &read_2d, &write_2d},
            {"3d", image_3d, "width", &Vec3::x, &read_3d, nullptr},
            {"3d", image_3d, "height", &Vec3::y, &read_3d, nullptr},
            {"3d", image_3d, "depth", &Vec3::z, &read_3d, nullptr},
            {"1d", image_1d, "width", &Vec3::x, &read_1d, &write_1d},
            {"1d_array", image_1d_array, "width", &Vec3::x, &read_1d_array, &write_1d_array},
            {"1d_array", image_1d_array, "layers", &Vec3::y, &read_1d_array, &write_1d_array},
            {"2d_array", image_2d_array, "width", &Vec3::x, &read_2d_array, &write_2d_array},
            {"2d_array", image_2d_array, "height", &Vec3::y, &read_2d_array, &write_2d_array},
            {"2d_array", image_2d_array, "layers", &Vec3::z, &read_2d_array, &write_2d_array},
            {"1d_buffer", image_1d_buffer, "width", &Vec3::x, &read_1d_buffer, &write_1d_buffer}};

// A buffer image may be as wide as the memory is large, so it is cut to `widest_buffer`.
u64 largest_extent(const DeviceFacts& device, const Axis& axis, u64 widest_buffer) {
  switch (axis.type) {
    case image_3d: return Vec3{device.max_3d[0], device.max_3d[1], device.max_3d[2]}.*axis.extent;
    case image_1d_array: return Vec3{device.max_2d[0], device.max_array, 1}.*axis.extent;
    case image_1d_buffer: return min(device.max_image_buffer, widest_buffer);
    default: return Vec3{device.max_2d[0], device.max_2d[1], device.max_array}.*axis.extent;
  }
}

Shape shape_along(const Axis& axis, u64 extent) {
  Vec3 all = extent == 1 ? Vec3{5, 3, 4} : Vec3{2, 2, 2};
  all.*axis.extent = extent;
  return shape_of(axis.type, all);
}

Format byte_format() { return format_of(CL_RGBA, CL_UNSIGNED_INT8); }

// The commands take all of the image but its first pixels along the axis.
struct Subject {
  const Axis& axis;
  Mem image;
  Box box;

  u64 bytes() const { return box.region.volume() * image.object->format.pixel_bytes; }
};

void write_from(const Case& c, const Subject& it, const Mem& from) {
  copy_pixels(c, {it.image, it.box.origin}, {from}, it.box.region);
}

void read_to(const Case& c, const Subject& it, const Mem& to) {
  copy_pixels(c, {to}, {it.image, it.box.origin}, it.box.region);
  verify(c, to);
}

void by_kernel(const Case& c, const Subject& it, bool writes) {
  const KernelId& id = writes ? *it.axis.write : *it.axis.read;
  if (!can_run(c, id)) return c.skip("the device cannot run the kernel");
  const Mem pixels = buffer(c, it.image.size);
  copy_pixels_by_kernel(c, id, writes ? it.image : pixels, writes ? pixels : it.image);
  verify(c, pixels);
}

constexpr struct NamedCommand {
  const char* name;
  void (*run)(const Case&, const Subject&);
  enum { plain, fills, kernel_reads, kernel_writes } kind = plain;
} commands[] = {
    {"write", [](const Case& c, const Subject& it) { write_from(c, it, host(c, it.bytes())); }},
    {"read", [](const Case& c, const Subject& it) { read_to(c, it, host(c, it.bytes())); }},
    {"from_buffer", [](const Case& c, const Subject& it) { write_from(c, it, buffer(c, it.bytes())); }},
    {"to_buffer", [](const Case& c, const Subject& it) { read_to(c, it, buffer(c, it.bytes())); }},
    {"copy",
     [](const Case& c, const Subject& it) {
       Shape shape = it.image.object->shape;
       shape.extent = it.box.region;
       // The specification demands a depth above 1 before OpenCL 1.2.
       if (shape.type == image_3d && c.device.version < 120) shape.extent.z = max(2, shape.extent.z);
       write_from(c, it, image(c, it.image.object->format, shape));
     }},
    {"map",
     [](const Case& c, const Subject& it) {
       const Mem mapping = map_pixels(c, it.image, it.box, CL_MAP_READ | CL_MAP_WRITE);
       check_and_write_mapping(c, mapping, mapping);
       unmap(c, mapping);
     }},
    {"fill", [](const Case& c, const Subject& it) { fill_pixels(c, it.image, it.box, c.new_pattern()); },
     NamedCommand::fills},
    {"kernel_read", [](const Case& c, const Subject& it) { by_kernel(c, it, false); },
     NamedCommand::kernel_reads},
    {"kernel_write", [](const Case& c, const Subject& it) { by_kernel(c, it, true); },
     NamedCommand::kernel_writes},
};

bool has_command(const DeviceFacts& device, const Axis& axis, const NamedCommand& command) {
  if (command.kind == NamedCommand::fills) return device.version >= 120;
  if (command.kind != NamedCommand::kernel_writes) return true;
  return axis.write != nullptr && (axis.type != image_2d_array || device.has(image_array_writes));
}

void run_command(const Case& c, const Axis& axis, u64 extent, const NamedCommand& command) {
  const Shape shape = shape_along(axis, extent);
  // Wide pixels make the most bytes in a row. Kernels keep to one format, since a driver may compile anew for
  // each.
  const u64 room = min(c.budget.share(4), c.budget.largest_host() / 2);
  const bool wide =
      command.kind < NamedCommand::kernel_reads && c.random.one_in(2) && 16 * shape.extent.volume() <= room;
  if (4 * shape.extent.volume() > room) return c.skip("the budget or the arena is too small for this image");
  Box box{{}, shape.extent};
  box.origin.*axis.extent = extent > 1 ? c.random.below(2) : 0;
  box.region.*axis.extent -= box.origin.*axis.extent;
  if_memory_allows(c, [&] {
    const Subject subject{axis, image(c, wide ? format_of(CL_RGBA, CL_UNSIGNED_INT32) : byte_format(), shape),
                          box};
    if (c.ok()) command.run(c, subject);
    verify(c, subject.image);
  });
}

void run_extremes(Test& test, const Axis& axis, const NamedCommand& command) {
  const u64 largest = largest_extent(test.device, axis, 128 * KiB);
  const struct {
    const char* name;
    u64 extent;
  } extremes[] = {{"1", 1}, {"max", largest}, {"odd", (largest - 2) | 1}};
  for (const auto& extreme : extremes) {
    // The specification demands a depth above 1 before OpenCL 1.2.
    if (extreme.extent == 1 && axis.extent == &Vec3::z && test.device.version < 120) continue;
    const bool is_variation = &extreme != &extremes[2] || command.kind >= NamedCommand::kernel_reads;
    run_case(test, variation_if(is_variation, {"%s_%s.%s", axis.name, extreme.name, command.name}),
             [&](const Case& c) { run_command(c, axis, extreme.extent, command); });
  }
}

// The kernels come last, so that a compiler that crashes keeps no other command from running.
void extents(Test& test, ImageType type) {
  for (const NamedCommand& command : commands) {
    for (const Axis& axis : axes) {
      if (axis.type == type && has_command(test.device, axis, command)) run_extremes(test, axis, command);
    }
  }
}

void last_pixels(Test& test) {
  for (const Axis& axis : axes) {
    const Needs needs = needs_of(axis.type);
    if (test.device.version < needs.version || !test.device.has(needs.capabilities)) continue;
    run_case(test, variation_if(axis.type != image_2d, {"%s.%s", axis.type_name, axis.name}),
             [&](const Case& c) {
               const Shape shape =
                   shape_along(axis, largest_extent(c.device, axis, min(c.budget.share(2), 16 * MiB) / 4));
               const Vec3& extent = shape.extent;
               if (!can_hold(c, 2, extent.volume() * 4)) return;
               if_memory_allows(c, [&] {
                 const Mem mem = image(c, byte_format(), shape);
                 copy_pixels(c, {mem, {extent.x - 1, extent.y - 1, extent.z - 1}}, {host(c, 4)}, {1, 1, 1});
                 verify(c, mem.from(mem.size - 4));
                 verify(c, mem);
               });
             });
  }
}

// A shape of at most `pixels`, whose rows and slices have a power of two of them.
Shape large_shape(const DeviceFacts& device, ImageType type, u64 pixels) {
  if (type == image_2d) {
    const u64 width = power_of_two_below(clamp(pixels / 1024, 2, device.max_2d[0]));
    return {type, {width, min(pixels / width, device.max_2d[1]), 1}};
  }
  const u64 side =
      power_of_two_below(clamp(pixels / (64 * KiB), 16, min(device.max_3d[0], device.max_3d[1])));
  const u64 height = min(side, 256);
  return {type, {side, height, min(pixels / side / height, device.max_3d[2])}};
}

// Only the first row, the last, and those at each power of two are touched. An offset that loses its high
// bits lands in the first.
void far_rows(const Case& c, const Axis& axis, u64 size) {
  const Format format = format_of(CL_RGBA, CL_UNSIGNED_INT32);
  const Mem mem = blank_image(c, format, large_shape(c.device, axis.type, size / format.pixel_bytes));
  if (!c.ok()) return;
  const u64 row = mem.object->row_bytes();
  // Some drivers copy the whole image for each map, so a slow device gets fewer rows.
  const u64 step = c.budget.bulk(mem.size) < mem.size ? 32 : 2;
  List<Mem, 48> rows;
  for (u64 offset = 0; offset < mem.size - row; offset = max(row, step * offset))
    rows.add(mem.part(offset, row));
  rows.add(mem.from(mem.size - row));
  for (const Mem& part : rows) store(c, part, Path::transfer);
  for (const NamedCommand& command : commands) {
    if (command.kind >= NamedCommand::kernel_reads || !has_command(c.device, axis, command)) continue;
    for (const Mem& part : rows) {
      const Scope scope(c);
      if (c.ok()) command.run(c, {axis, mem, box_of(part.from(format.pixel_bytes))});
    }
    for (const Mem& part : rows) verify(c, part, Path::transfer);
  }
}

void far_offsets(Test& test) {
  for (const Axis& axis : {axes[0], axes[2]}) {
    if (!test.device.has(needs_of(axis.type).capabilities)) continue;
    run_case(test, {"%s", axis.type_name}, [&](const Case& c) {
      with_largest_size_that_fits(c, min(c.budget.share(1), c.budget.fit(8 * GiB)), 16,
                                  [&](u64 size) { far_rows(c, axis, size); });
    });
  }
}

#define EXTENTS_ROW(name, type)                                                                            \
  {                                                                                                        \
    "image_" #name "_extents",                                                                             \
        "each command on " #name " images with extents of 1, the largest, and just below", needs_of(type), \
        with<extents, type>                                                                                \
  }

constexpr Row rows[] = {
    {"image_longest_sides",
     "the last pixel of each image type at its largest width, height, depth or layer count", need::images,
     last_pixels},
    {"image_far_offsets", "each command on the rows at each power of two, up to 4 GiB with --full",
     need::images | mark::bulk, far_offsets},
    EXTENTS_ROW(1d, image_1d),
    EXTENTS_ROW(1d_buffer, image_1d_buffer),
    EXTENTS_ROW(1d_array, image_1d_array),
    EXTENTS_ROW(2d, image_2d),
    EXTENTS_ROW(2d_array, image_2d_array),
    EXTENTS_ROW(3d, image_3d),
};

}  // namespace

extern constexpr Suite image_extents_tests{rows, Rule::image_keeps_pixels};

}  // namespace clmemtest
