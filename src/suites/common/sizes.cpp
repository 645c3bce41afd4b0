#include "suites/common/sizes.hpp"

namespace clmemtest {
namespace {

// Around the sizes at which drivers change their ways: words, vectors, cache lines, pages and 16 bits.
constexpr u32 sizes[] = {1,   2,   3,    4,    5,    7,    8,     15,    16,    17,
                         31,  32,  33,   63,   64,   65,   127,   128,   129,   255,
                         256, 257, 1000, 4095, 4096, 4097, 12289, 65535, 65536, 65537};
constexpr u32 offsets[] = {1,   2,   3,   4,    7,    8,    16,    31,    64,   127,
                           128, 255, 256, 4095, 4096, 4097, 65535, 65536, 65537};

Cut at_offsets(Random& random, u64 to, u64 from) {
  return {random.one_in(2) ? 61U : 4096U, to, from, 64 * random.below(2), 0};
}

}  // namespace

void for_each_cut(Test& test, Callback<void(const Case&, const Cut&)> body, const char* prefix) {
  size_t turn = (test.settings.seed + test.round) % 60;
  const auto run = [&](const CaseName& name, Callback<Cut(Random&)> make) {
    ++turn;
    run_case(test, name, [&](const Case& c) {
      Cut cut = make(c.random);
      cut.turn = turn;
      body(c, cut);
    });
  };
  for (const u32 size : sizes) {
    run({"%ssize_%u", prefix, size}, [&](Random&) { return Cut{size, 0, 0, 0, 0}; });
    run({"%ssize_%u.tail", prefix, size}, [&](Random&) { return Cut{size, 0, 0, 133, 0}; });
  }
  for (const u32 offset : offsets) {
    run({"%sto_%u", prefix, offset}, [&](Random& random) { return at_offsets(random, offset, 0); });
    run({"%sfrom_%u", prefix, offset}, [&](Random& random) { return at_offsets(random, 0, offset); });
  }
  for (int i = 0; i < 24; ++i) {
    run({"%srandom_%d", prefix, i}, [](Random& random) {
      return Cut{random.size_up_to(64 * KiB), random.pick(offsets), random.size_up_to(4 * KiB), 133, 0};
    });
  }
}

void for_each_placed_cut(Test& test, Callback<void(const Case&, const Cut&, cl_mem_flags)> body) {
  for (const NamedFlags& placement : lasting_placements) {
    const auto placed = [&](const Case& c, const Cut& cut) {
      body(c, cut, placement.flags | (placement.flags != use_host && c.random.one_in(3) ? copy_host : 0));
    };
    for_each_cut(test, placed, Word("%s.", placement.name).c_str());
  }
}

void for_each_large_size(Test& test, u64 largest, Callback<void(const Case&, u64)> body) {
  for (u64 power = 256 * KiB; 2 * power < largest; power *= 4) {
    run_case(test, {"above_%s", size_name(power).c_str()}, [&](const Case& c) {
      if_memory_allows(c, [&] { body(c, power + 1 + c.random.below(power / 8)); });
    });
  }
  run_case(test, "largest",
           [&](const Case& c) { with_most_memory(c, largest, 1, [&](u64 size) { body(c, size); }); });
}

void around(Test& test, u64 boundary, u64 objects, Callback<void(const Case&, u64)> body) {
  for (const bool above : {true, false}) {
    run_case(test, {"%s", above ? "above" : "below"}, [&](const Case& c) {
      if (can_hold(c, objects, boundary + 64 * KiB))
        if_memory_allows(c, [&] { body(c, above ? boundary + 4 * KiB + 16 : boundary - 16); });
    });
  }
}

void for_each_far_range(const Case& c, Callback<void(const Mem&)> body) {
  const u64 reach = max(4 * KiB, c.device.alignment);
  with_most_memory(c, min(c.budget.share(1), c.budget.fit(4 * GiB + MiB)), reach, [&](u64 size) {
    const Mem mem = buffer(c, size);
    const auto visit = [&](u64 offset) {
      const Scope scope(c);
      body(mem.part(offset, 2 * reach));
    };
    for (u64 boundary = 4 * reach; boundary + 3 * reach <= size; boundary *= 2) {
      visit(boundary - reach);
      visit(boundary + reach);
    }
    visit(size - 2 * reach);
    verify(c, mem);
  });
}

Mem large_host(const Case& c, u64 size) {
  if (size <= c.budget.largest_host()) return host(c, size);
  return filled(c, map(c, blank_buffer(c, size), CL_MAP_READ | CL_MAP_WRITE));
}

Word size_name(u64 bytes) {
  if (bytes >= GiB) return Word("%llugib", bytes / GiB);
  return bytes >= MiB ? Word("%llumib", bytes / MiB) : Word("%llukib", bytes / KiB);
}

}  // namespace clmemtest
