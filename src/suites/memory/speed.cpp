// Measurements. Each timed command moves fresh data, which is then checked. Being slow is no failure.
#include <cstring>

#include "base/system.hpp"
#include "harness/check/sweep.hpp"
#include "suites/common/sizes.hpp"

namespace clmemtest {
namespace {

enum Subject { upload, download, mapping, device_copy, filling, kernel_write, kernel_read, migration };

constexpr u64 smallest_size = 4 * KiB;
// Up to this size the data may stay in a cache.
constexpr u64 largest_cached = 16 * MiB;

bool uses_host_memory(Subject subject) { return subject == upload || subject == download; }
bool on_device(Subject subject) {
  return !uses_host_memory(subject) && subject != mapping && subject != migration;
}

// The first transfer to or from host memory that several cores hold in their caches is slow. So the command
// runs once untimed, after which the device needs new data.
void warm_up(const Case& c, Subject subject, const Mem& mem, const Mem& other) {
  if (subject == upload) copy(c, mem, other);
  if (subject == download) copy(c, other, mem);
  if (subject == mapping) {
    const Scope scope(c);
    map(c, mem, CL_MAP_READ);
  }
}

// Runs the command `times` in a row, verifies the result, and returns the seconds for one, up to its end on
// the device.
double time_command(const Case& c, Subject subject, const Mem& mem, const Mem& other, Queue* last_queue,
                    u64 times) {
  // A large object is verified by a kernel, since the host would take too long. The kernel can check a fill
  // only if all its words are equal.
  const bool large = mem.size > largest_cached;
  const Source data{
      c.new_pattern(subject == filling && large ? solid(static_cast<u32>(c.random.next())) : Mask{})};
  if (subject == upload || subject == device_copy) store(c, other);
  if (subject == migration && c.device.keeps_host_copy) make_resident(c, mem);
  const bool needs_warm_up =
      large && (uses_host_memory(subject) || subject == mapping) && !c.device.shares_host_memory;
  if (needs_warm_up) warm_up(c, subject, mem, other);
  if (needs_warm_up || subject == download || subject == mapping || subject == kernel_read ||
      subject == migration)
    store(c, mem, Path::kernel, data);
  const Case timed = c.on(last_queue);
  const Scope scope(timed);
  const double start = now();
  Mem result = subject == download ? other : mem;
  if (subject == upload) copy(c, mem, other);
  if (subject == download) copy(c, other, mem);
  if (subject == mapping) result = map(c, mem, CL_MAP_READ);
  for (u64 i = 0; i < times && subject == device_copy; ++i) copy(c, mem, other);
  for (u64 i = 0; i < times && subject == filling; ++i) fill(c, mem, data.pattern, 16);
  if (subject == kernel_write) sweep_fill(c, mem, data, true, times);
  if (subject == kernel_read) conclude_comparison(c, mem, Path::kernel, sweep_check(c, mem, data, times));
  if (subject == migration) migrate(timed, mem, last_queue == c.queue ? CL_MIGRATE_MEM_OBJECT_HOST : 0);
  finish(timed);
  const double seconds = now() - start;
  if (subject == filling && large) track(c, mem, data);
  if (subject != kernel_read)
    verify(timed, result, large ? Path::kernel : subject == filling ? Path::map : Path::other);
  return seconds / static_cast<double>(times);
}

void measure_size(const Case& c, Subject subject, bool pinned, u64 size) {
  const size_t last_device = c.test.context.devices.size() - 1;
  Queue* last_queue = last_device == 0 ? c.queue : add_queue(c, last_device);
  const Mem mem = buffer(c, size);
  const Mem other = subject == device_copy       ? blank_buffer(c, size)
                    : !uses_host_memory(subject) ? Mem{}
                    : pinned                     ? pinned_host(c, size)
                                                 : host(c, size);
  double best = 1e9;
  u64 times = 1;
  for (u64 i = 0; i < (size > largest_cached ? 2 : clamp(MiB / size, 3, 12)) + (times > 1 ? 1 : 0); ++i) {
    const double seconds = time_command(c, subject, mem, other, last_queue, times);
    if (seconds < best) best = seconds;
    if (size <= largest_cached || !on_device(subject)) continue;
    // On a fast device one command is too short to time, so it is repeated for about 10 ms. Memory was found
    // to suffice, so the commands need no events to report a lack of it.
    times = clamp(static_cast<u64>(0.01 / best), 1, 100);
    trace_picked("repetitions", times);
    c.verdict.may_run_out_of_memory = false;
  }
  if (size == smallest_size) c.measure("latency", best * 1e6, "us");
  const u64 unit = size < MiB ? KiB : size < GiB ? MiB : GiB;
  const char* unit_name = size < MiB ? "KiB" : size < GiB ? "MiB" : "GiB";
  c.measure_rate(Word("%llu%s", size / unit, unit_name).c_str(), size, best);
}

u64 largest_size(const Test& test, Subject subject, bool pinned) {
  const bool full = test.settings.full;
  const u64 wanted = on_device(subject) ? (full ? 4 * GiB : 256 * MiB) : full ? 256 * MiB : 64 * MiB;
  if (test.listing()) return wanted;
  const bool one_object = on_device(subject) && subject != device_copy;
  const u64 room = min(test.budget.share(one_object ? 1 : 2),
                       uses_host_memory(subject) && !pinned ? test.budget.largest_host() : unlimited);
  return power_of_two_below(test.budget.bulk(min(wanted, room)));
}

void each_size(Test& test, Subject subject, bool pinned) {
  const auto run = [&](const char* name, u64 size) {
    run_case(test, variation_if(strcmp(name, "largest") != 0, {"%s", name}),
             [&](const Case& c) { if_memory_allows(c, [&] { measure_size(c, subject, pinned, size); }); });
  };
  const u64 largest = largest_size(test, subject, pinned);
  for (u64 size = smallest_size; size < largest && (size <= largest_cached || test.settings.full); size *= 4)
    run(size_case_name(size).c_str(), size);
  run("largest", largest);
}

constexpr Row rows[] = {
    {"speed_upload_pageable", "the speed of writes from ordinary host memory", mark::bulk,
     with<each_size, upload, false>},
    {"speed_upload_pinned", "the speed of writes from a mapped ALLOC_HOST_PTR buffer",
     mark::bulk | mark::variation, with<each_size, upload, true>},
    {"speed_download_pageable", "the speed of reads into ordinary host memory", mark::bulk,
     with<each_size, download, false>},
    {"speed_download_pinned", "the speed of reads into a mapped ALLOC_HOST_PTR buffer",
     mark::bulk | mark::variation, with<each_size, download, true>},
    {"speed_map", "the speed of maps for reading", mark::bulk, with<each_size, mapping, false>,
     Rule::map_shows_contents},
    {"speed_copy", "the speed of copies on the device, counting each byte once", mark::bulk,
     with<each_size, device_copy, false>},
    {"speed_fill", "the speed of fills", mark::bulk | need::v1_2, with<each_size, filling, false>,
     Rule::fill_repeats_pattern},
    {"speed_kernel_write", "the speed of a kernel that writes a pattern", mark::bulk | need::kernels,
     with<each_size, kernel_write, false>, Rule::memory_holds_data},
    {"speed_kernel_read", "the speed of a kernel that checks a pattern", mark::bulk | need::kernels,
     with<each_size, kernel_read, false>, Rule::memory_holds_data},
    {"speed_migrate", "the speed of migration to another device, or else to the host",
     mark::bulk | need::v1_2 | need::devices(Group::any), with<each_size, migration, false>,
     Rule::migration_keeps_data},
};

}  // namespace

extern constexpr Suite speed_tests{rows, Rule::transfer_moves_bytes};

}  // namespace clmemtest
