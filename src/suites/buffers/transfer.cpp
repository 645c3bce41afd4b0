// clEnqueueWriteBuffer, clEnqueueReadBuffer and clEnqueueCopyBuffer.
#include "suites/common/sizes.hpp"

namespace clmemtest {
namespace {

// The source is overwritten as soon as the specification allows it, which shows a driver that still reads it.
void copy_and_verify(const Case& c, const Mem& to, const Mem& from, bool blocks, Path path) {
  enqueue_and_wait(c, blocks, [&](const EnqueueOptions& options) { copy(c, to, from, options); });
  if (to.on_host()) verify(c, to.whole());
  if (!from.on_host()) verify(c, from.whole(), path);
  store(c, from);
  verify(c, to.whole(), path);
}

void each_range(Test& test, const Direction* direction, bool blocks) {
  for_each_range_and_placement(test, [&](const Case& c, const CopyRange& range, cl_mem_flags placement) {
    const Mem to = host_or_buffer(c, direction->to_host, range.to_object_size(), placement);
    const Mem from = host_or_buffer(c, direction->host_pointer_flags, range.from_object_size(),
                                    direction == &copying ? placement_in_turn(range.turn) : placement);
    copy_and_verify(c, to.from(range.to_offset), from.part(range.from_offset, range.size), blocks,
                    host_path_in_turn(range.turn));
  });
}

void within_one_buffer(Test& test) {
  for_each_range(test, [](const Case& c, const CopyRange& range) {
    // With offsets of 0 the two ranges are adjacent, which is not an overlap.
    const Mem mem =
        buffer(c, range.from_offset + range.size + range.to_object_size(), placement_in_turn(range.turn));
    const Mem low = mem.part(range.from_offset, range.size);
    const Mem high = mem.part(range.from_offset + range.size + range.to_offset, range.size);
    copy(c, high, low);
    verify(c, mem, host_path_in_turn(range.turn));
    store(c, high);
    copy(c, low, high);
    verify(c, mem, host_path_in_turn(range.turn));
  });
}

void single_transfer(const Case& c, const Direction* direction, u64 size, u64 offset, bool blocks) {
  const Mem to = direction->to_host ? large_host(c, size + offset) : buffer(c, size + offset);
  const Mem from = direction->host_pointer_flags ? large_host(c, size) : buffer(c, size);
  enqueue_and_wait(c, blocks,
                   [&](const EnqueueOptions& options) { copy(c, to.from(offset), from, options); });
  // The end of the host memory comes first, since a driver that returns too early gets to that last.
  if (direction->host_pointer_flags) store(c, from.from(size - min(size, 64 * KiB)));
  if (direction->to_host) verify(c, to.from(to.size - min(size, 64 * KiB)));
  verify(c, to);
}

void large_sizes(Test& test, const Direction* direction, bool blocks) {
  for_each_large_size(test, min(test.budget.share(2), 256 * MiB) - 16, [&](const Case& c, u64 size) {
    single_transfer(c, direction, size, size < 32 * MiB ? 5 : 16, blocks);
  });
  if (direction == &copying) return;
  run_case(test, variation_if(true, "whole_arena"), [&](const Case& c) {
    if_memory_allows(c, [&] {
      single_transfer(c, direction, min(c.budget.share(1), c.budget.largest_host()), 0, blocks);
    });
  });
}

void sizes_around(Test& test, const Direction* direction, u64 boundary) {
  for_each_size_around(test, boundary, 2, [&](const Case& c, u64 size) {
    single_transfer(c, direction, size, 16, size < boundary);
    // Some drivers get a huge transfer right, and the next one wrong.
    single_transfer(c, direction, 1000, 3, true);
  });
}

void far_offsets(const Case& c) {
  for_each_far_range(c, [&](const Mem& range) {
    verify(c, range.from(1), Path::transfer);
    verify(c, range.from(2), Path::copy);
    store(c, range.part(3, range.size - 100), Path::transfer);
    store(c, range.part(range.size / 2 - 50, 101), Path::copy);
    copy(c, range.from(range.size - 60), range.part(5, 55));
  });
}

// Writes by one path and reads by another. A driver that keeps a separate copy of the data for one path must
// notice a change by any other.
void paths_agree(Test& test, cl_mem_flags placement) {
  static constexpr Path paths[] = {Path::transfer, Path::map, Path::copy, Path::rect, Path::kernel};
  for (const Path out : paths) {
    for (const Path in : paths) {
      run_case(test, {"in_%s.out_%s", path_name(in), path_name(out)}, [&](const Case& c) {
        const Mem mem = buffer(c, 4352, placement);
        for (const Mem& part : {mem, mem.part(16 * c.random.below(100), 512)}) {
          verify(c, mem, out);
          store(c, part, in);
        }
        verify(c, mem, out);
      });
    }
    if (test.device.version < 120) continue;
    run_case(test, {"in_fill.out_%s", path_name(out)}, [&](const Case& c) {
      const Mem mem = buffer(c, 4352, placement);
      verify(c, mem, out);
      fill(c, mem.part(256, 512), c.new_pattern(), 8);
      verify(c, mem, out);
    });
  }
}

// The specification allows reads into, and writes from, the host pointer of a USE_HOST_PTR buffer, to keep
// the two in step.
void through_own_pointer(Test& test) {
  for_each_range(test, [](const Case& c, const CopyRange& range) {
    const Mem block = host(c, range.to_object_size());
    const Mem mem = create_buffer(c, block.size, use_host, block);
    const Mem own_memory = block.part(range.to_offset, range.size);
    store(c, mem, Path::copy);
    copy(c, own_memory, mem.part(range.to_offset, range.size));
    verify(c, own_memory);
    store(c, own_memory);
    copy(c, mem.from(range.to_offset), own_memory);
    verify(c, mem, Path::copy);
  });
}

void through_pinned_memory(Test& test) {
  for_each_range(test, [](const Case& c, const CopyRange& range) {
    const Mem block = filled(c, pinned_host(c, range.from_object_size()));
    const Mem mem = buffer(c, range.to_object_size());
    const bool blocks = range.turn % 2 == 0;
    enqueue_and_wait(c, blocks, [&](const EnqueueOptions& options) {
      copy(c, mem.from(range.to_offset), block.part(range.from_offset, range.size), options);
    });
    store(c, block);
    verify(c, mem, Path::map);
    enqueue_and_wait(c, blocks, [&](const EnqueueOptions& options) {
      copy(c, block.from(range.from_offset), mem.part(range.to_offset, range.size), options);
    });
    verify(c, block);
  });
}

// More commands than a driver's ring of staging buffers is likely to hold, and enough to meet a rare fault.
void burst(const Case& c) {
  constexpr u64 count = 3000;
  constexpr u64 transfer_size = 40;
  const Mem stages[] = {host(c, count * transfer_size), buffer(c, count * transfer_size),
                        buffer(c, count * transfer_size), host(c, count * transfer_size)};
  for (size_t stage = 1; stage < count_of(stages); ++stage) {
    for (u64 i = 0; i < count; ++i)
      copy(c, stages[stage].from(i * transfer_size), stages[stage - 1].part(i * transfer_size, transfer_size),
           non_blocking());
  }
  finish(c);
  for (const Mem& mem : stages) verify(c, mem, Path::map);
}

// Some drivers skip or compress data that looks empty or repeats.
void uniform_data(Test& test) {
  constexpr struct {
    const char* name;
    Source data;
  } kinds[] = {{"zeros", {{Pattern::random, 0, 0, solid(0)}}},
               {"ones", {{Pattern::random, 0, 0, solid(~0U)}}},
               {"sparse", {{Pattern::walking, 0, 0, {1U << 31, 0}}}},
               {"same_pages", {{Pattern::random, 1, 2, {}}, 0, 4096}}};
  for (const auto& kind : kinds) {
    for (const bool odd_word : {false, true}) {
      run_case(test, {"%s%s", kind.name, odd_word ? ".odd_word" : ""}, [&](const Case& c) {
        const Mem from = blank_host(c, 132 * KiB);
        const Mem stages[] = {buffer(c, from.size), buffer(c, from.size), host(c, from.size)};
        store(c, from, Path::direct, kind.data);
        if (odd_word) store(c, from.part(c.random.below(from.size - 4), 4));
        copy(c, stages[0], from);
        copy(c, stages[1], stages[0]);
        copy(c, stages[2], stages[1]);
        for (const Mem& mem : stages) verify(c, mem, Path::map);
      });
    }
  }
}

void many_buffers(const Case& c) {
  List<Mem, 260> live;
  while (!live.full())
    live.add(blank_buffer(c, c.random.size_up_to(3 * KiB), live.size() % 5 == 0 ? alloc_host : 0));
  for (size_t round = 0; round < 2; ++round) {
    for (size_t i = 0; i < live.size(); ++i) store(c, live[i], host_path_in_turn(i + round));
    for (const Mem& mem : live) verify(c, mem);
    // New buffers reuse the memory of released ones, and must not reach into their live neighbours.
    for (size_t i = round; i < live.size(); i += 7) {
      release(c, live[i]);
      live[i] = buffer(c, c.random.size_up_to(3 * KiB));
    }
    for (const Mem& mem : live) verify(c, mem);
  }
}

// Tries the range of a buffer of 1000 bytes as the source and as the destination.
void refuses_range(Test& test, const Direction* direction, const BadRange& range) {
  for (const bool bad_source : {false, true}) {
    if (bad_source ? direction->host_pointer_flags : direction->to_host) continue;
    run_case(test, {"%s.%s", range.name, bad_source ? "src" : "dst"}, [&](const Case& c) {
      const Mem small = buffer(c, 1000);
      const Mem other = host_or_buffer(c, direction != &copying, 2000);
      const Mem bad = small.part(range.offset, range.size);
      copy(c, bad_source ? other : bad, bad_source ? bad : other.part(0, range.size),
           refused(CL_INVALID_VALUE));
      verify(c, small);
      verify(c, other);
    });
  }
}

void errors(Test& test, const Direction* direction) {
  static constexpr BadRange ranges[] = {
      {"too_long", 0, 1001}, {"ends_late", 1, 1000}, {"at_end", 1000, 1}, {"past_end", 1008, 1}};
  for (const BadRange& range : ranges) refuses_range(test, direction, range);
}

void wrap_errors(Test& test) {
  for (const Direction* direction : directions)
    refuses_range(test, direction, {direction->name, wrapping_offset, 16});
}

void overlap_errors(Test& test) {
  for (const u64 to : {100, 101, 199, 99, 1}) {
    run_case(test, {"from_100.to_%llu", to}, [&](const Case& c) {
      const Mem mem = buffer(c, 400);
      copy(c, mem.from(to), mem.part(100, 100), refused(CL_MEM_COPY_OVERLAP));
      verify(c, mem);
    });
  }
}

constexpr Row rows[] = {
    {"transfer_write_blocking", "writes of awkward sizes and offsets to each kind of buffer", need::nothing,
     with<each_range, &writing, true>},
    {"transfer_write_non_blocking",
     "writes of awkward sizes and offsets are done when their events are complete", need::nothing,
     with<each_range, &writing, false>},
    {"transfer_read_blocking", "reads of awkward sizes and offsets from each kind of buffer", need::nothing,
     with<each_range, &reading, true>},
    {"transfer_read_non_blocking",
     "reads of awkward sizes and offsets are done when their events are complete", need::nothing,
     with<each_range, &reading, false>},
    {"transfer_copy", "copies of awkward sizes and offsets between all kinds of buffer", need::nothing,
     with<each_range, &copying, true>},
    {"transfer_copy_within", "copies up and down within one buffer", need::nothing, within_one_buffer},
    {"transfer_routes_plain", "what is written to a buffer by any path can be read by any other",
     need::nothing, with<paths_agree, 0>},
    {"transfer_routes_use_host_ptr",
     "what is written to a USE_HOST_PTR buffer by any path can be read by any other", need::nothing,
     with<paths_agree, use_host>},
    {"transfer_routes_alloc_host_ptr",
     "what is written to an ALLOC_HOST_PTR buffer by any path can be read by any other", mark::variation,
     with<paths_agree, alloc_host>},
    {"transfer_routes_copy_host_ptr",
     "what is written to a COPY_HOST_PTR buffer by any path can be read by any other", mark::variation,
     with<paths_agree, copy_host>},
    {"transfer_own_host_ptr", "reads into and writes from a buffer's own host pointer", need::nothing,
     through_own_pointer},
    {"transfer_pinned", "reads into and writes from a mapping of another buffer", need::nothing,
     through_pinned_memory},
    {"transfer_burst", "thousands of small transfers in flight at once", need::nothing, burst},
    {"transfer_uniform_data", "zeros, ones, sparse and repeating data arrive like any other", need::nothing,
     uniform_data},
    {"transfer_many_buffers", "hundreds of live buffers do not overwrite each other", need::nothing,
     many_buffers},
    {"transfer_large_write_blocking", "single writes up to the arena's size and beyond", mark::bulk,
     with<large_sizes, &writing, true>},
    {"transfer_large_write_non_blocking", "single large writes are done when their events are complete",
     mark::bulk | mark::variation, with<large_sizes, &writing, false>},
    {"transfer_large_read_blocking", "single reads up to the arena's size and beyond", mark::bulk,
     with<large_sizes, &reading, true>},
    {"transfer_large_read_non_blocking", "single large reads are done when their events are complete",
     mark::bulk | mark::variation, with<large_sizes, &reading, false>},
    {"transfer_large_copy", "single copies of up to 256 MiB", mark::bulk, with<large_sizes, &copying, true>},
    {"transfer_far_offsets", "transfers around each power of two, up to 4 GiB with --full", mark::bulk,
     far_offsets},
    {"transfer_2gib_write", "single writes just below and above 2 GiB", mark::costly,
     with<sizes_around, &writing, 2 * GiB>},
    {"transfer_2gib_read", "single reads just below and above 2 GiB", mark::costly,
     with<sizes_around, &reading, 2 * GiB>},
    {"transfer_2gib_copy", "single copies just below and above 2 GiB", mark::costly,
     with<sizes_around, &copying, 2 * GiB>},
    {"transfer_4gib_write", "single writes just below and above 4 GiB", mark::costly,
     with<sizes_around, &writing, 4 * GiB>},
    {"transfer_4gib_read", "single reads just below and above 4 GiB", mark::costly,
     with<sizes_around, &reading, 4 * GiB>},
    {"transfer_4gib_copy", "single copies just below and above 4 GiB", mark::costly,
     with<sizes_around, &copying, 4 * GiB>},
    {"transfer_write_errors", "a write out of range is refused and changes nothing", need::nothing,
     with<errors, &writing>, Rule::range_is_checked},
    {"transfer_read_errors", "a read out of range is refused and changes nothing", need::nothing,
     with<errors, &reading>, Rule::range_is_checked},
    {"transfer_copy_errors", "a copy out of range is refused and changes nothing", need::nothing,
     with<errors, &copying>, Rule::range_is_checked},
    {"transfer_wrap_errors", "a transfer whose end wraps around size_t is refused", need::nothing,
     wrap_errors, Rule::range_is_checked},
    {"transfer_overlap_errors", "an overlapping copy is refused and changes nothing", need::nothing,
     overlap_errors, Rule::overlap_is_refused},
};

}  // namespace

extern constexpr Suite transfer_tests{rows, Rule::transfer_moves_bytes};

}  // namespace clmemtest
