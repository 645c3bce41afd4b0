#include "harness/objects/host.hpp"

#include "harness/objects/contents.hpp"

namespace clmemtest {
namespace {

constexpr u64 page = 4 * KiB;
constexpr size_t guard_size = 256;
constexpr Source guard{{Pattern::random, 0x6a09e667, 0xbb67ae85, {}}};

}  // namespace

constexpr Kind host_kind{"host"};
constexpr Kind mapping_kind{"mapping"};

Mem blank_host(const Case& c, u64 size, u64 skew) {
  const Mem mem = add_object(c, host_kind, size, 0);
  if (!c.ok()) return mem;
  Arena& arena = c.test.session.arena;
  u8* block = arena.take(page + skew + size + guard_size, page);
  if (block == nullptr) {
    c.fail(Rule::test_can_run, "the arena of %s has no room for another %s; raise --arena",
           size_text(arena.size()).c_str(), size_text(size).c_str());
    return mem;
  }
  mem.object->data = block + page + skew;
  mem.object->in_arena = mem.object->host_accessible = true;
  name_memory(mem.pointer(), max(1, size), mem.object->name);
  trace("host host%u %llu %llu", mem.object->name.number, size, skew);
  for (u8* side : {mem.pointer() - guard_size, mem.pointer() + size}) guard.generate({side, guard_size});
  return mem;
}

Mem host(const Case& c, u64 size, u64 skew) { return host(c, size, skew, {}); }

Mem host(const Case& c, u64 size, u64 skew, Mask mask) {
  const Mem mem = blank_host(c, size, skew);
  const Source source{c.new_pattern(mask)};
  if (c.ok()) write_bytes(mem.pointer(), size, source);
  track(c, mem, source);
  return mem;
}

void check_guards(const Case& c, const Mem& mem) {
  if (!mem.object->in_arena) return;
  const Mismatch before = compare(guard, 0, {mem.object->data - guard_size, guard_size});
  const Mismatch after = compare(guard, 0, {mem.object->data + mem.object->size, guard_size});
  if (before.wrong + after.wrong == 0) return;
  if (c.ok()) trace("guards %s", mem.whole().name().c_str());
  c.fail(Rule::writes_stay_inside,
         "the driver wrote outside %s: %llu guard bytes before it and %llu after it changed",
         mem.description().c_str(), before.wrong, after.wrong);
  c.needs_restart(Restart::before_next_case);
}

void trace_bytes(const char* verb, const u8* data, u64 size, const Source& source) {
  if (!tracing()) return;
  static constexpr const char* kinds[] = {"random", "address", "walking"};
  const Pattern& pattern = source.pattern;
  trace("%s %s %llu %s 0x%x 0x%x 0x%x 0x%x 0x%x %llu %u", verb, place_of(data).c_str(), size,
        kinds[pattern.kind], pattern.start, pattern.salt, pattern.mask.keep, pattern.mask.flip,
        pattern.mask.compared, source.offset, source.period);
}

void write_bytes(u8* data, u64 size, const Source& source) {
  trace_bytes("store", data, size, source);
  source.generate({data, narrow(size)});
}

Mismatch compare_bytes(const u8* data, u64 size, const Source& source, u64 position) {
  trace_bytes("compare", data, size, source);
  const Mismatch result = compare(source, position, {data, narrow(size)});
  if (result.wrong != 0) trace("differs %llu %llu", result.first - position, result.wrong);
  return result;
}

}  // namespace clmemtest
