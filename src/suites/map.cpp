// Mapping buffers. The harness checks the pointer rule of USE_HOST_PTR at every map.

#include "suites/cases.hpp"

namespace clmemtest {
namespace {

constexpr cl_map_flags for_reading = CL_MAP_READ;
constexpr cl_map_flags for_writing = CL_MAP_WRITE;
constexpr cl_map_flags for_both = CL_MAP_READ | CL_MAP_WRITE;
constexpr cl_map_flags invalidating = CL_MAP_WRITE_INVALIDATE_REGION;

// A write map must keep the bytes that the host leaves alone.
void visit(Test& t, const Mem& range, cl_map_flags flags, bool blocks) {
  Mem mapping;
  complete(t, blocks, [&](const How& how) { mapping = map(t, range, flags, how); });
  if (flags != invalidating) verify(t, mapping);
  const u64 kept = flags == invalidating ? 0 : range.size / 4;
  if (flags != for_reading)
    store(t, t.random.one_in(2) ? mapping : mapping.part(kept, range.size - 2 * kept));
  unmap(t, mapping);
}

void sweep(Test& t, cl_map_flags flags) {
  for_each_placed_cut(t, [&](const Cut& cut, cl_mem_flags placement) {
    const Mem mem = buffer(t, cut.to_size(), placement);
    // The device has the newer data, where a driver keeps two copies.
    store(t, mem, Route::copy);
    visit(t, mem.part(cut.to, cut.size), flags, cut.number % 2 == 0);
    verify(t, mem, cut.number % 3 == 0 ? Route::transfer : Route::copy);
  });
}

void several_at_once(Test& t) {
  for (const cl_mem_flags placement : placements) {
    const Scope scope(t);
    const Mem mem = buffer(t, 20000, placement);
    // They touch, so that they share cache lines and pages, and are unmapped in another order.
    List<Mem, 20> mappings;
    for (u64 offset = 0; !mappings.full(); offset += mappings.last().size) {
      mappings.add(map(t, mem.part(offset, t.random.size_up_to(1000)),
                       mappings.size() % 3 == 2 ? for_reading : for_both));
      verify(t, mappings.last());
      if (mappings.size() % 3 != 0) store(t, mappings.last());
    }
    while (!mappings.empty()) {
      const size_t next = t.random.below(mappings.size());
      unmap(t, mappings[next]);
      finish(t);
      mappings.remove(next);
      for (const Mem& mapping : mappings) verify(t, mapping);
    }
    verify(t, mem, Route::copy);
  }
}

void overlapping_reads(Test& t) {
  for (const cl_mem_flags placement : placements) {
    const Scope scope(t);
    const Mem mem = buffer(t, 9000, placement);
    store(t, mem, Route::kernel);
    const Mem mappings[] = {map(t, mem.part(100, 50), for_reading), map(t, mem.part(100, 5000), for_reading),
                            map(t, mem, for_reading), map(t, mem, for_reading),
                            map(t, mem.from(4000), for_reading)};
    // The device may read what is mapped for reading.
    for (const Route route : {Route::kernel, Route::copy, Route::transfer}) verify(t, mem, route);
    for (size_t ended = 0; ended < count_of(mappings); ++ended) {
      for (size_t i = ended; i < count_of(mappings); ++i) verify(t, mappings[i]);
      unmap(t, mappings[ended]);
      finish(t);
    }
    store(t, mem, Route::copy);
    verify(t, mem, Route::map);
  }
}

// Kernels take such a buffer byte by byte, as its alignment demands.
void misaligned_host_pointer(Test& t) {
  for (const u64 skew : {1, 2, 3, 4, 8, 16, 32, 64, 128, 4095}) {
    for (const u64 size : {1, 61, 4096, 5001}) {
      const Scope scope(t);
      t.step("%llu bytes at %llu past a page boundary", size, skew);
      const Mem mem = create_buffer(t, size, use_host, host(t, size, skew));
      visit(t, mem, for_both, true);
      verify(t, mem, size < 100 ? Route::kernel : Route::copy);
      store(t, mem.from(size / 2), size < 100 ? Route::kernel : Route::copy);
      visit(t, mem.from(size / 3), for_writing, false);
      verify(t, mem, Route::transfer);
    }
  }
}

void again_and_again(Test& t) {
  for (const cl_mem_flags placement : {cl_mem_flags{0}, use_host, alloc_host}) {
    const Scope scope(t);
    const Mem mem = buffer(t, 8 * KiB, placement);
    const Mem other = buffer(t, mem.size);
    for (int round = 0; round < 400 && t.ok(); ++round) {
      const Scope inner(t);
      // Often the very same range, which a driver may have cached.
      const Mem range = round % 4 != 0 ? mem.part(1000, 4000)
                                       : mem.part(t.random.below(4 * KiB), t.random.size_up_to(4 * KiB));
      copy(t, range, other.part(t.random.below(4 * KiB), range.size));
      visit(t, range, round % 3 == 0 ? for_reading : for_both, true);
      verify(t, mem, Route::transfer);
    }
  }
}

void on_two_queues(Test& t) {
  const Queues queues = add_queues(t);
  Queue* last = add_queue(t, queues.size() - 1);
  for (const cl_mem_flags placement : placements) {
    const Scope scope(t);
    const Mem mem = buffer(t, 6000, placement);
    for (Queue* first : queues) {
      t.queue = first;
      store(t, mem, Route::kernel);
      t.queue = last;
      visit(t, mem.part(77, 5000), for_both, true);
      finish(t);
      t.queue = first;
      verify(t, mem, Route::kernel);
    }
  }
}

void one_call(Test& t, u64 size, cl_mem_flags placement) {
  const Mem mem = buffer(t, size, placement);
  visit(t, mem.part(16, size - 32), for_both, true);
  verify(t, mem);
}

void large(Test& t) {
  for_each_large_size(t, min(t.share(1), GiB), [&](u64 size) { one_call(t, size, 0); });
  for (const cl_mem_flags placement : {use_host, alloc_host}) {
    large_case(t, [&] { one_call(t, min(t.share(1), largest_host(t)), placement); });
  }
}

void huge(Test& t, u64 boundary) {
  around(t, boundary, 2, [&](u64 size) { one_call(t, size, 0); });
}

void far_offsets(Test& t) {
  for_each_far_range(t, [&](const Mem& range) { visit(t, range.part(3, range.size - 5), for_both, true); });
}

void refuses(Test& t, u64 offset, u64 size, cl_map_flags flags) {
  t.separately([&] {
    const Mem mem = buffer(t, 1000);
    map(t, mem.part(offset, size), flags, refused(CL_INVALID_VALUE));
    verify(t, mem);
  });
}

void range_errors(Test& t) {
  refuses(t, 0, 1001, for_reading);
  refuses(t, 1, 1000, for_writing);
  refuses(t, 1000, 1, for_writing);
}

void flag_errors(Test& t) {
  for (const cl_map_flags flags : {for_reading, for_writing}) refuses(t, 0, 16, flags | invalidating);
}

void unmap_errors(Test& t) {
  const Mem mem = buffer(t, 1000);
  const Mem mapping = map(t, mem, for_writing);
  store(t, mapping);
  unmap(t, mapping.from(16), refused(CL_INVALID_VALUE));
  unmap(t, mapping);
  verify(t, mem);
}

void overlap_errors(Test& t) {
  for (const u64 offset : {100, 199, 1}) {
    t.separately([&] {
      const Mem mem = buffer(t, 1000);
      const Mem mapping = map(t, mem.part(100, 100), for_writing);
      store(t, mapping);
      map(t, mem.part(offset, 100), for_writing, refused(CL_INVALID_OPERATION));
      unmap(t, mapping);
      verify(t, mem);
    });
  }
}

constexpr Row rows[] = {
    {"map_read", "READ shows the current data, in parts of each kind of buffer", need::nothing,
     with<sweep, for_reading>},
    {"map_write", "WRITE shows the current data, takes new, and keeps the rest", need::nothing,
     with<sweep, for_writing>},
    {"map_read_write", "so does READ|WRITE", need::nothing, with<sweep, for_both>},
    {"map_write_invalidate", "WRITE_INVALIDATE_REGION takes new data and spares all outside", need::v1_2,
     with<sweep, invalidating>},
    {"map_several_at_once", "twenty neighbouring maps of one buffer, unmapped in any order", need::nothing,
     several_at_once},
    {"map_overlapping_reads", "read maps may overlap, and the device may read meanwhile", need::nothing,
     overlapping_reads},
    {"map_misaligned_host_ptr", "USE_HOST_PTR at any alignment maps to itself and stays in step",
     need::nothing, misaligned_host_pointer},
    {"map_repeated", "hundreds of maps of one range, with changes on the device between", need::nothing,
     again_and_again},
    {"map_other_queue", "a map on one queue or device sees and reaches the others", need::devices(Group::any),
     on_two_queues},
    {"map_large", "single maps up to the budget, or 1 GiB", need::nothing, large},
    {"map_far_offsets", "maps around each power of two, up to 4 GiB with --full", need::nothing, far_offsets},
    {"map_2gib", "single maps just below and above 2 GiB", need::nothing, with<huge, 2 * GiB>},
    {"map_4gib", "single maps just below and above 4 GiB", need::nothing, with<huge, 4 * GiB>},
    {"map_range_errors", "a map out of range is refused and changes nothing", need::nothing, range_errors},
    {"map_empty_errors", "so is a map of no bytes", need::v1_2, with<refuses, 0, 0, for_writing>},
    {"map_flag_errors", "so is WRITE_INVALIDATE_REGION with another flag", need::v1_2, flag_errors},
    {"map_wrap_errors", wrap_purpose, need::nothing, with<refuses, wrapping_offset, 16, for_reading>},
    {"map_unmap_errors", "a pointer that no map returned is refused, and the map lives on", need::nothing,
     unmap_errors},
    {"map_overlap_errors", "overlapping write maps are refused", need::v1_2, overlap_errors},
};

}  // namespace

constexpr Family map_tests = rows;

}  // namespace clmemtest
