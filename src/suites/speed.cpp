// Measurements. Each timed command moves fresh data, which is then checked. Being slow is no failure.
#include "base/system.hpp"
#include "suites/common/sizes.hpp"

namespace clmemtest {
namespace {

enum Subject { upload, download, mapping, device_copy, filling, kernel_write, kernel_read, migration };

constexpr u64 smallest = 4 * KiB;

// Returns the seconds that the command took, up to its end on the device.
double time_once(const Case& c, Subject subject, const Mem& mem, const Mem& other, Queue* last_queue) {
  if (subject == upload || subject == device_copy) store(c, other);
  if (subject == migration && c.device.keeps_host_copy) make_resident(c, mem);
  if (subject == download || subject == mapping || subject == kernel_read || subject == migration)
    store(c, mem, Route::kernel);
  const Case timed = c.on(last_queue);
  const Scope scope(timed);
  const double start = now();
  Mem result = subject == download ? other : mem;
  if (subject == upload || subject == device_copy) copy(c, mem, other);
  if (subject == download) copy(c, other, mem);
  if (subject == mapping) result = map(c, mem, CL_MAP_READ);
  if (subject == filling) fill(c, mem, c.fresh(), 16);
  if (subject == kernel_write) store(c, mem, Route::kernel);
  if (subject == kernel_read) verify(c, mem, Route::kernel);
  if (subject == migration) migrate(timed, mem, last_queue == c.queue ? CL_MIGRATE_MEM_OBJECT_HOST : 0);
  finish(timed);
  const double seconds = now() - start;
  // The kernels cannot check a fill's data, and the host would take far too long over gigabytes.
  if (subject != kernel_read)
    verify(timed, result,
           subject == filling     ? Route::map
           : mem.size > 256 * MiB ? Route::kernel
                                  : Route::other);
  return seconds;
}

void measure_size(const Case& c, Subject subject, bool pinned, u64 size) {
  const size_t last_device = c.test.context.devices.size() - 1;
  Queue* last_queue = last_device == 0 ? c.queue : add_queue(c, last_device);
  const Mem mem = buffer(c, size);
  const Mem other = subject == device_copy                     ? buffer(c, size)
                    : subject != upload && subject != download ? Mem{}
                    : pinned                                   ? pinned_host(c, size)
                                                               : host(c, size);
  double best = 1e9;
  for (u64 i = 0; i < clamp(MiB / size, 3, 12); ++i) {
    const double seconds = time_once(c, subject, mem, other, last_queue);
    if (seconds < best) best = seconds;
  }
  if (size == smallest) c.measure("latency", best * 1e6, "us");
  const u64 unit = size < MiB ? KiB : size < GiB ? MiB : GiB;
  c.measure_rate(Word("%llu%ciB", size / unit,
                      unit == KiB   ? 'K'
                      : unit == MiB ? 'M'
                                    : 'G')
                     .c_str(),
                 size, best);
}

void measure(Test& test, Subject subject, bool pinned) {
  const bool with_host = subject == upload || subject == download;
  const bool at_host_speed = with_host || subject == mapping || subject == filling || subject == migration;
  u64 largest = !test.settings.full ? 16 * MiB : at_host_speed ? 256 * MiB : 4 * GiB;
  if (!test.listing()) largest = min(largest, test.budget.share(2));
  if (!test.listing() && with_host && !pinned) largest = min(largest, test.budget.largest_host());
  for (u64 size = smallest; size <= largest; size *= 4) {
    run_case(test, {"%s", size_name(size).c_str()},
             [&](const Case& c) { if_memory_allows(c, [&] { measure_size(c, subject, pinned, size); }); });
  }
}

constexpr Row rows[] = {
    {"speed_upload_pageable", "the speed of writes from ordinary host memory", need::nothing,
     with<measure, upload, false>},
    {"speed_upload_pinned", "the speed of writes from a mapped ALLOC_HOST_PTR buffer", need::nothing,
     with<measure, upload, true>},
    {"speed_download_pageable", "the speed of reads into ordinary host memory", need::nothing,
     with<measure, download, false>},
    {"speed_download_pinned", "the speed of reads into a mapped ALLOC_HOST_PTR buffer", need::nothing,
     with<measure, download, true>},
    {"speed_map", "the speed of maps for reading", need::nothing, with<measure, mapping, false>,
     Rule::map_shows_contents},
    {"speed_copy", "the speed of copies on the device, counting each byte once", need::nothing,
     with<measure, device_copy, false>},
    {"speed_fill", "the speed of fills", need::v1_2, with<measure, filling, false>,
     Rule::fill_repeats_pattern},
    {"speed_kernel_write", "the speed of a kernel that writes a pattern", need::kernels,
     with<measure, kernel_write, false>, Rule::memory_holds_data},
    {"speed_kernel_read", "the speed of a kernel that checks a pattern", need::kernels,
     with<measure, kernel_read, false>, Rule::memory_holds_data},
    {"speed_migrate", "the speed of migration to another device, or else to the host",
     need::v1_2 | need::devices(Group::any), with<measure, migration, false>, Rule::migration_keeps_data},
};

}  // namespace

extern constexpr Suite speed_tests{rows, Rule::transfer_moves_bytes};

}  // namespace clmemtest
