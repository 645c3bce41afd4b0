// Sub-buffers. A sub-buffer is a range of its parent's memory, and must never behave like a copy of it.
#include "suites/common/samples.hpp"
#include "suites/common/sizes.hpp"

namespace clmemtest {
namespace {

// Runs one command with sub-buffers for its buffer operands. The second lies further into its parent than the
// first, so that a driver which mixes up their origins fails.
void through_sub_buffers(const Case& c, Op op, cl_mem_flags placement, u64 origin) {
  SampleCommand sample(c, op, 4 * KiB, [&](u64 size) {
    const Mem parent = buffer(c, origin + size + 333, placement);
    const Mem sub = sub_buffer(c, parent.part(origin, size));
    origin += 2 * c.device.alignment;
    // The sub-buffer is used and then the parent is changed, so any copy that the driver keeps of the
    // sub-buffer is stale.
    verify(c, sub);
    store(c, parent, c.random.pick(all_paths));
    return sub;
  });
  sample.has_buffer_offset = true;
  enqueue_and_wait(c, false, [&](const EnqueueOptions& options) { sample.run(c, options); });
  if (sample.to.object != nullptr && !sample.to.is(image_kind))
    verify(c, sample.to.root(), c.random.pick(all_paths));
  sample.verify_result(c);
  if (sample.from.object != nullptr) verify(c, sample.from.root());
}

void one_command(Test& test, Op op) {
  for (const NamedFlags& placement : placements) {
    for (const bool inner : {false, true}) {
      run_case(test,
               variation_if(placement.is_variation, {"%s.%s", placement.name, inner ? "inner" : "at_start"}),
               [&](const Case& c) {
                 through_sub_buffers(c, op, placement.flags, inner ? 3 * c.device.alignment : 0);
               });
    }
  }
}

// Each view is written in turn, by each path and on any device. After each write all views are read.
void write_each_view_and_read_all(const Case& c, Span<const Mem> views) {
  const Queues queues = add_queues(c);
  const auto on_any_queue = [&] { return c.on(queues[c.random.below(queues.size())]); };
  for (const Path in : all_paths) {
    for (const Mem& written : views) {
      store(on_any_queue(), written, in);
      for (const Mem& view : views) {
        const Path out = c.random.pick(all_paths);
        verify(on_any_queue(), view, out);
      }
    }
  }
}

void parent_and_siblings(Test& test, bool overlapping) {
  for_each_flags(test, lasting_placements, [&](const Case& c, cl_mem_flags placement) {
    const u64 unit = max(c.device.alignment, 256);
    const Mem parent = buffer(c, 4 * unit + 7, placement);
    const Mem views[] = {
        parent, sub_buffer(c, parent.part(0, overlapping ? 3 * unit : unit)),
        sub_buffer(c, parent.part(unit, 2 * unit - 1)),
        sub_buffer(c, overlapping ? parent.part(unit, 2 * unit - 1) : parent.from(3 * unit))};
    write_each_view_and_read_all(c, views);
  });
}

void copy_between_siblings(Test& test) {
  const u64 unit = max(test.device.alignment, 256);
  const auto run = [&](const char* name, Callback<void(const Case&, const Mem&, const Mem&)> command) {
    run_case(test, {"%s", name}, [&](const Case& c) {
      const Mem parent = buffer(c, 5 * unit);
      const Mem low = sub_buffer(c, parent.part(unit, 2 * unit));
      command(c, low, sub_buffer(c, parent.from(3 * unit)));
      verify(c, parent);
    });
  };
  // Equal offsets in two different sub-buffers are not an overlap.
  run("up",
      [&](const Case& c, const Mem& low, const Mem& high) { copy(c, high.from(5), low.part(5, unit)); });
  run("down", [](const Case& c, const Mem& low, const Mem& high) { copy(c, low, high); });
  run("within",
      [&](const Case& c, const Mem& low, const Mem&) { copy(c, low.from(unit + 1), low.part(3, 100)); });
  run("rect", [](const Case& c, const Mem& low, const Mem& high) {
    copy_rect(c, {high, {2, 1}, 32}, {low, {2, 1}, 32}, {20, 4, 1});
  });
}

// The specification allows sub-buffers that do not overlap to be written at the same time, also by different
// devices.
void siblings_at_once(const Case& c) {
  const Queues queues = add_queues(c);
  const u64 unit = max(c.device.alignment, KiB);
  const Mem parent = buffer(c, (queues.size() + 1) * unit);
  const Mem source = buffer(c, 2 * unit);
  List<Mem, most_devices> subs;
  for (size_t i = 0; i < queues.size(); ++i) subs.add(sub_buffer(c, parent.part(i * unit, unit)));
  for (size_t round = 0; round < 12; ++round) {
    const bool by_kernel = round % 2 == 0 && can_run(c, kernels::copy_bytes);
    {
      const Scope scope(c);
      for (size_t i = 0; i < subs.size(); ++i) {
        const Case writer = c.on(queues[(i + round) % queues.size()]);
        const Mem data = source.part(c.random.below(unit), unit - 9);
        by_kernel ? copy_by_kernel(writer, subs[i], data.part(0, 200)) : copy(writer, subs[i], data);
      }
    }
    verify(c, parent, host_path_in_turn(round));
    if (round % 3 == 0) store(c, parent);
  }
}

// A case's origin_N is N times the device's base address alignment.
void origins_and_sizes(Test& test) {
  const u64 align = test.device.alignment;
  const struct {
    const char* name;
    u64 size;
  } lengths[] = {{"size_1", 1}, {"size_19", 19}, {"one_unit", align}, {"to_end", unlimited}};
  for (size_t units = 0; units <= 9; ++units) {
    for (const auto& length : lengths) {
      run_case(test, variation_if(units != 1, {"origin_%zu.%s", units, length.name}), [&](const Case& c) {
        const Mem parent = buffer(c, 9 * align + 4 * KiB + 1);
        const Mem rest = parent.from(units * align);
        const Mem sub = sub_buffer(c, rest.part(0, min(length.size, rest.size)));
        const Path path = sub.size < 100 ? Path::kernel : host_path_in_turn(units);
        verify(c, sub, path);
        store(c, sub, path);
        release(c, sub);
        verify(c, parent);
      });
    }
  }
}

// The flags of a parent and those of its sub-buffer.
struct FlagPair {
  const char* name;
  u32 parent;
  u32 sub;

  bool exists_on(const DeviceFacts& device) const {
    return device.version >= 120 || ((parent | sub) & host_access_flags) == 0;
  }
};

void inheritance(Test& test) {
  static constexpr FlagPair pairs[] = {
      {"read_write.none", CL_MEM_READ_WRITE, 0},
      {"read_only.none", CL_MEM_READ_ONLY, 0},
      {"write_only.none", CL_MEM_WRITE_ONLY, 0},
      {"read_write.read_only", CL_MEM_READ_WRITE, CL_MEM_READ_ONLY},
      {"none.write_only", 0, CL_MEM_WRITE_ONLY},
      {"host_read_only.none", CL_MEM_HOST_READ_ONLY, 0},
      {"host_write_only.read_only", CL_MEM_HOST_WRITE_ONLY, CL_MEM_READ_ONLY},
      {"host_no_access.none", CL_MEM_HOST_NO_ACCESS, 0},
      {"read_only.host_read_only", CL_MEM_READ_ONLY, CL_MEM_HOST_READ_ONLY},
      {"host_read_only.host_no_access", CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_NO_ACCESS}};
  for (const FlagPair& pair : pairs) {
    if (!pair.exists_on(test.device)) continue;
    for (const NamedFlags& placement : placements) {
      run_case(test, variation_if(placement.is_variation, {"%s.%s", pair.name, placement.name}),
               [&](const Case& c) {
                 const Mem parent = buffer(c, c.device.alignment + 500, pair.parent | placement.flags);
                 const Mem sub = sub_buffer(c, parent.part(c.device.alignment, 400), pair.sub);
                 verify(c, sub, Path::kernel);
                 store(c, sub, Path::kernel);
                 verify(c, parent);
                 verify_queries(c, sub);
               });
    }
  }
}

void outlives_parent(Test& test) {
  for_each_flags(test, placements, [](const Case& c, cl_mem_flags placement) {
    const u64 size = c.device.alignment + 8 * KiB;
    const Mem parent = buffer(c, size, placement);
    const Mem sub = sub_buffer(c, parent.from(c.device.alignment));
    watch_destruction(c, parent);
    release(c, parent);
    // These buffers are likely to get the parent's memory if the driver has freed it.
    const Mem others[] = {buffer(c, size), buffer(c, size, alloc_host)};
    for (const Path path : all_paths) {
      verify(c, sub, path);
      store(c, sub, path);
    }
    for (const Mem& mem : {others[0], others[1], sub}) verify(c, mem);
    expect_alive(c, parent, "its sub-buffer");
  });
}

void far_origins(const Case& c) {
  for_each_far_range(c, [&](const Mem& range) {
    const Mem sub = sub_buffer(c, range);
    for (const Path path : all_paths) {
      verify(c, sub, path);
      store(c, sub.part(16 * c.random.below(400), 1024), path);
    }
  });
}

// The range is in a parent whose size is four times the device's base address alignment.
void expect_refused(Test& test, const BadRange& range, cl_int error, cl_mem_flags parent_flags = 0,
                    cl_mem_flags flags = 0) {
  run_case(test, {"%s", range.name}, [&](const Case& c) {
    if (error == CL_MISALIGNED_SUB_BUFFER_OFFSET && c.device.alignment == 1)
      return c.skip("every origin is aligned on this device");
    sub_buffer(c, buffer(c, 4 * c.device.alignment, parent_flags).part(range.offset, range.size), flags,
               error);
  });
}

void range_errors(Test& test) {
  const u64 align = test.device.alignment;
  expect_refused(test, {"too_long", 0, 4 * align + 1}, CL_INVALID_VALUE);
  expect_refused(test, {"ends_late", align, 3 * align + 1}, CL_INVALID_VALUE);
  expect_refused(test, {"at_end", 4 * align, 1}, CL_INVALID_VALUE);
  expect_refused(test, {"empty", 0, 0}, CL_INVALID_BUFFER_SIZE);
  run_case(test, "nested", [&](const Case& c) {
    sub_buffer(c, sub_buffer(c, buffer(c, 4 * align).from(align)).part(0, 1), 0, CL_INVALID_MEM_OBJECT);
  });
}

void wrap_errors(Test& test) {
  expect_refused(test, {"all", SIZE_MAX - test.device.alignment + 1, 2 * test.device.alignment},
                 CL_INVALID_VALUE);
}

void alignment_errors(Test& test) {
  expect_refused(test, {"origin_1", 1, 1}, CL_MISALIGNED_SUB_BUFFER_OFFSET);
  expect_refused(test, {"half_aligned", test.device.alignment / 2, 1}, CL_MISALIGNED_SUB_BUFFER_OFFSET);
}

void flag_errors(Test& test) {
  static constexpr FlagPair pairs[] = {
      {"none.use_host_ptr", 0, use_host},
      {"none.alloc_host_ptr", 0, alloc_host},
      {"none.copy_host_ptr", 0, copy_host},
      {"read_only.read_write", CL_MEM_READ_ONLY, CL_MEM_READ_WRITE},
      {"read_only.write_only", CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY},
      {"write_only.read_write", CL_MEM_WRITE_ONLY, CL_MEM_READ_WRITE},
      {"write_only.read_only", CL_MEM_WRITE_ONLY, CL_MEM_READ_ONLY},
      {"host_read_only.host_write_only", CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY},
      {"host_write_only.host_read_only", CL_MEM_HOST_WRITE_ONLY, CL_MEM_HOST_READ_ONLY},
      {"host_no_access.host_read_only", CL_MEM_HOST_NO_ACCESS, CL_MEM_HOST_READ_ONLY}};
  for (const FlagPair& pair : pairs) {
    if (pair.exists_on(test.device))
      expect_refused(test, {pair.name, 0, 1}, CL_INVALID_VALUE, pair.parent, pair.sub);
  }
}

// Each command exceeds the sub-buffer, but would fit into its parent.
void access_errors(Test& test) {
  const u64 unit = max(test.device.alignment, 256);
  const auto run = [&](const char* name, cl_mem_flags flags,
                       Callback<void(const Case&, const Mem&)> command) {
    run_case(test, {"%s", name}, [&](const Case& c) {
      const Mem parent = buffer(c, 4 * unit, flags);
      command(c, sub_buffer(c, parent.part(unit, unit)).part(4, unit));
      verify(c, parent);
    });
  };
  const EnqueueOptions too_far = refused(CL_INVALID_VALUE);
  run("write", 0, [&](const Case& c, const Mem& range) { copy(c, range, host(c, unit), too_far); });
  run("read", 0, [&](const Case& c, const Mem& range) { copy(c, host(c, unit), range, too_far); });
  run("copy", 0, [&](const Case& c, const Mem& range) { copy(c, range, buffer(c, unit), too_far); });
  run("write_rect", 0, [&](const Case& c, const Mem& range) {
    copy_rect(c, {range.whole()}, {host(c, 2 * unit)}, {unit / 2, 3, 1}, too_far);
  });
  run("map", 0, [&](const Case& c, const Mem& range) { map(c, range, CL_MAP_WRITE, too_far); });
  if (test.device.version < 120) return;
  run("fill", 0, [&](const Case& c, const Mem& range) { fill(c, range, c.new_pattern(), 4, too_far); });
  run("host_read_only", CL_MEM_HOST_READ_ONLY,
      [](const Case& c, const Mem& range) { copy(c, range, host(c, 16), refused(CL_INVALID_OPERATION)); });
}

void overlap_errors(const Case& c) {
  const u64 unit = max(c.device.alignment, 256);
  const Mem parent = buffer(c, 4 * unit);
  const Mem low = sub_buffer(c, parent.part(0, 2 * unit));
  copy(c, sub_buffer(c, parent.from(unit)), low.part(1, unit), refused(CL_MEM_COPY_OVERLAP));
  verify(c, parent);
}

// clang-format off
#define OP_ROW(op, needs) \
  {"sub_" #op, "a " #op " command on sub-buffers shares their parents' data", needs, with<one_command, Op::op>}
// clang-format on

constexpr Row rows[] = {
    OP_ROW(write, need::nothing),
    OP_ROW(read, need::nothing),
    OP_ROW(copy, need::nothing),
    OP_ROW(write_rect, need::nothing),
    OP_ROW(read_rect, need::nothing),
    OP_ROW(copy_rect, need::nothing),
    OP_ROW(fill, need::v1_2),
    OP_ROW(map, need::nothing),
    OP_ROW(unmap, need::nothing),
    OP_ROW(migrate, need::v1_2),
    OP_ROW(kernel, need::kernels),
    OP_ROW(image_to_buffer, need::images),
    OP_ROW(buffer_to_image, need::images),
    {"sub_siblings", "neighbouring sub-buffers and their parent see each other's writes", need::nothing,
     with<parent_and_siblings, false>},
    {"sub_overlapping", "overlapping sub-buffers and their parent see each other's writes", need::nothing,
     with<parent_and_siblings, true>},
    {"sub_siblings_two_devices", "neighbouring sub-buffers and their parent stay in step across devices",
     need::several, with<parent_and_siblings, false>},
    {"sub_overlapping_two_devices", "overlapping sub-buffers and their parent stay in step across devices",
     need::several | mark::variation, with<parent_and_siblings, true>},
    {"sub_siblings_at_once", "devices write neighbouring sub-buffers at the same time", need::several,
     siblings_at_once},
    {"sub_copy_between_siblings", "copies between and within sub-buffers of one parent", need::nothing,
     copy_between_siblings},
    {"sub_alignment", "each aligned origin works, with sizes from one byte to the end", need::nothing,
     origins_and_sizes},
    {"sub_inheritance", "a sub-buffer inherits or narrows flags, and inherits the host pointer",
     need::nothing, inheritance},
    {"sub_outlives_parent", "a sub-buffer keeps its memory after its parent is released", need::nothing,
     outlives_parent, Rule::object_lives_while_used},
    {"sub_far_origins", "sub-buffers around each power of two, up to 4 GiB with --full", mark::bulk,
     far_origins},
    {"sub_range_errors", "a sub-buffer out of range, empty or nested is refused", need::nothing, range_errors,
     Rule::range_is_checked},
    {"sub_alignment_errors", "a sub-buffer with a misaligned origin is refused", need::nothing,
     alignment_errors, Rule::alignment_is_checked},
    {"sub_flag_errors", "a sub-buffer with host-pointer flags, or more access than its parent, is refused",
     need::nothing, flag_errors, Rule::flags_are_checked},
    {"sub_wrap_errors", "a sub-buffer whose end wraps around size_t is refused", need::nothing, wrap_errors,
     Rule::range_is_checked},
    {"sub_access_errors", "commands obey a sub-buffer's own bounds and its inherited restrictions",
     need::nothing, access_errors, Rule::range_is_checked},
    {"sub_overlap_errors", "an overlapping copy between siblings is refused", need::nothing, overlap_errors,
     Rule::overlap_is_refused},
};

}  // namespace

extern constexpr Suite sub_tests{rows, Rule::sub_buffer_is_buffer};

}  // namespace clmemtest
