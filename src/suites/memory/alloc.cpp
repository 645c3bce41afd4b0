// The largest allocations. Memory counts as usable only once it was filled and every byte of it verified.
#include "base/system.hpp"
#include "harness/check/sweep.hpp"
#include "harness/check/upload.hpp"
#include "suites/memory/banks.hpp"

namespace clmemtest {
namespace {

enum Count { single, multiple };
// An image is either written by the host and read by a kernel, or written by a kernel.
enum ObjectType { plain_buffer, read_image, written_image };

constexpr u64 pixel_bytes = 16;
constexpr u64 unit = 4 * KiB;
constexpr size_t most_objects = 256;

u64 largest_object(const Case& c, const MemoryRegion& region, ObjectType type) {
  const u64 limit = min(min(c.device.max_alloc, region.bank != nullptr ? region.size : unlimited), SIZE_MAX);
  return type == plain_buffer ? limit : min(limit, c.device.max_2d[0] * c.device.max_2d[1] * pixel_bytes);
}

// How much a test aims at: the largest object, or the share of global memory that several objects should get.
u64 advertised(const Case& c, const MemoryRegion& region, Count count, ObjectType type) {
  if (count == single) return largest_object(c, region, type);
  const u64 global = region.size;
  return min(min(c.device.shares_host_memory ? global / 2 : global / 10 * 6, SIZE_MAX),
             most_objects * largest_object(c, region, type));
}

// A 2D shape that is close to square, and has exactly `size` bytes wherever the device's limits allow that.
Shape shape_for(const Case& c, u64 size) {
  const u64 pixels = size / pixel_bytes;
  u64 width = 1;
  while (width * width < pixels && pixels % (2 * width) == 0 && 2 * width <= c.device.max_2d[0]) width *= 2;
  if (pixels / width > c.device.max_2d[1])
    width = min(c.device.max_2d[0], divide_up(pixels, c.device.max_2d[1]));
  return {CL_MEM_OBJECT_IMAGE2D, {width, pixels / width, 1}};
}

Mem create_object(const Case& c, const MemoryRegion& region, ObjectType type, u64 size) {
  if (type == plain_buffer) return blank_buffer(c, size, CL_MEM_READ_WRITE, region.bank);
  return blank_image(c, format_of(CL_RGBA, CL_UNSIGNED_INT32), shape_for(c, size),
                     type == read_image ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY);
}

// An earlier run with the same seed may have left exactly the data that is about to be written, which would
// hide a lost write.
void poison(const Case& c, const Mem& mem, bool kernels) {
  if (mem.is(buffer_kind) && kernels) return store(c, mem, Path::kernel);
  if (c.device.version < 120 || c.device.keeps_host_copy) return upload(c, mem, false);
  mem.is(buffer_kind) ? fill(c, mem, c.new_pattern(), pixel_bytes)
                      : fill_pixels(c, mem, box_of(mem), c.new_pattern());
}

// A kernel may not read a WRITE_ONLY image, so it checks copies of it.
void verify_through_buffer(const Case& c, const Mem& image) {
  const Scope scope(c);
  const Mem staging = blank_buffer(c, round_up(image.size / 64, unit));
  store(c, staging, Path::kernel);
  for (Mem rest = image; rest.size != 0 && c.ok();) {
    const Mem piece = first_piece(rest, staging.size);
    copy(c, staging, piece);
    Mismatch mismatch = inspect(c, staging.part(0, piece.size), Path::kernel);
    mismatch.first += piece.offset;
    conclude_comparison(c, piece, Path::kernel, mismatch);
    rest = rest.from(piece.size);
  }
}

// Allocates `size` bytes in `object_count` objects, fills them all, and then verifies them all. Returns the
// bytes that were held at once.
u64 allocate_and_verify(const Case& c, const MemoryRegion& region, ObjectType type, bool blocks, u64 size,
                        u64 object_count) {
  const bool kernels = !c.test.settings.no_execute && region.kernels_can_access && can_run(c, kernels::paths);

  List<Mem, most_objects> objects;
  u64 held = 0;
  for (u64 i = 0; i < object_count; ++i) {
    objects.add(create_object(c, region, type, (size / unit + i) / object_count * unit));
    held += objects.last().size;
  }
  u64 steps = 0;
  for (const Mem& mem : objects) {
    if (!c.ok()) break;
    c.progress(++steps, 2 * object_count + 1);
    if (c.test.settings.no_fill) {
      // One write is still needed, since a driver may allocate only at the first use.
      store(c, mem.from(mem.size - pixel_bytes), Path::transfer);
      continue;
    }
    poison(c, mem, kernels);
    type == written_image ? sweep_fill(c, mem, {c.new_pattern()}, blocks) : upload(c, mem, blocks);
  }
  for (const Mem& mem : objects) {
    if (!c.ok()) break;
    c.progress(++steps, 2 * object_count + 1);
    if (c.test.settings.no_fill) {
      verify(c, mem.from(mem.size - pixel_bytes), Path::transfer);
    } else if (type == written_image && kernels) {
      verify_through_buffer(c, mem);
    } else {
      verify(c, mem,
             c.test.settings.no_execute || !region.kernels_can_access ? Path::transfer : Path::kernel);
    }
  }
  return held;
}

void allocate_in(const Case& c, const MemoryRegion& region, Count count, ObjectType type, bool blocks) {
  const Settings& settings = c.test.settings;
  const u64 largest = round_down(largest_object(c, region, type), unit);
  const u64 advertised_size = advertised(c, region, count, type);
  // The specification sets no minimum sizes for a custom device, nor for a memory bank.
  const bool may_be_small = c.device.custom || region.bank != nullptr;
  const u64 least = may_be_small ? min(MiB, round_down(advertised_size, unit)) : MiB;
  if (advertised_size < (may_be_small ? 4 * unit : MiB / 2) || largest == 0) {
    const Phrase text("the device's limits leave room for only %s", size_text(advertised_size).c_str());
    return may_be_small ? c.skip("%s", text.c_str()) : c.fail(Rule::limits_agree, "%s", text.c_str());
  }
  const u64 allowed = c.budget.fit_bulk(advertised_size);
  const u64 scaled = allowed / 100 * settings.alloc_percent + allowed % 100 * settings.alloc_percent / 100;
  const u64 target = max(least, round_down(scaled, MiB));
  if (settings.no_fill)
    c.test.note("--no-fill: only the last %llu bytes of each object were written and checked", pixel_bytes);
  if (settings.no_execute)
    c.test.note("--no-execute: checked by reading back, so kernel reads of this memory went unchecked");
  // The count stays the same if less has to be tried, so that each object shrinks too: a driver may refuse
  // the largest ones.
  const u64 object_count = count == single ? 1 : clamp(divide_up(target, largest), 4, most_objects);
  // Builds the kernels now, so that their build time is not counted in the rate.
  if (!settings.no_execute && region.kernels_can_access) can_run(c, kernels::paths);
  const double start = now();
  u64 reached = 0;
  const auto attempt = [&](u64 size) {
    reached = allocate_and_verify(c, region, type, blocks, max(size, object_count * unit), object_count);
  };
  if (hold_most_memory(c, region, target, attempt) < target && c.ok()) {
    c.test.note("reached %s of the %s aimed at; advertised: %s", size_text(reached).c_str(),
                size_text(target).c_str(), size_text(advertised_size).c_str());
  }
  c.measure(measure_key(region, "reached").c_str(), static_cast<double>(reached) / MiB, "MiB");
  c.measure(measure_key(region, "advertised").c_str(), static_cast<double>(advertised_size) / MiB, "MiB");
  if (!settings.no_fill) c.measure_rate(measure_key(region, "rate").c_str(), reached, now() - start);
}

void buffers(Test& test, Count count, bool blocks) {
  for_each_bank(test, [&](const Case& c, const MemoryRegion& region) {
    allocate_in(c, region, count, plain_buffer, blocks);
  });
}

// No runtime lets an image be put into a chosen bank.
void images_2d(const Case& c, Count count, ObjectType type, bool blocks) {
  allocate_in(c, {nullptr, c.device.global_memory, true}, count, type, blocks);
}

// The driver's own answer. In the harness's DeviceFacts a limit of 0 is corrected, and an FPGA's memory is
// that of a bank.
u64 reported_limit(const Case& c, cl_device_info limit) {
  return device_value<cl_ulong>(c.queue->device, limit);
}

void limits_agree(const Case& c) {
  const u64 max_alloc = reported_limit(c, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  const u64 global = reported_limit(c, CL_DEVICE_GLOBAL_MEM_SIZE);
  trace("limits device0");
  c.expect(max_alloc != 0 || c.device.custom, Rule::limits_agree, "CL_DEVICE_MAX_MEM_ALLOC_SIZE is 0");
  c.expect(max_alloc <= global, Rule::limits_agree,
           "CL_DEVICE_MAX_MEM_ALLOC_SIZE (%llu) exceeds CL_DEVICE_GLOBAL_MEM_SIZE (%llu)", max_alloc, global);
}

void above_limit(Test& test) {
  for (const bool size_max : {false, true}) {
    run_case(test, {"%s", size_max ? "size_max" : "one_more"}, [&](const Case& c) {
      const u64 limit = reported_limit(c, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
      if (limit >= SIZE_MAX)
        return c.skip("size_t cannot hold a size above the limit of %s", size_text(limit).c_str());
      // Before OpenCL 3.0 a driver may attempt such an allocation, and then succeed or run out of memory.
      Refusal refusal = CL_INVALID_BUFFER_SIZE;
      refusal.optional = c.device.claimed_version < 300;
      refusal.or_out_of_memory = size_max || refusal.optional;
      create_buffer(c, size_max ? SIZE_MAX : limit + 1, CL_MEM_READ_WRITE, {}, {refusal});
    });
  }
}

constexpr Needs writes_images = need::images | need::kernel(kernels::image_fill);

constexpr Row rows[] = {
    {"alloc_limits", "MAX_MEM_ALLOC_SIZE does not exceed GLOBAL_MEM_SIZE (our policy)", need::nothing,
     limits_agree},
    {"alloc_above_limit_errors", "a buffer above MAX_MEM_ALLOC_SIZE is refused", need::nothing, above_limit,
     Rule::size_limit_is_checked},
    {"alloc_single_buffer_blocking", "the largest buffer holds the data of blocking writes", mark::bulk,
     with<buffers, single, true>},
    {"alloc_single_buffer_non_blocking", "the largest buffer holds the data of non-blocking writes",
     mark::bulk | mark::variation, with<buffers, single, false>},
    {"alloc_single_image2d_read_blocking", "the largest image holds the data of blocking writes",
     mark::bulk | need::images, with<images_2d, single, read_image, true>},
    {"alloc_single_image2d_read_non_blocking", "the largest image holds the data of non-blocking writes",
     mark::bulk | need::images | mark::variation, with<images_2d, single, read_image, false>},
    {"alloc_single_image2d_write_blocking", "the largest image holds the data of one kernel at a time",
     mark::bulk | writes_images, with<images_2d, single, written_image, true>},
    {"alloc_single_image2d_write_non_blocking", "the largest image holds the data of queued kernels",
     mark::bulk | writes_images | mark::variation, with<images_2d, single, written_image, false>},
    {"alloc_multiple_buffer_blocking", "buffers in most of the memory hold the data of blocking writes",
     mark::bulk | mark::variation, with<buffers, multiple, true>},
    {"alloc_multiple_buffer_non_blocking",
     "buffers in most of the memory hold the data of non-blocking writes", mark::bulk,
     with<buffers, multiple, false>},
    {"alloc_multiple_image2d_read_blocking", "images in most of the memory hold the data of blocking writes",
     mark::bulk | need::images | mark::variation, with<images_2d, multiple, read_image, true>},
    {"alloc_multiple_image2d_read_non_blocking",
     "images in most of the memory hold the data of non-blocking writes",
     mark::bulk | need::images | mark::variation, with<images_2d, multiple, read_image, false>},
    {"alloc_multiple_image2d_write_blocking",
     "images in most of the memory hold the data of one kernel at a time",
     mark::bulk | writes_images | mark::variation, with<images_2d, multiple, written_image, true>},
    {"alloc_multiple_image2d_write_non_blocking",
     "images in most of the memory hold the data of queued kernels",
     mark::bulk | writes_images | mark::variation, with<images_2d, multiple, written_image, false>},
};

}  // namespace

extern constexpr Suite alloc_tests{rows, Rule::memory_holds_data};

}  // namespace clmemtest
