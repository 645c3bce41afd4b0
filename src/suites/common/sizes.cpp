#include "suites/common/sizes.hpp"

namespace clmemtest {
namespace {

// Around the sizes at which drivers switch to another method: words, vectors, cache lines, pages and 16 bits.
constexpr u32 sizes[] = {1,   2,   3,    4,    5,    7,    8,     15,    16,    17,
                         31,  32,  33,   63,   64,   65,   127,   128,   129,   255,
                         256, 257, 1000, 4095, 4096, 4097, 12289, 65535, 65536, 65537};
constexpr u32 offsets[] = {1,   2,   3,   4,    7,    8,    16,    31,    64,   127,
                           128, 255, 256, 4095, 4096, 4097, 65535, 65536, 65537};

// The smallest and the largest of the sizes and offsets above. The values between them are variations.
bool is_extreme(u32 value) { return value == 1 || value == 65537; }

CopyRange range_at_offsets(Random& random, u64 to, u64 from) {
  return {random.one_in(2) ? 61U : 4096U, to, from, 64 * random.below(2), 0};
}

// Visits all of the buffer or, where there is no time for that, only what lies around its start, its end and
// each power of two. An offset that loses its high bits lands in one of those.
void for_each_window(const Case& c, const Mem& mem, u64 half_range, Callback<void(const Mem&)> visit) {
  if (c.budget.bulk(mem.size) == mem.size) return visit(mem);
  u64 done = 0;
  const auto visit_part = [&](u64 begin, u64 end) {
    begin = max(begin, done);
    done = min(end, mem.size);
    if (begin < done) visit(mem.part(begin, done - begin));
  };
  for (u64 boundary = 2 * half_range; boundary + 4 * half_range < mem.size; boundary *= 2)
    visit_part(boundary - 2 * half_range, boundary + 4 * half_range);
  visit_part(mem.size - min(mem.size, 8 * half_range), mem.size);
}

}  // namespace

void for_each_range(Test& test, Callback<void(const Case&, const CopyRange&)> body, const CaseName& prefix) {
  // Another seed or round starts the turns elsewhere, and so pairs each range with other choices.
  size_t turn = (test.settings.seed + test.round) % 60;
  const auto run = [&](const CaseName& name, Callback<CopyRange(Random&)> make) {
    ++turn;
    run_case(test,
             variation_if(prefix.is_variation || name.is_variation, {"%s%s", prefix.c_str(), name.c_str()}),
             [&](const Case& c) {
               CopyRange range = make(c.random);
               range.turn = turn;
               body(c, range);
             });
  };
  for (const u32 size : sizes) {
    run(variation_if(!is_extreme(size), {"size_%u", size}), [&](Random&) {
      return CopyRange{size, 0, 0, 0, 0};
    });
    run(variation_if(!is_extreme(size), {"size_%u.tail", size}), [&](Random&) {
      return CopyRange{size, 0, 0, 133, 0};
    });
  }
  for (const u32 offset : offsets) {
    run(variation_if(!is_extreme(offset), {"to_%u", offset}),
        [&](Random& random) { return range_at_offsets(random, offset, 0); });
    run(variation_if(!is_extreme(offset), {"from_%u", offset}),
        [&](Random& random) { return range_at_offsets(random, 0, offset); });
  }
  for (int i = 0; i < 24; ++i) {
    run(variation_if(i >= 2, {"random_%d", i}), [](Random& random) {
      return CopyRange{random.size_up_to(64 * KiB), random.pick(offsets), random.size_up_to(4 * KiB), 133, 0};
    });
  }
}

void for_each_range_and_placement(Test& test,
                                  Callback<void(const Case&, const CopyRange&, cl_mem_flags)> body) {
  for (const NamedFlags& placement : lasting_placements) {
    const auto placed = [&](const Case& c, const CopyRange& range) {
      body(c, range, placement.flags | (placement.flags != use_host && c.random.one_in(3) ? copy_host : 0));
    };
    for_each_range(test, placed, variation_if(placement.is_variation, {"%s.", placement.name}));
  }
}

void for_each_large_size(Test& test, u64 largest, Callback<void(const Case&, u64)> body) {
  for (u64 power = 256 * KiB; 2 * power < largest; power *= 4) {
    run_case(test, variation_if(true, {"above_%s", size_case_name(power).c_str()}), [&](const Case& c) {
      if_memory_allows(c, [&] { body(c, power + 1 + c.random.below(power / 8)); });
    });
  }
  run_case(test, "largest", [&](const Case& c) {
    with_largest_size_that_fits(c, c.budget.bulk(largest), 1, [&](u64 size) { body(c, size); });
  });
}

void for_each_size_around(Test& test, u64 boundary, u64 objects, Callback<void(const Case&, u64)> body) {
  for (const bool above : {true, false}) {
    run_case(test, {"%s", above ? "above" : "below"}, [&](const Case& c) {
      if (can_hold(c, objects, boundary + 64 * KiB))
        if_memory_allows(c, [&] { body(c, above ? boundary + 4 * KiB + 16 : boundary - 16); });
    });
  }
}

void for_each_far_range(const Case& c, Callback<void(const Mem&)> body) {
  const u64 half_range = max(4 * KiB, c.device.alignment);
  with_largest_size_that_fits(
      c, min(c.budget.share(1), c.budget.fit(4 * GiB + MiB)), half_range, [&](u64 size) {
        const Mem mem = blank_buffer(c, size);
        for_each_window(c, mem, half_range, [&](const Mem& window) { store(c, window); });
        const auto visit = [&](u64 offset) {
          const Scope scope(c);
          body(mem.part(offset, 2 * half_range));
        };
        for (u64 boundary = 4 * half_range; boundary + 3 * half_range <= size; boundary *= 2) {
          visit(boundary - half_range);
          visit(boundary + half_range);
        }
        visit(size - 2 * half_range);
        for_each_window(c, mem, half_range, [&](const Mem& window) { verify(c, window); });
      });
}

bool try_smaller_sizes(const Case& c, u64 largest, u64 smallest, const char* unit, Callback<void(u64)> body) {
  Line first_refusal;
  for (u64 size = largest;; size = max(size / 2, smallest)) {
    if (runs_within_resources(c, [&] { body(size); })) {
      if (size != largest && c.ok())
        c.test.note("tested with %llu %s, as the driver lacks the resources for %llu: %s", size, unit,
                    largest, first_refusal.c_str());
      return true;
    }
    if (size == largest) first_refusal = c.verdict.reason;
    if (size <= smallest) return false;
  }
}

void with_most_resources(const Case& c, u64 largest, u64 smallest, const char* unit,
                         Callback<void(u64)> body) {
  if (try_smaller_sizes(c, largest, smallest, unit, body)) return;
  c.fail(Rule::memory_can_be_used, "the driver lacks the resources even for %llu %s: %s",
         min(smallest, largest), unit, c.verdict.reason.c_str());
  c.blame(c.verdict.suspect);
}

Mem large_host(const Case& c, u64 size) {
  if (size <= c.budget.largest_host()) return host(c, size);
  return filled(c, map(c, blank_buffer(c, size), CL_MAP_READ | CL_MAP_WRITE));
}

Word size_case_name(u64 bytes) {
  if (bytes >= GiB) return Word("%llugib", bytes / GiB);
  return bytes >= MiB ? Word("%llumib", bytes / MiB) : Word("%llukib", bytes / KiB);
}

}  // namespace clmemtest
