#include "suites/cases.hpp"

namespace clmemtest {
namespace {

// Around the sizes at which drivers change their ways: words, vectors, cache lines, pages and 16 bits.
constexpr u32 sizes[] = {1,   2,   3,    4,    5,    7,    8,     15,    16,    17,
                         31,  32,  33,   63,   64,   65,   127,   128,   129,   255,
                         256, 257, 1000, 4095, 4096, 4097, 12289, 65535, 65536, 65537};
constexpr u32 offsets[] = {1,   2,   3,   4,    7,    8,    16,    31,    64,   127,
                           128, 255, 256, 4095, 4096, 4097, 65535, 65536, 65537};

}  // namespace

void for_each_cut(Test& t, Callback<void(const Cut&)> body) {
  size_t number = t.random.below(60);
  const auto run = [&](u64 size, u64 to, u64 from, u64 tail) {
    if (!t.ok()) return;
    const Scope scope(t);
    t.step("%llu bytes from offset %llu to offset %llu, %llu before the end", size, from, to, tail);
    body({size, to, from, tail, number++});
  };
  for (const u64 size : sizes) {
    run(size, 0, 0, 0);
    run(size, 0, 0, 133);
  }
  for (const u64 offset : offsets) {
    run(t.random.one_in(2) ? 61 : 4096, offset, 0, 64 * t.random.below(2));
    run(t.random.one_in(2) ? 61 : 4096, 0, offset, 64 * t.random.below(2));
  }
  for (int i = 0; i < 24; ++i) {
    const u64 size = t.random.size_up_to(64 * KiB);
    const u64 to = t.random.pick(offsets);
    run(size, to, t.random.size_up_to(4 * KiB), 133);
  }
}

void for_each_placed_cut(Test& t, Callback<void(const Cut&, cl_mem_flags)> body) {
  for (const cl_mem_flags placement : {cl_mem_flags{0}, use_host, alloc_host}) {
    for_each_cut(t, [&](const Cut& cut) {
      body(cut, placement | (placement != use_host && t.random.one_in(3) ? copy_host : 0));
    });
  }
}

void for_each_large_size(Test& t, u64 largest, Callback<void(u64)> body) {
  for (u64 power = 256 * KiB; 2 * power < largest && t.ok(); power *= 4) {
    const u64 size = power + 1 + t.random.below(power / 8);
    t.step("%llu bytes", size);
    if (!t.attempt([&] { body(size); })) break;
  }
  with_most_memory(t, largest, 1, body);
}

void for_each_far_range(Test& t, Callback<void(const Mem&)> body) {
  const u64 reach = max(4 * KiB, t.device.alignment);
  with_most_memory(t, min(t.share(1), t.fit(4 * GiB + MiB)), reach, [&](u64 size) {
    const Mem mem = buffer(t, size);
    const auto visit = [&](u64 offset) {
      const Scope scope(t);
      t.step("offset %llu", offset);
      body(mem.part(offset, 2 * reach));
    };
    for (u64 boundary = 4 * reach; boundary + 3 * reach <= size; boundary *= 2) {
      visit(boundary - reach);
      visit(boundary + reach);
    }
    visit(size - 2 * reach);
    t.step("the whole buffer");
    verify(t, mem);
  });
}

void around(Test& t, u64 boundary, u64 objects, Callback<void(u64)> body) {
  if (!can_hold(t, objects, boundary + 64 * KiB)) return;
  for (const u64 size : {boundary + 4 * KiB + 16, boundary - 16}) {
    t.step("%llu bytes", size);
    if_memory_allows(t, [&] { body(size); });
  }
}

Mem large_host(Test& t, u64 size) {
  if (size <= largest_host(t)) return host(t, size);
  const Mem mapping = map(t, blank_buffer(t, size), CL_MAP_READ | CL_MAP_WRITE);
  store(t, mapping);
  return mapping;
}

cl_map_flags map_flags_of(const Test& t, size_t turn) {
  constexpr u8 all[] = {CL_MAP_READ, CL_MAP_WRITE, CL_MAP_READ | CL_MAP_WRITE,
                        CL_MAP_WRITE_INVALIDATE_REGION};
  return all[turn % (t.device.version >= 120 ? 4 : 3)];
}

void complete(Test& t, bool blocks, Callback<void(const How&)> command) {
  cl_event done = nullptr;
  command(blocks ? plainly : non_blocking().signal(done));
  wait_for(t, done);
}

}  // namespace clmemtest
