// Stale caches and shadow copies: a read after a change must see the change, through any view of the same
// memory.
#include "harness/objects/svm.hpp"
#include "suites/flight/memory_kinds.hpp"

namespace clmemtest {
namespace {

// The objects through which the same bytes can be accessed.
enum class View : u8 { buffer, sub, other_sub, image_1d, image_2d, own_image, svm, svm_buffer };
constexpr const char* view_names[] = {"buffer",   "sub",   "other_sub", "1d_image",
                                      "2d_image", "image", "svm",       "svm_buffer"};

enum class AccessMethod : u8 { transfer, copy, kernel, map, constant, fill };
constexpr const char* access_names[] = {"transfer", "copy", "kernel", "map", "constant", "fill"};

struct ViewAccess {
  View view;
  AccessMethod access;
};

// Creates a view of `base`, which has three rows of `unit` bytes. Every view includes the third row.
Mem view_of(const Case& c, View view, const Mem& base, u64 unit) {
  switch (view) {
    case View::sub: return sub_buffer(c, base.from(unit));
    case View::other_sub: return sub_buffer(c, base.from(2 * unit));
    case View::image_1d:
      return create_image(c, pixel_format(), {CL_MEM_OBJECT_IMAGE1D_BUFFER, {base.size / pixel_size, 1, 1}},
                          0, {base});
    case View::image_2d:
      return create_image(c, pixel_format(), {CL_MEM_OBJECT_IMAGE2D, {unit / pixel_size, 3, 1}}, 0, {base});
    case View::svm_buffer: {
      // The buffer's storage is the SVM allocation, so the harness must track one content for both.
      const Mem mem = create_buffer(c, base.size, use_host, base);
      track_copy(c, base, mem);
      if (c.ok()) mem.object->content = base.object->content;
      return mem;
    }
    default: return base;
  }
}

CopyMethod copy_method_of(AccessMethod access) {
  return access == AccessMethod::kernel     ? CopyMethod::kernel
         : access == AccessMethod::constant ? CopyMethod::constant_kernel
                                            : CopyMethod::command;
}

// Reads a range, changes it, and reads it again. The host waits only where it maps, since a driver may flush
// its caches at every wait.
void read_change_read(const Case& c, MemoryKind kind, const ViewAccess& reader, const ViewAccess& writer) {
  constexpr u64 size = 160;
  u64 unit = max(c.device.alignment, 256);
  if (reader.view == View::image_2d || writer.view == View::image_2d) {
    if (!c.device.has(images_from_buffers)) return c.skip("%s", missing_capability_text(images_from_buffers));
    unit = round_up(
        unit, max(1, device_value<cl_uint>(c.queue->device, CL_DEVICE_IMAGE_PITCH_ALIGNMENT)) * pixel_size);
  }
  const Mem base = make_memory(c, kind, kind == MemoryKind::image ? 4 * unit : 3 * unit);
  const auto range_in = [&](const Mem& view) { return view.part(2 * unit + 48 - view.position(), size); };
  const Mem read = range_in(view_of(c, reader.view, base, unit));
  const Mem written = writer.view == reader.view ? read : range_in(view_of(c, writer.view, base, unit));
  const auto other_operand = [&](const Mem& range, AccessMethod access) {
    const MemoryKind on_device = range.is(svm_kind) ? kind : MemoryKind::buffer;
    return make_memory(c, access == AccessMethod::transfer ? MemoryKind::host : on_device, size);
  };
  const Mem before = other_operand(read, reader.access);
  const Mem after = other_operand(read, reader.access);
  const Mem new_data = other_operand(written, writer.access);
  const auto read_into = [&](const Mem& to) {
    reader.access == AccessMethod::map ? verify(c, read, Path::map)
                                       : copy_by(c, copy_method_of(reader.access), to, read, non_blocking());
  };
  read_into(before);
  switch (writer.access) {
    case AccessMethod::map: store(c, written, Path::map); break;
    case AccessMethod::fill: fill_any(c, written, c.new_pattern(), pixel_size, non_blocking()); break;
    default: copy_by(c, copy_method_of(writer.access), written, new_data, non_blocking());
  }
  read_into(after);
  finish(c);
  for (const Mem& mem : {before, after, base}) verify(c, mem);
}

void all_accesses(Test& test, MemoryKind kind, View reader, View writer) {
  for (size_t out = 0; out < count_of(access_names); ++out) {
    for (size_t in = 0; in < count_of(access_names); ++in) {
      const ViewAccess reading{reader, static_cast<AccessMethod>(out)};
      const ViewAccess writing{writer, static_cast<AccessMethod>(in)};
      const bool possible = reading.access != AccessMethod::fill &&
                            writing.access != AccessMethod::constant &&
                            (reading.access != AccessMethod::constant || reader <= View::other_sub) &&
                            (writing.access != AccessMethod::fill || test.device.version >= 120);
      if (!possible) continue;
      // The basic cases take each pair of methods on one view, and kernels on each pair of views.
      const bool by_kernels =
          reading.access == AccessMethod::kernel && writing.access == AccessMethod::kernel;
      const CaseName name("read_%s.%s.write_%s.%s", view_names[static_cast<u8>(reader)], access_names[out],
                          view_names[static_cast<u8>(writer)], access_names[in]);
      run_case(test, variation_if(reader != writer && !by_kernels, name),
               [&](const Case& c) { read_change_read(c, kind, reading, writing); });
    }
  }
}

template <MemoryKind kind, View... views>
void between_views(Test& test) {
  static constexpr View list[] = {views...};
  for (const View reader : list) {
    for (const View writer : list) all_accesses(test, kind, reader, writer);
  }
}

constexpr Row rows[] = {
    {"flight_stale_buffers", "a second read sees a change by any path, and through any sub-buffer",
     need::nothing, between_views<MemoryKind::buffer, View::buffer, View::sub, View::other_sub>},
    {"flight_stale_images", "a second read of an image sees a change by any path", need::images,
     between_views<MemoryKind::image, View::own_image>},
    {"flight_stale_buffer_images", "a second read sees a change through a buffer or an image made from it",
     need::images | need::v1_2,
     between_views<MemoryKind::buffer, View::buffer, View::image_1d, View::image_2d>},
    {"flight_stale_svm", "a second read sees a change through SVM or a buffer made from it",
     need::capability(svm_coarse), between_views<MemoryKind::coarse_svm, View::svm, View::svm_buffer>},
};

}  // namespace

extern constexpr Suite flight_caches_tests{rows, Rule::reads_see_changes};

}  // namespace clmemtest
