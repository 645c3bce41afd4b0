#include "suites/model/operations.hpp"

#include "suites/common/load.hpp"

namespace clmemtest {
namespace {

// No rectangle that is drawn here spans more bytes of host memory.
constexpr u64 largest_host_window = 1024;
// The copy kernels go byte by byte, which is slow on a device that interprets them.
constexpr u64 longest_kernel_copy = 320;

// A range of whole units, which in an image is part of one row. It is empty if `longest` is less than a unit.
Mem random_range(Random& random, const Mem& mem, u64 longest, u64 unit = 1) {
  Mem room = mem;
  if (mem.is(image_kind)) {
    const u64 row = mem.object->row_bytes();
    room = mem.part(round_down(random.below(mem.size), row), row);
    unit = pixel_size;
  }
  const u64 most = min(room.size, longest) / unit;
  const u64 count = most == 0 || random.one_in(6) ? most : random.size_up_to(most);
  const u64 offset = random.below(room.size / unit - count + 1) * unit;
  return room.part(random.one_in(3) ? round_down(offset, 16) : offset, count * unit);
}

// An origin and pitches for `region`. In a buffer the rectangle stays within the first 512 bytes.
Window random_window(Random& random, const Mem& mem, const Vec3& region, bool of_pixels) {
  if (mem.is(image_kind)) {
    const Vec3& extent = mem.object->shape.extent;
    return {mem,
            {random.below(extent.x - region.x + 1), random.below(extent.y - region.y + 1),
             random.below(extent.z - region.z + 1)}};
  }
  if (of_pixels && !mem.on_host()) return {mem};
  if (of_pixels) return {mem, {}, random.one_in(2) ? 0 : pixel_size * (region.x + random.below(3))};
  const u64 row_pitch = region.x + 2 + random.below(8);
  return {mem,
          {random.below(3), random.below(3), random.below(2)},
          row_pitch,
          row_pitch * (region.y + 2 + random.below(2))};
}

// What a read delivers is verified at the end of the sequence, and also at once if the read blocks.
void verify_if_read_blocked(const Case& c, const Mem& to, const EnqueueOptions& options) {
  if (to.on_host() && options.blocking) verify(c, to);
}

void copy_range(Sequence& sequence, const Mem& to, const Mem& from, CopyMethod method = CopyMethod::command) {
  sequence.enqueue({Operation::copy, to, from, method}, [&](const Case& c, const EnqueueOptions& options) {
    copy_by(c, method, to, from, options);
    verify_if_read_blocked(c, to, options);
  });
}

void copy_random_rect(Sequence& sequence, const Mem& to, const Mem& from) {
  Random& random = sequence.random;
  const bool of_pixels = to.is(image_kind) || from.is(image_kind);
  Vec3 region{random.between(1, of_pixels ? 5 : 11), random.between(1, 3),
              random.between(1, of_pixels ? 2 : 3)};
  const Operation operation{Operation::copy_rect, to, from};
  if (!sequence.allows(operation)) return;
  for (const Mem& mem : {to, from}) {
    const Vec3& extent = mem.object->shape.extent;
    if (mem.is(image_kind)) region = {region.x, min(region.y, extent.y), min(region.z, extent.z)};
  }
  const Window target = random_window(random, to, region, of_pixels);
  const Window source = random_window(random, from, region, of_pixels);
  sequence.enqueue(operation, [&](const Case& c, const EnqueueOptions& options) {
    (of_pixels ? copy_pixels : copy_rect)(c, target, source, region, options);
    verify_if_read_blocked(c, to, options);
  });
}

void fill_random_range(Sequence& sequence, const Mem& mem) {
  const u32 pattern_size = 1U << sequence.random.below(7);
  const Mem range = random_range(sequence.random, mem, mem.size, pattern_size);
  const Pattern pattern = Pattern::from_key(sequence.random.next());
  sequence.enqueue({Operation::fill, range, range}, [&](const Case& c, const EnqueueOptions& options) {
    fill_any(c, range, pattern, pattern_size, options);
  });
}

// Copies by the `wanted` method, or by another if the device does not have that one for these two objects.
void copy_random_range(Sequence& sequence, const Mem& target, const Mem& source, CopyMethod wanted) {
  const u64 unit = target.is(image_kind) || source.is(image_kind) ? pixel_size : 1;
  const u64 longest = wanted == CopyMethod::command ? target.size : longest_kernel_copy;
  Mem to = random_range(sequence.random, target, longest, unit);
  Mem from = random_range(sequence.random, source, to.size, unit);
  CopyMethod method = target.root().object == source.root().object ? CopyMethod::command : wanted;
  if (!can_copy_by(sequence.c, method, to, from))
    method = method == CopyMethod::command ? CopyMethod::kernel : CopyMethod::command;
  // In a copy between an image and a buffer, the buffer's offset stays 0. Drivers that get it wrong corrupt
  // their heap, and image_*_buffers tests it.
  if (method == CopyMethod::command && to.is(image_kind) != from.is(image_kind))
    (to.is(image_kind) ? from : to).offset = 0;
  copy_range(sequence, to, from, method);
}

// Makes `generate`, which works on one object, into a step that draws the object.
template <void (*generate)(Sequence&, const Mem&)>
void on_any_object(Sequence& sequence) {
  const Mem mem = sequence.objects.any(sequence.random);
  if (mem.object != nullptr && sequence.c.ok()) generate(sequence, mem);
}

void write_range(Sequence& sequence, const Mem& mem) {
  const Mem range = random_range(sequence.random, mem, mem.size);
  const Mem& source = sequence.objects.write_source();
  copy_range(sequence, range, source.part(sequence.random.below(source.size / 2), range.size));
}

void read_range(Sequence& sequence, const Mem& mem) {
  const Mem range = random_range(sequence.random, mem, mem.size);
  const Mem target = sequence.take_read_target(range.size);
  if (target.object != nullptr) copy_range(sequence, target, range);
}

void write_rect(Sequence& sequence, const Mem& mem) {
  copy_random_rect(sequence, mem, sequence.objects.write_source());
}

void read_rect(Sequence& sequence, const Mem& mem) {
  const Mem target = sequence.take_read_target(largest_host_window);
  if (target.object != nullptr) copy_random_rect(sequence, target, mem);
}

void change_from_any_object(Sequence& sequence, const Mem& mem) {
  const Mem source = sequence.objects.any(sequence.random);
  if (source.object != nullptr) change_on_device(sequence, mem, source);
}

void map_range(Sequence& sequence, const Mem& mem) {
  Random& random = sequence.random;
  const Mem range = random_range(random, mem, mem.size);
  const cl_map_flags flags = map_flags_in_turn(sequence.c, random.below(12));
  const auto map_use_and_unmap = [&](const Case& c, const EnqueueOptions& options) {
    const Mem mapping = map(c, range, flags, options);
    if (!c.ok()) return;
    check_and_write_mapping(c, mapping,
                            range.is(image_kind) ? mapping : random_range(random, mapping, mapping.size));
    const Schedule::Slot slot = sequence.schedule.next(random, range, range);
    unmap(c.on(slot.queue), mapping, slot.options);
  };
  sequence.enqueue({Operation::map, range, range}, map_use_and_unmap, Schedule::blocks);
}

void map_and_unmap_at_once(Sequence& sequence, const Mem& mem) {
  Random& random = sequence.random;
  const Mem range = random_range(random, mem, mem.size);
  // The host stores nothing, so the flags must keep the contents.
  const cl_map_flags flags = CL_MAP_READ | (random.one_in(2) ? CL_MAP_WRITE : 0);
  sequence.enqueue({Operation::early_unmap, range, range}, [&](const Case& c, EnqueueOptions options) {
    options.blocking = false;
    const Mem mapping = map(c, range, flags, options);
    if (!c.ok()) return;
    const Schedule::Slot slot = sequence.schedule.next(random, range, range);
    if (c.ok()) describe_next_call(Trait::early_unmap);
    unmap(c.on(slot.queue), mapping, slot.options);
  });
}

void migrate_object(Sequence& sequence, const Mem& mem) {
  sequence.enqueue({Operation::migrate, mem, mem}, [&](const Case& c, const EnqueueOptions& options) {
    migrate(c, mem, sequence.random.one_in(2) ? 0 : CL_MIGRATE_MEM_OBJECT_HOST, options);
  });
}

// The schedule takes this slow work for a writer of `mem`. The next command on `mem` has to wait for it, so a
// later command that ignores its dependencies overtakes that one and shows.
void delay_object(Sequence& sequence, const Mem& mem) {
  Mem& load = sequence.load_buffer;
  if (load.object == nullptr) load = blank_load_buffer(sequence.c);
  if (sequence.c.resume_after_exclusion()) {
    load = {};
    return;
  }
  const auto work = [&](const Case& c, const EnqueueOptions& options) {
    enqueue_slow_work(c, load.part(0, load.size / 4), options);
  };
  sequence.enqueue({Operation::delay, load, mem}, work, Schedule::writes_both);
}

// Commands on the object may still be pending.
void release_object(Sequence& sequence) {
  const Mem mem = sequence.objects.any_if_created(sequence.random);
  if (mem.object != nullptr && sequence.allows({Operation::release, mem, mem})) sequence.objects.release(mem);
}

void release_queue_or_event(Sequence& sequence) {
  sequence.random.one_in(3) ? sequence.schedule.release_queue(sequence.random)
                            : sequence.schedule.release_event(sequence.random);
}

// A step is one of these, drawn in proportion to its weight. Any change to this table changes the sequence
// that each seed gives.
constexpr struct Generator {
  u64 weight;
  void (*generate)(Sequence&);
  unsigned feature = 0;  // that the sequence must have
} generators[] = {
    {4, on_any_object<write_range>},
    {3, on_any_object<read_range>},
    {6, on_any_object<change_from_any_object>},
    {4, on_any_object<map_range>},
    {1, on_any_object<delay_object>},
    {2, on_any_object<migrate_object>},
    {1, on_any_object<write_rect>},
    {1, on_any_object<read_rect>},
    {1, replay_command_buffer, with_replays},
    {1, release_object, with_releases},
    {2, release_queue_or_event, with_handle_releases},
    {2, on_any_object<map_and_unmap_at_once>, with_early_unmaps},
};

}  // namespace

void change_on_device(Sequence& sequence, const Mem& target, const Mem& source) {
  enum Change : u8 { by_copy, by_kernel, by_constant_kernel, by_rect, by_fill };
  static constexpr Change by_weight[] = {by_copy, by_copy, by_copy, by_kernel, by_kernel, by_constant_kernel,
                                         by_rect, by_fill, by_fill};
  const Change change = sequence.random.pick(by_weight);
  if (!sequence.c.ok()) return;
  switch (change) {
    case by_copy: return copy_random_range(sequence, target, source, CopyMethod::command);
    case by_kernel: return copy_random_range(sequence, target, source, CopyMethod::kernel);
    case by_constant_kernel: return copy_random_range(sequence, target, source, CopyMethod::constant_kernel);
    case by_fill: return fill_random_range(sequence, target);
    case by_rect:
      // Two random rectangles in the same memory might overlap.
      if (target.root().object != source.root().object) copy_random_rect(sequence, target, source);
  }
}

void make_random_operation(Sequence& sequence) {
  const auto weight_of = [&](const Generator& generator) {
    return sequence.has(generator.feature) ? generator.weight : 0;
  };
  u64 total_weight = 0;
  for (const Generator& generator : generators) total_weight += weight_of(generator);
  u64 drawn = sequence.random.below(total_weight);
  for (const Generator& generator : generators) {
    if (drawn < weight_of(generator)) return generator.generate(sequence);
    drawn -= weight_of(generator);
  }
}

}  // namespace clmemtest
