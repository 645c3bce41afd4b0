// The work-items of an NDRange: each runs exactly once, with the right IDs.
#include "embedded.hpp"
#include "harness/enqueue/mutable.hpp"
#include "suites/common/launches.hpp"

namespace clmemtest {
namespace {

constexpr KernelFile ranges_file{embedded::ranges};
constexpr KernelId invert_items{&ranges_file, "invert_items_v1"};
constexpr KernelId invert_once{&ranges_file, "invert_once_v1"};

// A 3D grid with one byte for each global ID. A work-item inverts its byte, so one that is missing or runs
// twice shows.
class ItemGrid {
 public:
  // `first_id` is the global ID of the first byte, in each dimension.
  ItemGrid(const Case& c, const Vec3& extent, u64 first_id = 0)
      : kernel(c, invert_items),
        c_(c),
        extent_(extent),
        first_id_(first_id),
        mem_(blank_buffer(c, extent.volume())) {
    kernel.arg(mem_)
        .arg(low(extent.x), low(extent.y), low(extent.z), 0)
        .arg(low(first_id), low(first_id >> 32), 0, 0);
  }

  // Gives the grid fresh data, calls `launch`, and verifies that exactly the work-items of `dispatch` ran.
  void check(const Dispatch& dispatch, Callback<void()> launch) {
    const Pattern data = c_.new_pattern();
    store(c_, mem_, Path::other, {data});
    launch();
    u64 origin[3] = {};
    for (cl_uint d = 0; d < dispatch.dimensions; ++d) origin[d] = dispatch.offset[d] - first_id_;
    // A long range has more rows than the harness can track one by one, but it covers the whole grid.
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

  // Reduces the work-group size to 1 along each dimension where the device or the kernel does not allow it.
  Dispatch fit_to_device(Dispatch dispatch) {
    size_t limits[16] = {};
    api.clGetDeviceInfo(c_.queue->device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof limits, limits, nullptr);
    const bool too_many = dispatch.local[0] * dispatch.local[1] * dispatch.local[2] > kernel.largest_group();
    for (size_t d = 0; d < 3; ++d) {
      if (too_many || dispatch.local[d] > limits[d]) dispatch.local[d] = 1;
    }
    return dispatch;
  }

  Kernel kernel;

 private:
  static u32 low(u64 value) { return static_cast<u32>(value); }

  const Case& c_;
  Vec3 extent_;
  u64 first_id_;
  Mem mem_;
};

constexpr Dispatch small_box{3, {8, 6, 4}, {4, 3, 2}, {5, 2, 1}};

struct Range {
  const char* name;
  Dispatch dispatch;
  u64 first_id = 0;
};

// These use few different work-group sizes, since some drivers compile the kernel again for each.
constexpr Range ranges[] = {
    {"1d.offset", {1, {13, 1, 1}, {1, 1, 1}, {7}}},
    {"2d.offset", {2, {13, 5, 1}, {1, 1, 1}, {7, 3}}},
    {"3d.offset_z", {3, {3, 5, 7}, {1, 1, 1}, {0, 0, 2}}},
    {"3d.groups", small_box},
    {"3d.any_groups", {3, {4, 3, 2}, {}, {1, 2, 3}}},
    // Many GPUs count groups in 16 bits, at least along y and z.
    {"long_x", {1, {66000, 1, 1}, {1, 1, 1}}},
    {"long_y", {2, {1, 66000, 1}, {1, 1, 1}}},
    {"long_z", {3, {1, 1, 66000}, {1, 1, 1}}},
    {"across_2g", small_box, 2 * GiB - 8},
    {"across_4g", small_box, 4 * GiB - 8},
};

void run_range(const Case& c, const Range& range) {
  const bool wide_ids =
      sizeof(size_t) == 8 && device_value<cl_uint>(c.queue->device, CL_DEVICE_ADDRESS_BITS) == 64;
  if (range.first_id > 2 * GiB && !wide_ids) return c.skip("a work-item's ID has 32 bits");
  Dispatch dispatch = range.dispatch;
  // With an offset, the grid has bytes on all sides of the range, which must stay unchanged.
  const bool has_offset = dispatch.offset[0] + dispatch.offset[1] + dispatch.offset[2] != 0;
  const auto side = [&](size_t d) { return dispatch.offset[d] + dispatch.global[d] + (has_offset ? 1 : 0); };
  ItemGrid grid(c, {side(0), side(1), side(2)}, range.first_id);
  for (cl_uint d = 0; d < dispatch.dimensions; ++d) dispatch.offset[d] += narrow(range.first_id);
  grid.check(dispatch, [&] { grid.kernel.launch(c, grid.fit_to_device(dispatch)); });
}

void each_range(Test& test) {
  for (const Range& range : ranges)
    run_case(test, {"%s", range.name}, [&](const Case& c) { run_range(c, range); });
}

void store_between_branches(const Case& c) {
  const Pattern data = c.new_pattern();
  const Mem word = buffer_with(c, sizeof(u32), {data});
  const Mem row = buffer(c, 3 * sizeof(u32));
  Kernel(c, invert_once).arg(word).arg(row).arg(0U).arg(3U).launch(c, one_work_item);
  verify_written(c, word, {data.inverted()});
  verify_written(c, row, counting);
}

// Updates the `fields` of a recorded command to those of `changed` and back, with a replay after each update.
void update_range(const Case& c, cl_bitfield fields, const Dispatch& changed) {
  MutableRecording commands(c, fields);
  ItemGrid grid(c, {20, 12, 9});
  commands.record(grid.kernel, grid.fit_to_device(small_box));
  finalize(c, commands.recording);
  const auto check = [&](const Dispatch& dispatch) {
    grid.check(dispatch, [&] {
      replay(c, commands.recording, default_options);
      finish(c.on(commands.recording.queues[0]));
    });
  };
  check(small_box);
  for (const Dispatch& dispatch : {grid.fit_to_device(changed), grid.fit_to_device(small_box)}) {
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

// Global offsets came with OpenCL 1.1.
constexpr Needs need_invert_items = need::kernel(invert_items) | need::rules(110);

constexpr Row rows[] = {
    {"kernel_ranges", "each work-item of long, offset, 2D and 3D ranges runs once", need_invert_items,
     each_range},
    {"kernel_branches", "a store between an early return and a loop happens once, in a work-group of one",
     need::kernel(invert_once) | need::rules(110), store_between_branches},
    {"arg_mutable_range", "a recorded kernel's offset and sizes are updated between replays",
     need_invert_items | need::capability(mutable_dispatch), mutable_ranges, Rule::update_changes_dispatch},
};

}  // namespace

extern constexpr Suite kernel_ranges_tests{rows, Rule::kernel_runs_in_full};

}  // namespace clmemtest
