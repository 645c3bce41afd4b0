// clEnqueueMapBuffer and clEnqueueUnmapMemObject. At every map of a USE_HOST_PTR buffer the harness also
// checks that the pointer is derived from the host pointer.
#include "suites/common/sizes.hpp"

namespace clmemtest {
namespace {

constexpr cl_map_flags for_reading = CL_MAP_READ;
constexpr cl_map_flags for_writing = CL_MAP_WRITE;
constexpr cl_map_flags for_both = CL_MAP_READ | CL_MAP_WRITE;
constexpr cl_map_flags invalidating = CL_MAP_WRITE_INVALIDATE_REGION;

// Maps, verifies, writes and unmaps. Half of the time a margin stays unwritten, which a write map must
// preserve.
void map_and_touch(const Case& c, const Mem& range, cl_map_flags flags, bool blocks) {
  Mem mapping;
  enqueue_and_wait(c, blocks,
                   [&](const EnqueueOptions& options) { mapping = map(c, range, flags, options); });
  const u64 margin = c.random.one_in(2) ? 0 : range.size / 4;
  check_and_write_mapping(c, mapping, mapping.part(margin, range.size - 2 * margin));
  unmap(c, mapping);
}

void each_range(Test& test, cl_map_flags flags) {
  for_each_range_and_placement(test, [&](const Case& c, const CopyRange& range, cl_mem_flags placement) {
    const Mem mem = buffer(c, range.to_object_size(), placement);
    // If the driver keeps one copy on the host and one on the device, this makes the device's the newer.
    store(c, mem, Path::copy);
    map_and_touch(c, mem.part(range.to_offset, range.size), flags, range.turn % 2 == 0);
    verify(c, mem, range.turn % 3 == 0 ? Path::transfer : Path::copy);
  });
}

void several_at_once(Test& test) {
  for_each_flags(test, placements, [](const Case& c, cl_mem_flags placement) {
    const Mem mem = buffer(c, 20000, placement);
    // The ranges are adjacent, so that they share cache lines and pages. They are unmapped in random order.
    List<Mem, 20> mappings;
    for (u64 offset = 0; !mappings.full(); offset += mappings.last().size) {
      mappings.add(map(c, mem.part(offset, c.random.size_up_to(1000)),
                       mappings.size() % 3 == 2 ? for_reading : for_both));
      check_and_write_mapping(c, mappings.last(), mappings.last());
    }
    while (!mappings.empty()) {
      const size_t next = c.random.below(mappings.size());
      unmap(c, mappings[next]);
      finish(c);
      mappings.remove(next);
      for (const Mem& mapping : mappings) verify(c, mapping);
    }
    verify(c, mem, Path::copy);
  });
}

// No two mappings start at the same byte, since the specification does not say which of them an unmap would
// end (OpenCL-Docs issue 165).
void overlapping_reads(Test& test) {
  for_each_flags(test, placements, [](const Case& c, cl_mem_flags placement) {
    const Mem mem = buffer(c, 9000, placement);
    store(c, mem, Path::kernel);
    const Mem mappings[] = {map(c, mem.part(120, 50), for_reading), map(c, mem.part(100, 5000), for_reading),
                            map(c, mem, for_reading), map(c, mem.from(1), for_reading),
                            map(c, mem.from(4000), for_reading)};
    // The device may read what is mapped for reading.
    for (const Path path : {Path::kernel, Path::copy, Path::transfer}) verify(c, mem, path);
    for (size_t ended = 0; ended < count_of(mappings); ++ended) {
      for (size_t i = ended; i < count_of(mappings); ++i) verify(c, mappings[i]);
      unmap(c, mappings[ended]);
      finish(c);
    }
    store(c, mem, Path::copy);
    verify(c, mem, Path::map);
  });
}

// A kernel may access a misaligned buffer only byte by byte, which is slow, so only the small ones get a
// kernel.
void misaligned_host_pointer(Test& test) {
  for (const u64 skew : {1, 2, 3, 4, 8, 16, 32, 64, 128, 4095}) {
    for (const u64 size : {1, 61, 4096, 5001}) {
      run_case(test,
               variation_if(skew != 1 || size == 1 || size == 4096, {"skew_%llu.size_%llu", skew, size}),
               [&](const Case& c) {
                 const Path on_device = size < 100 ? Path::kernel : Path::copy;
                 const Mem mem = create_buffer(c, size, use_host, host(c, size, skew));
                 map_and_touch(c, mem, for_both, true);
                 verify(c, mem, on_device);
                 store(c, mem.from(size / 2), on_device);
                 map_and_touch(c, mem.from(size / 3), for_writing, false);
                 verify(c, mem, Path::transfer);
               });
    }
  }
}

void repeated_maps(Test& test) {
  for_each_flags(test, lasting_placements, [](const Case& c, cl_mem_flags placement) {
    const Mem mem = buffer(c, 8 * KiB, placement);
    const Mem other = buffer(c, mem.size);
    for (int round = 0; round < 400 && c.ok(); ++round) {
      const Scope scope(c);
      const u64 any_offset = c.random.below(4 * KiB);
      // Most rounds map the same range, whose mapping a driver may have cached.
      const Mem range =
          round % 4 != 0 ? mem.part(1000, 4000) : mem.part(any_offset, c.random.size_up_to(4 * KiB));
      copy(c, range, other.part(c.random.below(4 * KiB), range.size));
      map_and_touch(c, range, round % 3 == 0 ? for_reading : for_both, true);
      verify(c, mem, Path::transfer);
    }
  });
}

// The buffer is mapped on the first device, and then on the last. Every device writes it before the map and
// reads it afterwards. With `unmaps_elsewhere` that device's queue also does the unmap.
void across_queues(const Case& c, cl_mem_flags placement, bool unmaps_elsewhere) {
  const Queues queues = add_queues(c);
  const Mem mem = buffer(c, 6000, placement);
  const Mem source = buffer(c, mem.size);
  const Mem load_buffer = buffer(c, min(c.budget.share(8), 4 * MiB));
  const Mem half = load_buffer.part(load_buffer.size / 2, load_buffer.size / 2);
  for (const size_t device : {size_t{0}, queues.size() - 1}) {
    const Case mapper = c.on(add_queue(c, device));
    for (Queue* queue : queues) {
      const Case user = c.on(queue);
      store(user, mem, Path::kernel);
      const Mem mapping = map(mapper, mem.part(77, 5000), for_both);
      check_and_write_mapping(mapper, mapping, mapping.part(1000, 3000));
      unmap(unmaps_elsewhere ? user : mapper, mapping);
      finish(mapper);
      verify(user, mem, Path::kernel);
      // clFinish must still wait for the queue that did the unmap. These copies give it something to wait
      // for.
      for (int i = 0; i < 16 && unmaps_elsewhere; ++i) copy(user, load_buffer, half, non_blocking());
      copy(user, mem, source, non_blocking());
      finish(user);
      verify(mapper, mem, Path::transfer);
    }
  }
}

void on_other_queues(Test& test) {
  for (const NamedFlags& placement : placements) {
    for (const bool elsewhere : {false, true}) {
      run_case(
          test,
          variation_if(placement.flags != 0, {"%s%s", placement.name, elsewhere ? ".unmap_elsewhere" : ""}),
          [&](const Case& c) { across_queues(c, placement.flags, elsewhere); });
    }
  }
}

void single_map(const Case& c, u64 size, cl_mem_flags placement) {
  const Mem mem = buffer(c, size, placement);
  map_and_touch(c, mem.part(16, size - 32), for_both, true);
  verify(c, mem);
}

void large_sizes(Test& test) {
  for_each_large_size(test, min(test.budget.share(1), GiB),
                      [](const Case& c, u64 size) { single_map(c, size, 0); });
  static constexpr NamedFlags on_host[] = {{"use_host_ptr", use_host, true},
                                           {"alloc_host_ptr", alloc_host, true}};
  for_each_flags(test, on_host, [](const Case& c, cl_mem_flags placement) {
    if_memory_allows(c, [&] { single_map(c, min(c.budget.share(1), c.budget.largest_host()), placement); });
  });
}

void sizes_around(Test& test, u64 boundary) {
  for_each_size_around(test, boundary, 2, [](const Case& c, u64 size) { single_map(c, size, 0); });
}

void far_offsets(const Case& c) {
  for_each_far_range(
      c, [&](const Mem& range) { map_and_touch(c, range.part(3, range.size - 5), for_both, true); });
}

// The range is in a buffer of 1000 bytes.
void expect_refused(Test& test, const BadRange& range, cl_map_flags flags) {
  run_case(test, {"%s", range.name}, [&](const Case& c) {
    const Mem mem = buffer(c, 1000);
    map(c, mem.part(range.offset, range.size), flags, refused(CL_INVALID_VALUE));
    verify(c, mem);
  });
}

void range_errors(Test& test) {
  expect_refused(test, {"too_long", 0, 1001}, for_reading);
  expect_refused(test, {"ends_late", 1, 1000}, for_writing);
  expect_refused(test, {"at_end", 1000, 1}, for_writing);
}

void empty_errors(Test& test) { expect_refused(test, {"all", 0, 0}, for_writing); }

void wrap_errors(Test& test) { expect_refused(test, {"all", wrapping_offset, 16}, for_reading); }

void flag_errors(Test& test) {
  expect_refused(test, {"with_read", 0, 16}, for_reading | invalidating);
  expect_refused(test, {"with_write", 0, 16}, for_writing | invalidating);
}

void unmap_errors(const Case& c) {
  const Mem mem = buffer(c, 1000);
  const Mem mapping = map(c, mem, for_writing);
  store(c, mapping);
  unmap(c, mapping.from(16), refused(CL_INVALID_VALUE));
  unmap(c, mapping);
  verify(c, mem);
}

void overlap_errors(Test& test) {
  for (const u64 offset : {100, 199, 1}) {
    run_case(test, {"at_100.at_%llu", offset}, [&](const Case& c) {
      const Mem mem = buffer(c, 1000);
      const Mem mapping = map(c, mem.part(100, 100), for_writing);
      store(c, mapping);
      map(c, mem.part(offset, 100), for_writing, refused(CL_INVALID_OPERATION));
      unmap(c, mapping);
      verify(c, mem);
    });
  }
}

constexpr Row rows[] = {
    {"map_read", "a READ map shows the current data, in parts of each kind of buffer", need::nothing,
     with<each_range, for_reading>},
    {"map_write", "a WRITE map shows the current data, accepts new data, and keeps the rest", need::nothing,
     with<each_range, for_writing>},
    {"map_read_write", "a READ|WRITE map shows the current data, accepts new data, and keeps the rest",
     mark::variation, with<each_range, for_both>},
    {"map_write_invalidate", "a WRITE_INVALIDATE_REGION map accepts new data and keeps all outside its range",
     need::v1_2, with<each_range, invalidating>},
    {"map_several_at_once", "twenty neighbouring maps of one buffer, unmapped in any order", need::nothing,
     several_at_once},
    {"map_overlapping_reads", "read maps may overlap, and the device may read meanwhile", need::nothing,
     overlapping_reads},
    {"map_misaligned_host_ptr",
     "a USE_HOST_PTR buffer at any alignment maps to its host pointer and keeps its data", need::nothing,
     misaligned_host_pointer},
    {"map_repeated", "hundreds of maps of one range, with changes on the device between", mark::costly,
     repeated_maps},
    {"map_other_queue", "a map on one queue or device exchanges data with the others",
     need::devices(Group::any), on_other_queues},
    {"map_large", "single maps up to the budget, or 1 GiB", mark::bulk, large_sizes},
    {"map_far_offsets", "maps around each power of two, up to 4 GiB with --full", mark::bulk, far_offsets},
    {"map_2gib", "single maps just below and above 2 GiB", mark::costly, with<sizes_around, 2 * GiB>},
    {"map_4gib", "single maps just below and above 4 GiB", mark::costly, with<sizes_around, 4 * GiB>},
    {"map_range_errors", "a map out of range is refused and changes nothing", need::nothing, range_errors,
     Rule::range_is_checked},
    {"map_empty_errors", "a map of no bytes is refused", need::rules(120), empty_errors,
     Rule::empty_is_refused},
    {"map_flag_errors", "WRITE_INVALIDATE_REGION with another flag is refused", need::v1_2, flag_errors,
     Rule::flags_are_checked},
    {"map_wrap_errors", "a map whose end wraps around size_t is refused", need::nothing, wrap_errors,
     Rule::range_is_checked},
    {"map_unmap_errors", "an unmap of a pointer that no map returned is refused, and the mapping stays valid",
     need::nothing, unmap_errors},
    {"map_overlap_errors", "overlapping write maps are refused", need::rules(120), overlap_errors,
     Rule::overlapping_maps_are_refused},
};

}  // namespace

extern constexpr Suite map_tests{rows, Rule::map_shows_contents};

}  // namespace clmemtest
