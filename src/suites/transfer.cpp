// Reads, writes and copies.
#include "suites/cases.hpp"

namespace clmemtest {
namespace {

// The source is overwritten the moment that it may be, which shows a driver that is not yet done with it.
void move_and_check(Test& t, const Mem& to, const Mem& from, bool blocks, Route route) {
  complete(t, blocks, [&](const How& how) { copy(t, to, from, how); });
  if (to.on_host()) verify(t, to.whole());
  if (!from.on_host()) verify(t, from.whole(), route);
  store(t, from);
  verify(t, to.whole(), route);
}

void sweep(Test& t, Direction direction, bool blocks) {
  for_each_placed_cut(t, [&](const Cut& cut, cl_mem_flags placement) {
    const Mem to = direction == reading ? host(t, cut.to_size()) : buffer(t, cut.to_size(), placement);
    const Mem from =
        direction == writing
            ? host(t, cut.from_size())
            : buffer(t, cut.from_size(), direction == copying ? placement_of(cut.number) : placement);
    move_and_check(t, to.from(cut.to), from.part(cut.from, cut.size), blocks, host_route(cut.number));
  });
}

void within_one_buffer(Test& t) {
  for_each_cut(t, [&](const Cut& cut) {
    // Without offsets the two ranges touch, which is no overlap.
    const Mem mem = buffer(t, cut.from + cut.size + cut.to_size(), placement_of(cut.number));
    const Mem low = mem.part(cut.from, cut.size);
    const Mem high = mem.part(cut.from + cut.size + cut.to, cut.size);
    copy(t, high, low);
    verify(t, mem, host_route(cut.number));
    store(t, high);
    copy(t, low, high);
    verify(t, mem, host_route(cut.number));
  });
}

void one_call(Test& t, Direction direction, u64 size, u64 offset, bool blocks) {
  const Mem to = direction == reading ? large_host(t, size + offset) : buffer(t, size + offset);
  const Mem from = direction == writing ? large_host(t, size) : buffer(t, size);
  complete(t, blocks, [&](const How& how) { copy(t, to.from(offset), from, how); });
  // The end first: that is what a driver which returns early has not got to.
  if (direction == writing) store(t, from.from(size - min(size, 64 * KiB)));
  if (direction == reading) verify(t, to.from(to.size - min(size, 64 * KiB)));
  verify(t, to);
}

void large(Test& t, Direction direction, bool blocks) {
  for_each_large_size(t, min(t.share(2), 256 * MiB) - 16,
                      [&](u64 size) { one_call(t, direction, size, size < 32 * MiB ? 5 : 16, blocks); });
  if (direction == copying) return;
  t.step("as large as the arena");
  large_case(t, [&] { one_call(t, direction, min(t.share(1), largest_host(t)), 0, blocks); });
}

void huge(Test& t, Direction direction, u64 boundary) {
  around(t, boundary, 2, [&](u64 size) {
    one_call(t, direction, size, 16, size < boundary);
    // Some drivers get such a call right and break the next one.
    one_call(t, direction, 1000, 3, true);
  });
}

void far_offsets(Test& t) {
  for_each_far_range(t, [&](const Mem& range) {
    verify(t, range.from(1), Route::transfer);
    verify(t, range.from(2), Route::copy);
    store(t, range.part(3, range.size - 100), Route::transfer);
    store(t, range.part(range.size / 2 - 50, 101), Route::copy);
    copy(t, range.from(range.size - 60), range.part(5, 55));
  });
}

// A route that keeps a copy of its own must notice a change by any other.
void routes_agree(Test& t, cl_mem_flags placement) {
  constexpr Route routes[] = {Route::transfer, Route::map, Route::copy, Route::rect, Route::kernel};
  const Mem mem = buffer(t, 4352, placement);
  for (const Route out : routes) {
    for (const Route in : routes) {
      t.step("in by %s, out by %s", route_name(in), route_name(out));
      for (const Mem& part : {mem, mem.part(16 * t.random.below(100), 512)}) {
        verify(t, mem, out);
        store(t, part, in);
      }
      verify(t, mem, out);
    }
    if (t.device.version >= 120) fill(t, mem.part(256, 512), t.fresh(), 8);
    verify(t, mem, out);
  }
}

// The specification allows this way of keeping a USE_HOST_PTR buffer and its memory in step.
void through_own_pointer(Test& t) {
  for_each_cut(t, [&](const Cut& cut) {
    const Mem block = host(t, cut.to_size());
    const Mem mem = create_buffer(t, block.size, use_host, block);
    const Mem own = block.part(cut.to, cut.size);
    store(t, mem, Route::copy);
    copy(t, own, mem.part(cut.to, cut.size));
    verify(t, own);
    store(t, own);
    copy(t, mem.from(cut.to), own);
    verify(t, mem, Route::copy);
  });
}

void pinned(Test& t) {
  const Mem block = pinned_host(t, 132 * KiB);
  for_each_cut(t, [&](const Cut& cut) {
    const Mem mem = buffer(t, cut.to_size());
    store(t, block);
    complete(t, cut.number % 2 == 0,
             [&](const How& how) { copy(t, mem.from(cut.to), block.part(cut.from, cut.size), how); });
    store(t, block);
    verify(t, mem, Route::map);
    complete(t, cut.number % 2 == 0,
             [&](const How& how) { copy(t, block.from(cut.from), mem.part(cut.to, cut.size), how); });
    verify(t, block);
  });
}

// More commands than a ring of staging memory holds, and enough to meet a fault that is rare.
void burst(Test& t) {
  constexpr u64 count = 3000;
  constexpr u64 cell = 40;
  const Mem stages[] = {host(t, count * cell), buffer(t, count * cell), buffer(t, count * cell),
                        host(t, count * cell)};
  for (size_t stage = 1; stage < count_of(stages); ++stage) {
    for (u64 i = 0; i < count; ++i)
      copy(t, stages[stage].from(i * cell), stages[stage - 1].part(i * cell, cell), non_blocking());
  }
  finish(t);
  for (const Mem& mem : stages) verify(t, mem, Route::map);
}

// Drivers skip or compress what looks empty or repeats.
void uniform_data(Test& t) {
  const Mem from = host(t, 132 * KiB);
  const Mem back = host(t, from.size);
  const Mem first = buffer(t, from.size);
  const Mem second = buffer(t, from.size);
  const Pattern sparse{Pattern::walking, 0, 0, {1U << 31, 0}};
  for (const Source& data :
       {Source{t.fresh(solid(0))}, {t.fresh(solid(~0U))}, {sparse}, {t.fresh(), 0, 4096}}) {
    for (const u64 odd_bytes : {0, 1}) {
      for (const Mem& mem : {back, first, second}) store(t, mem);
      store(t, from, Route::direct, data);
      if (odd_bytes != 0) store(t, from.part(t.random.below(from.size - 4), 4));
      copy(t, first, from);
      copy(t, second, first);
      copy(t, back, second);
      for (const Mem& mem : {back, first, second}) verify(t, mem, Route::map);
    }
  }
}

void many_buffers(Test& t) {
  List<Mem, 260> live;
  while (!live.full())
    live.add(blank_buffer(t, t.random.size_up_to(3 * KiB), live.size() % 5 == 0 ? alloc_host : 0));
  for (int round = 0; round < 2; ++round) {
    for (const Mem& mem : live) store(t, mem, host_route(mem.object->id + round));
    for (const Mem& mem : live) verify(t, mem);
    // New buffers take the place of released ones, and must not take their neighbours'.
    for (size_t i = round; i < live.size(); i += 7) {
      release(t, live[i]);
      live[i] = buffer(t, t.random.size_up_to(3 * KiB));
    }
    for (const Mem& mem : live) verify(t, mem);
  }
}

void refuses_range(Test& t, Direction direction, u64 offset, u64 size) {
  for (const bool bad_source : {false, true}) {
    if (direction != copying && bad_source != (direction == reading)) continue;
    t.separately([&] {
      const Mem small = buffer(t, 1000);
      const Mem other = direction == copying ? buffer(t, 2000) : host(t, 2000);
      const Mem bad = small.part(offset, size);
      copy(t, bad_source ? other : bad, bad_source ? bad : other.part(0, size), refused(CL_INVALID_VALUE));
      verify(t, small);
      verify(t, other);
    });
  }
}

void errors(Test& t, Direction direction) {
  constexpr u64 ranges[][2] = {{0, 1001}, {1, 1000}, {1000, 1}, {1008, 1}};
  for (const auto& range : ranges) refuses_range(t, direction, range[0], range[1]);
}

void wrap_errors(Test& t) {
  for (const Direction direction : {writing, reading, copying})
    refuses_range(t, direction, wrapping_offset, 16);
}

void overlap_errors(Test& t) {
  for (const u64 to : {100, 101, 199, 99, 1}) {
    t.separately([&] {
      const Mem mem = buffer(t, 400);
      copy(t, mem.from(to), mem.part(100, 100), refused(CL_MEM_COPY_OVERLAP));
      verify(t, mem);
    });
  }
}

constexpr Row rows[] = {
    {"transfer_write_blocking", "writes of awkward sizes and offsets to each kind of buffer", need::nothing,
     with<sweep, writing, true>},
    {"transfer_write_non_blocking", "the same, done when their events say so", need::nothing,
     with<sweep, writing, false>},
    {"transfer_read_blocking", "reads of awkward sizes and offsets from each kind of buffer", need::nothing,
     with<sweep, reading, true>},
    {"transfer_read_non_blocking", "the same, done when their events say so", need::nothing,
     with<sweep, reading, false>},
    {"transfer_copy", "copies of awkward sizes and offsets between all kinds of buffer", need::nothing,
     with<sweep, copying, true>},
    {"transfer_copy_within", "copies up and down within one buffer", need::nothing, within_one_buffer},
    {"transfer_routes_plain", "each way out of a buffer sees each way in", need::nothing,
     with<routes_agree, 0>},
    {"transfer_routes_use_host_ptr", "the same for USE_HOST_PTR", need::nothing,
     with<routes_agree, use_host>},
    {"transfer_routes_alloc_host_ptr", "the same for ALLOC_HOST_PTR", need::nothing,
     with<routes_agree, alloc_host>},
    {"transfer_routes_copy_host_ptr", "the same for COPY_HOST_PTR", need::nothing,
     with<routes_agree, copy_host>},
    {"transfer_own_host_ptr", "reads into and writes from a buffer's own host pointer", need::nothing,
     through_own_pointer},
    {"transfer_pinned", "reads into and writes from a mapping of another buffer", need::nothing, pinned},
    {"transfer_burst", "thousands of small transfers in flight at once", need::nothing, burst},
    {"transfer_uniform_data", "zeros, ones, sparse and repeating data arrive like any other", need::nothing,
     uniform_data},
    {"transfer_many_buffers", "hundreds of live buffers stay apart", need::nothing, many_buffers},
    {"transfer_large_write_blocking", "single writes up to the arena's size and beyond", need::nothing,
     with<large, writing, true>},
    {"transfer_large_write_non_blocking", "the same, done when their events say so", need::nothing,
     with<large, writing, false>},
    {"transfer_large_read_blocking", "single reads up to the arena's size and beyond", need::nothing,
     with<large, reading, true>},
    {"transfer_large_read_non_blocking", "the same, done when their events say so", need::nothing,
     with<large, reading, false>},
    {"transfer_large_copy", "single copies of up to 256 MiB", need::nothing, with<large, copying, true>},
    {"transfer_far_offsets", "transfers around each power of two, up to 4 GiB with --full", need::nothing,
     far_offsets},
    {"transfer_2gib_write", "single writes just below and above 2 GiB", need::nothing,
     with<huge, writing, 2 * GiB>},
    {"transfer_2gib_read", "single reads just below and above 2 GiB", need::nothing,
     with<huge, reading, 2 * GiB>},
    {"transfer_2gib_copy", "single copies just below and above 2 GiB", need::nothing,
     with<huge, copying, 2 * GiB>},
    {"transfer_4gib_write", "single writes just below and above 4 GiB", need::nothing,
     with<huge, writing, 4 * GiB>},
    {"transfer_4gib_read", "single reads just below and above 4 GiB", need::nothing,
     with<huge, reading, 4 * GiB>},
    {"transfer_4gib_copy", "single copies just below and above 4 GiB", need::nothing,
     with<huge, copying, 4 * GiB>},
    {"transfer_write_errors", "a write out of range is refused and changes nothing", need::nothing,
     with<errors, writing>},
    {"transfer_read_errors", "a read out of range is refused and changes nothing", need::nothing,
     with<errors, reading>},
    {"transfer_copy_errors", "a copy out of range is refused and changes nothing", need::nothing,
     with<errors, copying>},
    {"transfer_wrap_errors", wrap_purpose, need::nothing, wrap_errors},
    {"transfer_overlap_errors", "an overlapping copy is refused and changes nothing", need::nothing,
     overlap_errors},
};

}  // namespace

constexpr Family transfer_tests = rows;

}  // namespace clmemtest
