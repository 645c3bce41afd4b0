// Caches and shadow copies: what was read before a change, and what lies beside it.
#include <cstring>

#include "embedded.hpp"
#include "harness/objects/svm.hpp"
#include "suites/common/load.hpp"
#include "suites/common/sites.hpp"

namespace clmemtest {
namespace {

// Ways to look at the same bytes.
enum class View : u8 { buffer, sub, other_sub, line, plane, own_image, svm, svm_buffer };
constexpr const char* view_names[] = {"buffer",   "sub",   "other_sub", "1d_image",
                                      "2d_image", "image", "svm",       "svm_buffer"};

enum class Access : u8 { transfer, copy, kernel, map, constant, fill };
constexpr const char* access_names[] = {"transfer", "copy", "kernel", "map", "constant", "fill"};

struct Side {
  View view;
  Access access;
};

// `base` has three rows of `unit` bytes.
Mem view_of(const Case& c, View view, const Mem& base, u64 unit) {
  switch (view) {
    case View::sub: return sub_buffer(c, base.from(unit));
    case View::other_sub: return sub_buffer(c, base.from(2 * unit));
    case View::line:
      return create_image(c, pixel_format(), {CL_MEM_OBJECT_IMAGE1D_BUFFER, {base.size / pixel_size, 1, 1}},
                          0, {base});
    case View::plane:
      return create_image(c, pixel_format(), {CL_MEM_OBJECT_IMAGE2D, {unit / pixel_size, 3, 1}}, 0, {base});
    case View::svm_buffer: {
      // The SVM is its storage, so the two have one content.
      const Mem mem = create_buffer(c, base.size, use_host, base);
      track_copy(c, base, mem);
      if (c.ok()) mem.object->content = base.object->content;
      return mem;
    }
    default: return base;
  }
}

Way way_of(Access access) {
  return access == Access::kernel ? Way::kernel : access == Access::constant ? Way::constant : Way::copy;
}

// Read, change, read again. Only a map makes the host wait, since a driver may flush its caches whenever it
// does.
void stale(const Case& c, Site site, const Side& reader, const Side& writer) {
  constexpr u64 size = 160;
  u64 unit = max(c.device.alignment, 256);
  if (reader.view == View::plane || writer.view == View::plane) {
    if (!c.device.has(images_from_buffers)) return c.skip("%s", lack_text(images_from_buffers));
    unit = round_up(
        unit, max(1, device_value<cl_uint>(c.queue->device, CL_DEVICE_IMAGE_PITCH_ALIGNMENT)) * pixel_size);
  }
  const Mem base = memory_in(c, site, site == Site::image ? 4 * unit : 3 * unit);
  const auto spot_in = [&](const Mem& view) { return view.part(2 * unit + 48 - view.position(), size); };
  const Mem read = spot_in(view_of(c, reader.view, base, unit));
  const Mem written = writer.view == reader.view ? read : spot_in(view_of(c, writer.view, base, unit));
  const auto partner = [&](const Mem& spot, Access access) {
    const Site on_device = spot.is(svm_kind) ? site : Site::buffer;
    return memory_in(c, access == Access::transfer ? Site::host : on_device, size);
  };
  const Mem before = partner(read, reader.access);
  const Mem after = partner(read, reader.access);
  const Mem news = partner(written, writer.access);
  const auto look = [&](const Mem& to) {
    reader.access == Access::map ? verify(c, read, Path::map)
                                 : move(c, way_of(reader.access), to, read, non_blocking());
  };
  look(before);
  switch (writer.access) {
    case Access::map: store(c, written, Path::map); break;
    case Access::fill: fill_any(c, written, c.fresh(), pixel_size, non_blocking()); break;
    default: move(c, way_of(writer.access), written, news, non_blocking());
  }
  look(after);
  finish(c);
  for (const Mem& mem : {before, after, base}) verify(c, mem);
}

void all_accesses(Test& test, Site site, View reader, View writer) {
  for (size_t out = 0; out < count_of(access_names); ++out) {
    for (size_t in = 0; in < count_of(access_names); ++in) {
      const Side reading{reader, static_cast<Access>(out)};
      const Side writing{writer, static_cast<Access>(in)};
      const bool possible = reading.access != Access::fill && writing.access != Access::constant &&
                            (reading.access != Access::constant || reader <= View::other_sub) &&
                            (writing.access != Access::fill || test.device.version >= 120);
      if (!possible) continue;
      run_case(test,
               {"read_%s.%s.write_%s.%s", view_names[static_cast<u8>(reader)], access_names[out],
                view_names[static_cast<u8>(writer)], access_names[in]},
               [&](const Case& c) { stale(c, site, reading, writing); });
    }
  }
}

template <Site site, View... views>
void between_views(Test& test) {
  static constexpr View list[] = {views...};
  for (const View reader : list) {
    for (const View writer : list) all_accesses(test, site, reader, writer);
  }
}

struct Neighbours {
  const char* name;
  Site site;
  Way way;
};
// Within a word, across cache lines, line by line, and across pages.
constexpr u64 widths[] = {1, 24, 64, 1500};
constexpr u64 stripes = 8;

void by_turns(const Case& c, const Neighbours& sort, u64 width) {
  const Mem mem = memory_in(c, sort.site, stripes * width);
  const Mem news = similar_object(c, mem);
  for (u64 round = 0; round < 2; ++round) {
    // Upwards and then downwards, since the next write hides a spill in its direction.
    for (u64 turn = 0; turn < stripes; ++turn) {
      const u64 i = round == 0 ? turn : stripes - 1 - turn;
      const Mem stripe = mem.part(i * width, width);
      // Direct gives way to a map of just these bytes.
      turn % 2 == 0 ? store(c, stripe, Path::direct)
                    : move(c, sort.way, stripe, news.part(i * width, width), non_blocking());
    }
    verify(c, mem, round == 0 ? Path::copy : Path::direct);
  }
}

// While the device's writes are pending the host stores beside them. A driver that invalidates whole cache
// lines, or writes back more than it was to, loses those stores.
void at_once(const Case& c, const Neighbours& sort, u64 width) {
  idle_then_busy(c, [&](Load& load) {
    const bool in_buffers = sort.site == Site::use_host_buffer;
    const Mem mem = memory_in(c, in_buffers ? Site::host : sort.site, stripes * width);
    const Mem news = memory_in(c, sort.site == Site::fine_svm ? sort.site : Site::buffer, width);
    List<Mem, stripes / 2> targets;
    for (u64 i = 0; i < stripes; i += 2) {
      const Mem stripe = mem.part(i * width, width);
      targets.add(in_buffers ? create_buffer(c, width, use_host, stripe) : stripe);
    }
    const Mem direct = seen_by_host(c, mem);
    load.behind([&] {
      for (const Mem& target : targets) move(c, sort.way, target, news, non_blocking());
      flush(c);
      for (u64 i = 1; i < stripes; i += 2) store(c, direct.part(i * width, width));
    });
    drain(c);
    for (const Mem& target : targets) verify(c, target, Path::direct);
    for (u64 i = 1; i < stripes; i += 2) verify(c, mem.part(i * width, width), Path::direct);
  });
}

void neighbours(Test& test, bool together) {
  static constexpr Neighbours taking_turns[] = {
      {"plain.kernel", Site::buffer, Way::kernel},
      {"plain.copy", Site::buffer, Way::copy},
      {"use_host_ptr.kernel", Site::use_host_buffer, Way::kernel},
      {"use_host_ptr.copy", Site::use_host_buffer, Way::copy},
      {"alloc_host_ptr.kernel", Site::alloc_host_buffer, Way::kernel},
      {"coarse_svm.kernel", Site::coarse_svm, Way::kernel},
      {"fine_svm.kernel", Site::fine_svm, Way::kernel},
  };
  static constexpr Neighbours side_by_side[] = {
      {"host.read", Site::host, Way::copy},
      {"host.read_rect", Site::host, Way::rect},
      {"use_host_ptr.kernel", Site::use_host_buffer, Way::kernel},
      {"use_host_ptr.copy", Site::use_host_buffer, Way::copy},
      {"fine_svm.kernel", Site::fine_svm, Way::kernel},
      {"fine_svm.copy", Site::fine_svm, Way::copy},
  };
  using Sorts = Span<const Neighbours>;
  for (const Neighbours& sort : together ? Sorts(side_by_side) : Sorts(taking_turns)) {
    for (const u64 width : widths) {
      run_case(test, {"%s.width_%llu", sort.name, width},
               [&](const Case& c) { (together ? at_once : by_turns)(c, sort, width); });
    }
  }
}

constexpr KernelFile atomics_file{embedded::shared_atomics, "", false};
constexpr KernelId add_shared{&atomics_file, "add_shared"};

bool has_svm_atomics(const Case& c) {
  cl_device_id device = c.queue->device;
  // From 3.0 on, OpenCL C may lack the scope that has the host in it.
  bool has_scope = c.device.claimed_version < 300;
  cl_name_version capabilities[128] = {};
  if (!has_scope)
    api.clGetDeviceInfo(device, CL_DEVICE_OPENCL_C_FEATURES, sizeof capabilities, capabilities, nullptr);
  for (const cl_name_version& feature : capabilities)
    has_scope = has_scope || strcmp(feature.name, "__opencl_c_atomic_scope_all_devices") == 0;
  return has_scope &&
         (device_value<cl_bitfield>(device, CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_ATOMICS) != 0;
}

// Adds `value` to each word, and then adds and takes away for as long as the kernel does the same.
void add_on_host(const Case& c, const Mem& sums, u32 value, cl_event kernel) {
  if (!c.ok()) return;
  trace("atomic_add %s %llu 0x%x %s", place_of(sums.pointer()).c_str(), sums.size, value,
        name_of_handle(kernel).text().c_str());
  const TimingDependent timing_dependent;
  const auto add = [&](u32 amount) {
    for (u32& word : Span(reinterpret_cast<u32*>(sums.pointer()), narrow(sums.size / 4)))
      __atomic_fetch_add(&word, amount, __ATOMIC_RELAXED);
  };
  add(value);
  for (u32 turn = 1; turn < 1000000 && (turn % 256 != 0 || (c.ok() && !is_complete(c, kernel))); ++turn) {
    add(turn);
    add(0 - turn);
  }
}

void shared_atomics(const Case& c) {
  constexpr u64 size = 32;
  if (!has_svm_atomics(c)) return c.skip("no SVM atomics");
  const Mem sums = blank_svm(c, size, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS);
  const Mem words = blank_buffer(c, size);
  Kernel kernel(c, add_shared, later_language(c));
  kernel.arg(sums).arg(words).range(size / 4);
  for (size_t round = 0; round < 8; ++round) {
    const Addition addition = fresh_addition(c, true);
    store(c, sums, Path::direct, addition.a);
    store(c, words, Path::transfer, addition.b);
    cl_event done = nullptr;
    kernel.launch(chained(done));
    mark_written(c, sums, Path::kernel);
    add_on_host(c, sums, addition.value, done);
    wait_for(c, done);
    track(c, sums, addition.sum);
    verify(c, sums, Path::direct);
  }
}

constexpr Row rows[] = {
    {"flight_stale_buffers", "a second read sees a change by any path, and through any sub-buffer",
     need::nothing, between_views<Site::buffer, View::buffer, View::sub, View::other_sub>},
    {"flight_stale_images", "a second read of an image sees a change by any path", need::images,
     between_views<Site::image, View::own_image>},
    {"flight_stale_buffer_images", "a second read sees a change through a buffer or an image of it",
     need::images | need::v1_2, between_views<Site::buffer, View::buffer, View::line, View::plane>},
    {"flight_stale_svm", "a second read sees a change through SVM or a buffer on it",
     need::capability(svm_coarse), between_views<Site::coarse_svm, View::svm, View::svm_buffer>},
    {"flight_neighbours_by_turns", "host and device write neighbouring bytes by turns", need::nothing,
     with<neighbours, false>, Rule::neighbours_stay},
    {"flight_neighbours_at_once", "the host writes beside the bytes that a busy device is to write",
     need::nothing, with<neighbours, true>, Rule::neighbours_stay},
    {"flight_svm_atomics", "host and kernel add to the same words of SVM at once",
     need::capability(svm_fine) | need::kernel(add_shared), shared_atomics, Rule::svm_atomics_are_shared},
};

}  // namespace

extern constexpr Suite flight_caches_tests{rows, Rule::reads_see_changes};

}  // namespace clmemtest
