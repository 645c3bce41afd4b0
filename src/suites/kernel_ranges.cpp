// The work-items of a range: each runs once, with its own ID.
#include "embedded.hpp"
#include "harness/enqueue/mutable.hpp"
#include "suites/common/launches.hpp"

namespace clmemtest {
namespace {

constexpr KernelFile ranges_file{embedded::ranges};
constexpr KernelId invert_items{&ranges_file, "invert_items_v1"};
constexpr KernelId invert_once{&ranges_file, "invert_once_v1"};

// A volume of bytes, of which each launch inverts a box.
class Volume {
 public:
  // `corner` is the ID, in each dimension, of its first byte.
  Volume(const Case& c, const Vec3& extent, u64 corner = 0)
      : kernel(c, invert_items),
        c_(c),
        extent_(extent),
        corner_(corner),
        mem_(blank_buffer(c, extent.volume())) {
    kernel.arg(mem_)
        .arg(low(extent.x), low(extent.y), low(extent.z), 0)
        .arg(low(corner), low(corner >> 32), 0, 0);
  }

  void check(const Dispatch& dispatch, Callback<void()> launch) {
    const Pattern data = c_.fresh();
    store(c_, mem_, Path::other, {data});
    launch();
    u64 origin[3] = {};
    for (cl_uint d = 0; d < dispatch.dimensions; ++d) origin[d] = dispatch.offset[d] - corner_;
    // A long range has more rows than can be tracked one by one.
    const bool whole = dispatch.global[0] * dispatch.global[1] * dispatch.global[2] == mem_.size;
    if (whole) track(c_, mem_, {data.inverted()});
    for (u64 row = 0; !whole && row < dispatch.global[1] * dispatch.global[2]; ++row) {
      const u64 y = origin[1] + row % dispatch.global[1];
      const u64 z = origin[2] + row / dispatch.global[1];
      const u64 at = (z * extent_.y + y) * extent_.x + origin[0];
      track(c_, mem_.part(at, dispatch.global[0]), {data.inverted(), at});
    }
    verify_written(c_, mem_);
  }

  // Groups that the device cannot have shrink to one item.
  Dispatch fitted(Dispatch dispatch) {
    size_t sides[16] = {};
    api.clGetDeviceInfo(c_.queue->device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof sides, sides, nullptr);
    const bool too_many = dispatch.local[0] * dispatch.local[1] * dispatch.local[2] > kernel.largest_group();
    for (size_t d = 0; d < 3; ++d) {
      if (too_many || dispatch.local[d] > sides[d]) dispatch.local[d] = 1;
    }
    return dispatch;
  }

  Kernel kernel;

 private:
  static u32 low(u64 value) { return static_cast<u32>(value); }

  const Case& c_;
  Vec3 extent_;
  u64 corner_;
  Mem mem_;
};

constexpr Dispatch box{3, {8, 6, 4}, {4, 3, 2}, {5, 2, 1}};

struct Range {
  const char* name;
  Dispatch dispatch;
  u64 corner = 0;
};

// Few group sizes, since some drivers compile a kernel for each.
constexpr Range ranges[] = {
    {"1d.offset", {1, {13, 1, 1}, {1, 1, 1}, {7}}},
    {"2d.offset", {2, {13, 5, 1}, {1, 1, 1}, {7, 3}}},
    {"3d.offset_z", {3, {3, 5, 7}, {1, 1, 1}, {0, 0, 2}}},
    {"3d.groups", box},
    {"3d.any_groups", {3, {4, 3, 2}, {}, {1, 2, 3}}},
    // Many GPUs count groups in 16 bits, at least along y and z.
    {"long_x", {1, {66000, 1, 1}, {1, 1, 1}}},
    {"long_y", {2, {1, 66000, 1}, {1, 1, 1}}},
    {"long_z", {3, {1, 1, 66000}, {1, 1, 1}}},
    {"across_2g", box, 2 * GiB - 8},
    {"across_4g", box, 4 * GiB - 8},
};

void run_range(const Case& c, const Range& range) {
  const bool wide_ids =
      sizeof(size_t) == 8 && device_value<cl_uint>(c.queue->device, CL_DEVICE_ADDRESS_BITS) == 64;
  if (range.corner > 2 * GiB && !wide_ids) return c.skip("a work-item's ID has 32 bits");
  Dispatch dispatch = range.dispatch;
  // With an offset there is room on all sides.
  const bool has_offset = dispatch.offset[0] + dispatch.offset[1] + dispatch.offset[2] != 0;
  const auto side = [&](size_t d) { return dispatch.offset[d] + dispatch.global[d] + (has_offset ? 1 : 0); };
  Volume volume(c, {side(0), side(1), side(2)}, range.corner);
  for (cl_uint d = 0; d < dispatch.dimensions; ++d) dispatch.offset[d] += narrow(range.corner);
  volume.check(dispatch, [&] { volume.kernel.launch(c, volume.fitted(dispatch)); });
}

void each_range(Test& test) {
  for (const Range& range : ranges)
    run_case(test, {"%s", range.name}, [&](const Case& c) { run_range(c, range); });
}

void branches(const Case& c) {
  const Pattern data = c.fresh();
  const Mem word = buffer_with(c, sizeof(u32), {data});
  const Mem row = buffer(c, 3 * sizeof(u32));
  Kernel(c, invert_once).arg(word).arg(row).arg(0U).arg(3U).launch(c, one_item);
  verify_written(c, word, {data.inverted()});
  verify_written(c, row, counting);
}

// There and back, with only the `fields` given.
void update_range(const Case& c, cl_bitfield fields, const Dispatch& changed) {
  MutableRecording commands(c, fields);
  Volume volume(c, {20, 12, 9});
  commands.record(volume.kernel, volume.fitted(box));
  finalize(c, commands.recording);
  const auto check = [&](const Dispatch& dispatch) {
    volume.check(dispatch, [&] {
      replay(c, commands.recording, default_options);
      finish(c.on(commands.recording.queues[0]));
    });
  };
  check(box);
  for (const Dispatch& dispatch : {volume.fitted(changed), volume.fitted(box)}) {
    ext::DispatchUpdate update;
    update.dimensions = dispatch.dimensions;
    if ((fields & ext::field_offset) != 0) update.offset = dispatch.offset;
    if ((fields & ext::field_global_size) != 0) update.global = dispatch.global;
    if ((fields & ext::field_local_size) != 0) update.local = dispatch.local;
    commands.change(0, update);
    commands.update();
    check(dispatch);
  }
}

void mutable_ranges(Test& test) {
  static constexpr struct {
    const char* name;
    cl_bitfield fields;
    Dispatch changed;
  } updates[] = {{"offset", ext::field_offset, {3, {8, 6, 4}, {4, 3, 2}, {1, 5, 4}}},
                 {"global_size", ext::field_global_size, {3, {12, 3, 6}, {4, 3, 2}, {5, 2, 1}}},
                 {"all",
                  ext::field_offset | ext::field_global_size | ext::field_local_size,
                  {3, {7, 5, 3}, {1, 1, 1}, {2, 3, 4}}}};
  for (const auto& update : updates)
    run_case(test, {"%s", update.name},
             [&](const Case& c) { update_range(c, update.fields, update.changed); });
}

// Offsets came with OpenCL 1.1.
constexpr Needs inverts = need::kernel(invert_items) | need::rules(110);

constexpr Row rows[] = {
    {"kernel_ranges", "each work-item of long, offset, 2D and 3D ranges runs once", inverts, each_range},
    {"kernel_branches", "a store between a return and a loop happens once, in groups of one work-item",
     need::kernel(invert_once) | need::rules(110), branches},
    {"arg_mutable_range", "a recorded kernel's offset and sizes are updated between replays",
     inverts | need::capability(mutable_dispatch), mutable_ranges, Rule::update_changes_dispatch},
};

}  // namespace

extern constexpr Suite kernel_ranges_tests{rows, Rule::kernel_runs_in_full};

}  // namespace clmemtest
