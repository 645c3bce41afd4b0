// The largest allocations. Memory counts once it was filled and every byte of it checked.
#include "base/system.hpp"
#include "harness/diagnosis.hpp"
#include "harness/sweep.hpp"
#include "harness/upload.hpp"
#include "suites/suite.hpp"

namespace clmemtest {
namespace {

enum Count { single, multiple };
enum Kind { plain_buffer, read_image, written_image };

constexpr u64 pixel = 16;
constexpr u64 unit = 4 * KiB;
constexpr size_t most_objects = 256;

u64 largest_object(const Test& t, Kind kind) {
  const u64 limit = min(t.device.max_alloc, SIZE_MAX);
  return kind == plain_buffer ? limit : min(limit, t.device.max_2d[0] * t.device.max_2d[1] * pixel);
}

u64 advertised(const Test& t, Count count, Kind kind) {
  if (count == single) return largest_object(t, kind);
  const u64 global = t.device.global_memory;
  return min(min(t.device.shares_host_memory ? global / 2 : global / 10 * 6, SIZE_MAX),
             most_objects * largest_object(t, kind));
}

// Close to square, and exactly `size` bytes wherever the device's limits allow.
Shape shape_for(const Test& t, u64 size) {
  const u64 pixels = size / pixel;
  u64 width = 1;
  while (width * width < pixels && pixels % (2 * width) == 0 && 2 * width <= t.device.max_2d[0]) width *= 2;
  if (pixels / width > t.device.max_2d[1])
    width = min(t.device.max_2d[0], divide_up(pixels, t.device.max_2d[1]));
  return {CL_MEM_OBJECT_IMAGE2D, {width, pixels / width, 1}};
}

Mem make(Test& t, Kind kind, u64 size) {
  if (kind == plain_buffer) return blank_buffer(t, size);
  return blank_image(t, format_of(CL_RGBA, CL_UNSIGNED_INT32), shape_for(t, size),
                     kind == read_image ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY);
}

// An earlier run with this seed may have left the very data that is about to be written.
void poison(Test& t, const Mem& mem, bool kernels) {
  if (mem.is(Object::buffer) && kernels) return store(t, mem, Route::kernel);
  if (t.device.version < 120) return upload(t, mem, false);
  mem.is(Object::buffer) ? fill(t, mem, t.fresh(), pixel) : fill_pixels(t, mem, box_of(mem), t.fresh());
}

// A kernel may not read a WRITE_ONLY image, so it checks copies of it.
void verify_through_buffer(Test& t, const Mem& image) {
  const Scope scope(t);
  const Mem slab = blank_buffer(t, round_up(image.size / 64, unit));
  store(t, slab, Route::kernel);
  for (Mem rest = image; rest.size != 0 && t.ok();) {
    const Mem piece = first_piece(rest, slab.size);
    copy(t, slab, piece);
    Mismatch mismatch = inspect(t, slab.part(0, piece.size), Route::kernel);
    mismatch.first += piece.offset;
    judge(t, piece, Route::kernel, mismatch);
    rest = rest.from(piece.size);
  }
}

// Returns the bytes that were held at once.
u64 hold(Test& t, Kind kind, bool blocks, u64 size, u64 parts) {
  const bool kernels = !t.settings.no_execute && offers(t, route_kernels);

  List<Mem, most_objects> objects;
  u64 held = 0;
  for (u64 i = 0; i < parts; ++i) {
    objects.add(make(t, kind, (size / unit + i) / parts * unit));
    held += objects.last().size;
  }
  u64 steps = 0;
  for (const Mem& mem : objects) {
    t.progress(++steps, 2 * parts + 1);
    if (t.settings.no_fill) {
      // One use, since allocation may be lazy.
      store(t, mem.from(mem.size - pixel), Route::transfer);
      continue;
    }
    poison(t, mem, kernels);
    kind == written_image ? sweep_fill(t, mem, {t.fresh()}, blocks) : upload(t, mem, blocks);
  }
  for (const Mem& mem : objects) {
    t.progress(++steps, 2 * parts + 1);
    if (t.settings.no_fill) {
      verify(t, mem.from(mem.size - pixel), Route::transfer);
    } else if (kind == written_image && kernels) {
      verify_through_buffer(t, mem);
    } else {
      verify(t, mem, t.settings.no_execute ? Route::transfer : Route::kernel);
    }
  }
  return held;
}

void allocate(Test& t, Count count, Kind kind, bool blocks) {
  const u64 claim = advertised(t, count, kind);
  t.expect(claim >= MiB / 2 && largest_object(t, kind) >= unit, "the device's limits leave room for only %s",
           size_text(claim).c_str());
  if (!t.ok()) return;
  const u64 target = max(MiB, round_down(t.fit(claim) / 100 * t.settings.alloc_percent +
                                             t.fit(claim) % 100 * t.settings.alloc_percent / 100,
                                         MiB));
  if (t.settings.no_fill)
    t.note("--no-fill: only the last %llu bytes of each object were written and checked", pixel);
  if (t.settings.no_execute)
    t.note("--no-execute: checked by reading back, so kernel reads of this memory went unchecked");
  // The same for a smaller size, so that each object shrinks too: a driver may refuse the largest.
  const u64 parts =
      count == single ? 1
                      : clamp(divide_up(target, round_down(largest_object(t, kind), unit)), 4, most_objects);
  const double start = now();
  u64 reached = 0;
  if (with_most_memory(t, target, unit, [&](u64 size) { reached = hold(t, kind, blocks, size, parts); }) <
      target) {
    t.note("reached %s of the %s aimed at; advertised: %s", size_text(reached).c_str(),
           size_text(target).c_str(), size_text(claim).c_str());
  }
  t.measure("reached", static_cast<double>(reached) / MiB, "MiB");
  t.measure("advertised", static_cast<double>(claim) / MiB, "MiB");
  if (!t.settings.no_fill) t.measure_rate("rate", reached, now() - start);
}

void limits_agree(Test& t) {
  t.expect(t.device.max_alloc != 0, "CL_DEVICE_MAX_MEM_ALLOC_SIZE is 0");
  t.expect(t.device.max_alloc <= t.device.global_memory,
           "CL_DEVICE_MAX_MEM_ALLOC_SIZE (%llu) exceeds CL_DEVICE_GLOBAL_MEM_SIZE (%llu)", t.device.max_alloc,
           t.device.global_memory);
}

void above_limit(Test& t) {
  if (t.device.max_alloc >= SIZE_MAX)
    return t.skip("size_t cannot hold a size above the limit of %s", size_text(t.device.max_alloc).c_str());
  for (const u64 size : {t.device.max_alloc + 1, u64{SIZE_MAX}}) {
    t.separately([&] { create_buffer(t, size, CL_MEM_READ_WRITE, {}, {CL_INVALID_BUFFER_SIZE}); });
  }
}

constexpr Needs writes_images = need::images | need::kernel(KernelId::image_fill);

constexpr Row rows[] = {
    {"alloc_limits", "MAX_MEM_ALLOC_SIZE does not exceed GLOBAL_MEM_SIZE", need::nothing, limits_agree},
    {"alloc_above_limit_errors", "a buffer above MAX_MEM_ALLOC_SIZE is refused", need::nothing, above_limit},
    {"alloc_single_buffer_blocking", "the largest buffer, filled by blocking writes", need::nothing,
     with<allocate, single, plain_buffer, true>},
    {"alloc_single_buffer_non_blocking", "the largest buffer, filled by non-blocking writes", need::nothing,
     with<allocate, single, plain_buffer, false>},
    {"alloc_single_image2d_read_blocking", "the largest image, filled by blocking writes", need::images,
     with<allocate, single, read_image, true>},
    {"alloc_single_image2d_read_non_blocking", "the largest image, filled by non-blocking writes",
     need::images, with<allocate, single, read_image, false>},
    {"alloc_single_image2d_write_blocking", "the largest image, filled by one kernel at a time",
     writes_images, with<allocate, single, written_image, true>},
    {"alloc_single_image2d_write_non_blocking", "the largest image, filled by queued kernels", writes_images,
     with<allocate, single, written_image, false>},
    {"alloc_multiple_buffer_blocking", "most of the memory as buffers, filled by blocking writes",
     need::nothing, with<allocate, multiple, plain_buffer, true>},
    {"alloc_multiple_buffer_non_blocking", "most of the memory as buffers, filled by non-blocking writes",
     need::nothing, with<allocate, multiple, plain_buffer, false>},
    {"alloc_multiple_image2d_read_blocking", "most of the memory as images, filled by blocking writes",
     need::images, with<allocate, multiple, read_image, true>},
    {"alloc_multiple_image2d_read_non_blocking",
     "most of the memory as images, filled by non-blocking writes", need::images,
     with<allocate, multiple, read_image, false>},
    {"alloc_multiple_image2d_write_blocking", "most of the memory as images, filled by one kernel at a time",
     writes_images, with<allocate, multiple, written_image, true>},
    {"alloc_multiple_image2d_write_non_blocking", "most of the memory as images, filled by queued kernels",
     writes_images, with<allocate, multiple, written_image, false>},
};

}  // namespace

constexpr Family alloc_tests = rows;

}  // namespace clmemtest
