// Sub-buffers: windows on their parent's memory, never copies of it.
#include "suites/cases.hpp"
#include "suites/jobs.hpp"

namespace clmemtest {
namespace {

void through_sub_buffers(Test& t, Op op) {
  for (const cl_mem_flags placement : placements) {
    for (const u64 origin : {u64{0}, 3 * t.device.alignment}) {
      const Scope scope(t);
      Job job(t, op, 4 * KiB, [&](u64 size) {
        const Mem parent = buffer(t, origin + size + 333, placement);
        const Mem sub = sub_buffer(t, parent.part(origin, size));
        // Both have been used, and the parent has changed since.
        verify(t, sub);
        store(t, parent, t.random.pick(all_routes));
        return sub;
      });
      complete(t, false, [&](const How& how) { job.run(how); });
      if (job.to.object != nullptr) verify(t, job.to.root(), t.random.pick(all_routes));
      job.conclude();
      if (job.from.object != nullptr) verify(t, job.from.root());
    }
  }
}

// Each view is written in turn, and then all are read.
void take_turns(Test& t, Span<const Mem> views, const Queues& queues) {
  for (const Route in : all_routes) {
    for (const Mem& written : views) {
      t.queue = queues[t.random.below(queues.size())];
      store(t, written, in);
      for (const Mem& view : views) {
        t.queue = queues[t.random.below(queues.size())];
        verify(t, view, t.random.pick(all_routes));
      }
    }
  }
}

void relatives(Test& t, bool overlapping) {
  const Queues queues = add_queues(t);
  const u64 unit = max(t.device.alignment, 256);
  for (const cl_mem_flags placement : {cl_mem_flags{0}, use_host, alloc_host}) {
    const Scope scope(t);
    const Mem parent = buffer(t, 4 * unit + 7, placement);
    const Mem views[] = {
        parent, sub_buffer(t, parent.part(0, overlapping ? 3 * unit : unit)),
        sub_buffer(t, parent.part(unit, 2 * unit - 1)),
        sub_buffer(t, overlapping ? parent.part(unit, 2 * unit - 1) : parent.from(3 * unit))};
    take_turns(t, views, queues);
  }
}

void copy_between_siblings(Test& t) {
  const u64 unit = max(t.device.alignment, 256);
  const Mem parent = buffer(t, 5 * unit);
  const Mem low = sub_buffer(t, parent.part(unit, 2 * unit));
  const Mem high = sub_buffer(t, parent.from(3 * unit));
  // The same offsets in both, which is no overlap.
  copy(t, high.from(5), low.part(5, unit));
  verify(t, parent);
  store(t, high);
  copy(t, low, high);
  verify(t, parent);
  store(t, low);
  copy(t, low.from(unit + 1), low.part(3, 100));
  copy_rect(t, {high, {2, 1}, 32}, {low, {2, 1}, 32}, {20, 4, 1});
  verify(t, parent);
}

// Writing siblings that do not overlap at the same time is defined, on any devices.
void siblings_at_once(Test& t) {
  const Queues queues = add_queues(t);
  const u64 unit = max(t.device.alignment, KiB);
  const Mem parent = buffer(t, (queues.size() + 1) * unit);
  const Mem source = buffer(t, 2 * unit);
  List<Mem, most_devices> subs;
  for (size_t i = 0; i < queues.size(); ++i) subs.add(sub_buffer(t, parent.part(i * unit, unit)));
  for (int round = 0; round < 12; ++round) {
    {
      const Scope scope(t);
      for (size_t i = 0; i < subs.size(); ++i) {
        t.queue = queues[(i + round) % queues.size()];
        const Mem data = source.part(t.random.below(unit), unit - 9);
        round % 2 == 0 && offers(t, route_kernels) ? copy_by_kernel(t, subs[i], data.part(0, 200))
                                                   : copy(t, subs[i], data);
      }
    }
    verify(t, parent, host_route(round));
    if (round % 3 == 0) store(t, parent);
  }
}

void origins_and_sizes(Test& t) {
  const u64 align = t.device.alignment;
  const Mem parent = buffer(t, 9 * align + 4 * KiB + 1);
  for (u64 origin = 0; origin <= 9 * align; origin += align) {
    for (const u64 size : {u64{1}, u64{19}, align, parent.size - origin}) {
      const Scope scope(t);
      const Mem sub = sub_buffer(t, parent.part(origin, min(size, parent.size - origin)));
      const Route route = size < 100 ? Route::kernel : host_route(origin / align);
      verify(t, sub, route);
      store(t, sub, route);
      release(t, sub);
      verify(t, parent);
    }
  }
}

void inheritance(Test& t) {
  constexpr cl_mem_flags pairs[][2] = {{CL_MEM_READ_WRITE, 0},
                                       {CL_MEM_READ_ONLY, 0},
                                       {CL_MEM_WRITE_ONLY, 0},
                                       {CL_MEM_READ_WRITE, CL_MEM_READ_ONLY},
                                       {0, CL_MEM_WRITE_ONLY},
                                       {CL_MEM_HOST_READ_ONLY, 0},
                                       {CL_MEM_HOST_WRITE_ONLY, CL_MEM_READ_ONLY},
                                       {CL_MEM_HOST_NO_ACCESS, 0},
                                       {CL_MEM_READ_ONLY, CL_MEM_HOST_READ_ONLY},
                                       {CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_NO_ACCESS}};
  for (const auto& pair : Span(pairs, t.device.version >= 120 ? count_of(pairs) : 5)) {
    for (const cl_mem_flags placement : placements) {
      t.separately([&] {
        const Mem parent = buffer(t, t.device.alignment + 500, pair[0] | placement);
        const Mem sub = sub_buffer(t, parent.part(t.device.alignment, 400), pair[1]);
        verify(t, sub, Route::kernel);
        store(t, sub, Route::kernel);
        verify(t, parent);
        verify_queries(t, sub);
      });
    }
  }
}

void outlives_parent(Test& t) {
  const u64 size = t.device.alignment + 8 * KiB;
  for (const cl_mem_flags placement : placements) {
    const Scope scope(t);
    const Mem parent = buffer(t, size, placement);
    const Mem sub = sub_buffer(t, parent.from(t.device.alignment));
    expect_destroyed(t, parent);
    release(t, parent);
    // These would get the parent's memory if it had been freed.
    const Mem others[] = {buffer(t, size), buffer(t, size, alloc_host)};
    for (const Route route : all_routes) {
      verify(t, sub, route);
      store(t, sub, route);
    }
    for (const Mem& mem : {others[0], others[1], sub}) verify(t, mem);
    if (t.ok())
      t.expect(*parent.object->destroyed == 0, "the parent was destroyed while its sub-buffer lives");
  }
}

void far_origins(Test& t) {
  for_each_far_range(t, [&](const Mem& range) {
    const Mem sub = sub_buffer(t, range);
    for (const Route route : all_routes) {
      verify(t, sub, route);
      store(t, sub.part(16 * t.random.below(400), 1024), route);
    }
  });
}

void refuses(Test& t, cl_mem_flags parent_flags, u64 origin, u64 size, cl_mem_flags flags, cl_int error) {
  t.separately([&] {
    sub_buffer(t, buffer(t, 4 * t.device.alignment, parent_flags).part(origin, size), flags, error);
  });
}

void range_errors(Test& t) {
  const u64 align = t.device.alignment;
  for (const u64 origin : {u64{0}, align, 4 * align})
    refuses(t, 0, origin, 4 * align - origin + 1, 0, CL_INVALID_VALUE);
  refuses(t, 0, 0, 0, 0, CL_INVALID_BUFFER_SIZE);
  t.separately([&] {
    sub_buffer(t, sub_buffer(t, buffer(t, 4 * align).from(align)).part(0, 1), 0, CL_INVALID_MEM_OBJECT);
  });
}

void wrap_errors(Test& t) {
  refuses(t, 0, SIZE_MAX - t.device.alignment + 1, 2 * t.device.alignment, 0, CL_INVALID_VALUE);
}

void alignment_errors(Test& t) {
  if (t.device.alignment == 1) return t.skip("every origin is aligned on this device");
  for (const u64 origin : {u64{1}, t.device.alignment / 2})
    refuses(t, 0, origin, 1, 0, CL_MISALIGNED_SUB_BUFFER_OFFSET);
}

void flag_errors(Test& t) {
  constexpr u32 pairs[][2] = {{0, use_host},
                              {0, alloc_host},
                              {0, copy_host},
                              {CL_MEM_READ_ONLY, CL_MEM_READ_WRITE},
                              {CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY},
                              {CL_MEM_WRITE_ONLY, CL_MEM_READ_WRITE},
                              {CL_MEM_WRITE_ONLY, CL_MEM_READ_ONLY},
                              {CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY},
                              {CL_MEM_HOST_WRITE_ONLY, CL_MEM_HOST_READ_ONLY},
                              {CL_MEM_HOST_NO_ACCESS, CL_MEM_HOST_READ_ONLY}};
  for (const auto& pair : Span(pairs, t.device.version >= 120 ? count_of(pairs) : 7))
    refuses(t, pair[0], 0, 1, pair[1], CL_INVALID_VALUE);
}

// Each of these would fit the parent.
void access_errors(Test& t) {
  const u64 unit = max(t.device.alignment, 256);
  const auto holds_against = [&](cl_mem_flags flags, Callback<void(const Mem&, const Mem&)> command) {
    t.separately([&] {
      const Mem parent = buffer(t, 4 * unit, flags);
      command(sub_buffer(t, parent.part(unit, unit)), host(t, 2 * unit));
      verify(t, parent);
    });
  };
  const How out_of_range = refused(CL_INVALID_VALUE);
  holds_against(
      0, [&](const Mem& sub, const Mem& block) { copy(t, sub.from(1), block.part(0, unit), out_of_range); });
  holds_against(0,
                [&](const Mem& sub, const Mem& block) { copy(t, block, sub.part(1, unit), out_of_range); });
  holds_against(0, [&](const Mem& sub, const Mem&) { copy(t, sub.from(1), buffer(t, unit), out_of_range); });
  holds_against(0, [&](const Mem& sub, const Mem& block) {
    copy_rect(t, {sub}, {block}, {unit / 2, 3, 1}, out_of_range);
  });
  holds_against(0,
                [&](const Mem& sub, const Mem&) { map(t, sub.part(1, unit), CL_MAP_WRITE, out_of_range); });
  if (t.device.version < 120) return;
  holds_against(0,
                [&](const Mem& sub, const Mem&) { fill(t, sub.part(4, unit), t.fresh(), 4, out_of_range); });
  holds_against(CL_MEM_HOST_READ_ONLY, [&](const Mem& sub, const Mem& block) {
    copy(t, sub, block.part(0, 16), refused(CL_INVALID_OPERATION));
  });
}

void overlap_errors(Test& t) {
  const u64 unit = max(t.device.alignment, 256);
  const Mem parent = buffer(t, 4 * unit);
  copy(t, sub_buffer(t, parent.from(unit)), sub_buffer(t, parent.part(0, 2 * unit)).part(1, unit),
       refused(CL_MEM_COPY_OVERLAP));
  verify(t, parent);
}

// clang-format off
#define OP_ROW(op, needs) \
  {"sub_" #op, "this command through sub-buffers, seen from the parent and back", \
   needs, with<through_sub_buffers, Op::op>}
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
     with<relatives, false>},
    {"sub_overlapping", "so do sub-buffers that overlap", need::nothing, with<relatives, true>},
    {"sub_siblings_two_devices", "neighbours and their parent stay in step across devices", need::several,
     with<relatives, false>},
    {"sub_overlapping_two_devices", "so do sub-buffers that overlap", need::several, with<relatives, true>},
    {"sub_siblings_at_once", "devices write neighbouring sub-buffers at the same time", need::several,
     siblings_at_once},
    {"sub_copy_between_siblings", "copies between and within sub-buffers of one parent", need::nothing,
     copy_between_siblings},
    {"sub_alignment", "each aligned origin works, with sizes from one byte to the end", need::nothing,
     origins_and_sizes},
    {"sub_inheritance", "flags and the host pointer are inherited, or narrowed", need::nothing, inheritance},
    {"sub_outlives_parent", "a sub-buffer keeps its memory after the parent's handle is gone", need::nothing,
     outlives_parent},
    {"sub_far_origins", "origins around each power of two, up to 4 GiB with --full", need::nothing,
     far_origins},
    {"sub_range_errors", "a sub-buffer out of range, empty or nested is refused", need::nothing,
     range_errors},
    {"sub_alignment_errors", "a misaligned origin is refused", need::nothing, alignment_errors},
    {"sub_flag_errors", "wider access than the parent's and host-pointer flags are refused", need::nothing,
     flag_errors},
    {"sub_wrap_errors", wrap_purpose, need::nothing, wrap_errors},
    {"sub_access_errors", "a sub-buffer's own bounds and inherited restrictions hold", need::nothing,
     access_errors},
    {"sub_overlap_errors", "an overlapping copy between siblings is refused", need::nothing, overlap_errors},
};

}  // namespace

constexpr Family sub_tests = rows;

}  // namespace clmemtest
