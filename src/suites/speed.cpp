// Measurements. Each timed command moves fresh data, which is then checked. Being slow is no failure.
#include "base/system.hpp"
#include "suites/cases.hpp"

namespace clmemtest {
namespace {

enum Kind { upload, download, mapping, device_copy, filling, kernel_write, kernel_read, migration };

constexpr u64 smallest = 4 * KiB;

// Returns the seconds that the command took, up to its end on the device.
double time_once(Test& t, Kind kind, const Mem& mem, const Mem& other, const Queues& queues) {
  t.queue = queues[0];
  if (kind == upload || kind == device_copy) store(t, other);
  if (kind == download || kind == mapping || kind == kernel_read || kind == migration)
    store(t, mem, Route::kernel);
  if (kind == migration) t.queue = queues[queues.size() - 1];
  const Scope scope(t);
  const double start = now();
  Mem result = kind == download ? other : mem;
  if (kind == upload || kind == device_copy) copy(t, mem, other);
  if (kind == download) copy(t, other, mem);
  if (kind == mapping) result = map(t, mem, CL_MAP_READ);
  if (kind == filling) fill(t, mem, t.fresh(), 16);
  if (kind == kernel_write) store(t, mem, Route::kernel);
  if (kind == kernel_read) verify(t, mem, Route::kernel);
  if (kind == migration) migrate(t, mem, queues.size() == 1 ? CL_MIGRATE_MEM_OBJECT_HOST : 0);
  finish(t);
  const double seconds = now() - start;
  // The kernels cannot check a fill's data, and the host would take far too long over gigabytes.
  if (kind != kernel_read)
    verify(t, result, kind == filling ? Route::map : mem.size > 256 * MiB ? Route::kernel : Route::other);
  return seconds;
}

void measure(Test& t, Kind kind, bool pinned) {
  const Queues queues = add_queues(t);
  const bool from_host = kind == upload || kind == download;
  const bool at_host_speed = from_host || kind == mapping || kind == filling || kind == migration;
  u64 largest = min(t.share(2), !t.settings.full ? 16 * MiB : at_host_speed ? 256 * MiB : 4 * GiB);
  if (from_host && !pinned) largest = min(largest, largest_host(t));
  for (u64 size = smallest; size <= largest && t.ok(); size *= 4) {
    t.step("%s", size_text(size).c_str());
    const bool had_memory = t.attempt([&] {
      const Mem mem = buffer(t, size);
      const Mem other = kind == device_copy ? buffer(t, size)
                        : !from_host        ? Mem{}
                        : pinned            ? pinned_host(t, size)
                                            : host(t, size);
      double best = 1e9;
      for (u64 i = 0; i < clamp(MiB / size, 3, 12); ++i) {
        const double seconds = time_once(t, kind, mem, other, queues);
        if (seconds < best) best = seconds;
      }
      if (size == smallest) t.measure("latency", best * 1e6, "us");
      const u64 unit = size < MiB ? KiB : size < GiB ? MiB : GiB;
      t.measure_rate(Word("%llu%s", size / unit,
                          unit == KiB   ? "KiB"
                          : unit == MiB ? "MiB"
                                        : "GiB")
                         .c_str(),
                     size, best);
    });
    if (!had_memory) return t.note("out of memory at %s", size_text(size).c_str());
  }
}

constexpr Row rows[] = {
    {"speed_upload_pageable", "writes from ordinary host memory", need::nothing,
     with<measure, upload, false>},
    {"speed_upload_pinned", "writes from a mapped ALLOC_HOST_PTR buffer", need::nothing,
     with<measure, upload, true>},
    {"speed_download_pageable", "reads into ordinary host memory", need::nothing,
     with<measure, download, false>},
    {"speed_download_pinned", "reads into a mapped ALLOC_HOST_PTR buffer", need::nothing,
     with<measure, download, true>},
    {"speed_map", "maps for reading", need::nothing, with<measure, mapping, false>},
    {"speed_copy", "copies on the device, counting each byte once", need::nothing,
     with<measure, device_copy, false>},
    {"speed_fill", "fills", need::v1_2, with<measure, filling, false>},
    {"speed_kernel_write", "a kernel that writes a pattern", need::kernels,
     with<measure, kernel_write, false>},
    {"speed_kernel_read", "a kernel that checks a pattern", need::kernels, with<measure, kernel_read, false>},
    {"speed_migrate", "migration to another device, or else to the host",
     need::v1_2 | need::devices(Group::any), with<measure, migration, false>},
};

}  // namespace

constexpr Family speed_tests = rows;

}  // namespace clmemtest
