// Random operations, held against the harness's model of what each byte should be. This finds what no one
// listed.
#include "base/system.hpp"
#include "suites/cases.hpp"

namespace clmemtest {
namespace {

constexpr size_t episodes = 16;
constexpr size_t buffer_count = 4;
constexpr size_t view_count = 3 * buffer_count;  // each buffer, and two sub-buffers of it that overlap
constexpr double seconds_to_shrink = 20;

// An operation is a seed from which all of its arguments follow, so any part of a sequence is a sequence.
using Sequence = List<u64, 250>;

class Episode {
 public:
  Episode(Test& t, u64 layout) : t_(t), layout_(layout), unit_(max(t.device.alignment, 512)) {
    for (size_t i = 0; i < max(2, min(4, 2 * t.context.devices.size())); ++i)
      queues_.add(add_queue(t, i % t.context.devices.size()));
    pool_ = host(t, 12 * unit_);
    inbox_ = blank_host(t, 6 * unit_);
  }

  void perform(u64 seed) {
    random_ = Random(seed);
    const u64 kind = random_.below(20);
    const Mem mem = view(random_.below(view_count));
    const Mem range = range_in(mem, mem.size);
    if (!t_.ok()) return;
    if (kind < 4) return copy(t_, range, pool_.part(random_.below(6 * unit_), range.size), next());
    if (kind < 6) return read(range);
    if (kind < 9) return copy_from_another(range, kind == 8);
    if (kind < 12) return rect(mem, kind - 9);
    if (kind < 16) return map_and_touch(range, kind - 12);
    if (t_.device.version < 120) return;
    if (kind < 18) return fill_in(mem);
    migrate(t_, mem, kind == 18 ? 0 : CL_MIGRATE_MEM_OBJECT_HOST, next());
  }

  void check_all() {
    finish(t_);
    for (const Mem& mem : Span(views_, buffer_count)) {
      if (mem.object != nullptr) verify(t_, mem, Route::transfer);
    }
  }

 private:
  // Made when first used, so that a shrunk sequence has only what it needs.
  Mem view(size_t index) {
    Mem& mem = views_[index];
    if (mem.object != nullptr) return mem;
    if (index >= buffer_count) {
      const Mem parent = view(index % buffer_count);
      return mem = sub_buffer(
                 t_, index < 2 * buffer_count ? parent.part(unit_, 2 * unit_ + 5) : parent.from(3 * unit_));
    }
    finish(t_);
    Random own(layout_ + index);
    return mem = buffer(t_, 4 * unit_ + own.below(2 * unit_), own.pick(placements));
  }

  Mem range_in(const Mem& mem, u64 longest) {
    const u64 size = random_.one_in(6) ? min(mem.size, longest) : random_.size_up_to(min(mem.size, longest));
    const u64 offset = random_.below(mem.size - size + 1);
    return mem.part(random_.one_in(3) ? round_down(offset, 16) : offset, size);
  }

  // Picks the queue, and orders the command behind the last: by its event if it has one.
  How next(bool must_block = false) {
    Queue* queue = random_.one_in(2) ? queues_[0] : queues_[random_.below(queues_.size())];
    if (queue != t_.queue && last_ == nullptr) finish(t_);
    How how = blocking(must_block || random_.one_in(3)).after(queue != t_.queue ? last_ : nullptr);
    t_.queue = queue;
    last_ = nullptr;
    how.flush = random_.one_in(2);
    return how.flush ? how.signal(last_) : how;
  }

  void read(const Mem& range) {
    store(t_, inbox_);
    copy(t_, inbox_.from(random_.below(inbox_.size - range.size + 1)), range, next(true));
    verify(t_, inbox_);
  }

  void copy_from_another(const Mem& to, bool by_kernel) {
    const Mem other = view(random_.below(view_count));
    const Mem from = range_in(other, by_kernel ? min(to.size, 200) : to.size);
    const bool related = t_.ok() && to.root().object == from.root().object;
    // Within one memory, only a copy within one object, or between siblings, is defined.
    const bool siblings = to.object->parent != nullptr && from.object->parent != nullptr;
    const bool apart =
        to.position() + from.size <= from.position() || from.position() + from.size <= to.position();
    if (related && (by_kernel || !apart || (to.object != from.object && !siblings))) return;
    if (by_kernel && offers(t_, route_kernels)) return copy_by_kernel(t_, to, from, next());
    copy(t_, to, from, next());
  }

  Window window_in(const Mem& mem, const Vec3& region) {
    const u64 row = region.x + 2 + random_.below(8);
    return {mem,
            {random_.below(3), random_.below(3), random_.below(2)},
            row,
            row * (region.y + 2 + random_.below(2))};
  }

  // Small enough for the smallest view.
  void rect(const Mem& mem, u64 direction) {
    const Vec3 region{random_.between(1, 11), random_.between(1, 3), random_.between(1, 3)};
    const Mem other = direction == 0 ? pool_ : direction == 1 ? inbox_ : view(random_.below(view_count));
    const Window here = window_in(mem, region);
    const Window there = window_in(other, region);
    if (direction == 1) {
      store(t_, inbox_);
      copy_rect(t_, there, here, region, next(true));
      verify(t_, inbox_);
    } else if (t_.ok() && other.root().object != mem.root().object) {
      copy_rect(t_, here, there, region, next());
    }
  }

  void map_and_touch(const Mem& range, u64 choice) {
    const cl_map_flags flags = map_flags_of(t_, choice);
    const Mem mapping = map(t_, range, flags, next(true));
    const bool invalidated = flags == CL_MAP_WRITE_INVALIDATE_REGION;
    if (!invalidated) verify(t_, mapping);
    if (flags != CL_MAP_READ) store(t_, invalidated ? mapping : range_in(mapping, mapping.size));
    unmap(t_, mapping, next());
  }

  void fill_in(const Mem& mem) {
    const u32 size = 1U << random_.below(7);
    const u64 count = random_.size_up_to(mem.size / size);
    const Mem range = mem.part(size * random_.below(mem.size / size - count + 1), size * count);
    fill(t_, range, t_.fresh(), size, next());
  }

  Test& t_;
  u64 layout_;
  u64 unit_;
  Random random_;
  Queues queues_;
  Mem views_[view_count];
  Mem pool_;  // never changes, so a non-blocking write may take its time
  Mem inbox_;
  cl_event last_ = nullptr;
};

// Returns how many operations ran.
size_t play(Test& t, u64 layout, const Sequence& sequence) {
  const Scope scope(t);
  Episode episode(t, layout);
  size_t done = 0;
  while (done < sequence.size() && t.ok()) episode.perform(sequence[done++]);
  episode.check_all();
  return done;
}

// Drops ever shorter stretches for as long as the rest still fails.
void shrink(Test& t, u64 layout, Sequence& sequence) {
  const double deadline = now() + seconds_to_shrink;
  for (size_t stretch = power_of_two_below(sequence.size()); stretch > 0;) {
    const size_t before = sequence.size();
    for (size_t start = 0; start < sequence.size() && now() < deadline;) {
      Sequence shorter = sequence;
      for (size_t i = 0; i < stretch && start < shorter.size(); ++i) shorter.remove(start);
      if (t.passes_quietly([&] { play(t, layout, shorter); })) {
        start += stretch;
      } else {
        sequence = shorter;
      }
    }
    if (stretch > 1 || sequence.size() == before) stretch /= 2;
  }
}

void random_operations(Test& t) {
  for (size_t number = 0; number < episodes && t.ok(); ++number) {
    const u64 layout = t.random.next();
    Sequence sequence;
    while (!sequence.full()) sequence.add(t.random.next());
    t.step("episode %zu", number);
    sequence.truncate(play(t, layout, sequence));
    if (!t.failed()) continue;
    shrink(t, layout, sequence);
    if (t.passes_quietly([&] { play(t, layout, sequence); }))
      return t.explain("the same operations pass when run again, so the fault depends on timing or history");
    t.explain("shrunk to %zu operation(s), which fail with these calls:", sequence.size());
    t.replay_aloud([&] { play(t, layout, sequence); });
  }
}

constexpr Row rows[] = {
    {"transfer_model", "4000 random operations over buffers, queues and devices, against a model",
     need::devices(Group::any), random_operations},
};

}  // namespace

constexpr Family model_tests = rows;

}  // namespace clmemtest
