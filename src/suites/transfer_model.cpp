// Random operations, held against the harness's model of what each byte should be. This finds what no one
// listed.
#include "suites/common/suite.hpp"

namespace clmemtest {
namespace {

constexpr size_t episodes = 16;
constexpr size_t steps = 250;
constexpr size_t buffer_count = 4;
constexpr size_t view_count = 3 * buffer_count;  // each buffer, and two sub-buffers of it that may overlap

bool overlap(u64 a, u64 a_size, u64 b, u64 b_size) { return a < b + b_size && b < a + a_size; }

// An operation is a seed from which all of its arguments follow, so any part of a sequence is a sequence.
class Episode {
 public:
  explicit Episode(const Case& c)
      : c_(c), layout_(c.random.next()), unit_(max(c.device.alignment, 512)), queue_(c.queue) {
    const size_t devices = c.test.context.devices.size();
    for (size_t i = 0; i < max(2, min(4, 2 * devices)); ++i) queues_.add(add_queue(c, i % devices));
    pool_ = host(c, 12 * unit_);
    inbox_ = blank_host(c, 6 * unit_);
  }

  void perform(u64 seed) {
    enum Operation : u8 { write, read, copy, kernel, write_rect, read_rect, copy_rect, map, fill, migrate };
    constexpr Operation by_weight[] = {write, write,  write,      write,     read,      read,   copy,
                                       copy,  kernel, write_rect, read_rect, copy_rect, map,    map,
                                       map,   map,    fill,       fill,      migrate,   migrate};
    random_ = Random(seed);
    const Operation operation = random_.pick(by_weight);
    const Mem mem = any_view();
    const Mem range = range_in(mem, mem.size);
    if (!c_.ok() || (operation >= fill && c_.device.version < 120)) return;
    switch (operation) {
      case write: return write_to(range);
      case read: return read_from(range);
      case copy:
      case kernel: return copy_from_another(range, operation == kernel);
      case write_rect: return rect(mem, pool_, false);
      case read_rect: return rect(mem, inbox_, true);
      case copy_rect: return rect(mem, any_view(), false);
      case map: return map_and_touch(range);
      case fill: return fill_in(mem);
      case migrate: return move(mem);
    }
  }

  void check_all() {
    finish(here());
    for (const Mem& mem : Span(views_, buffer_count)) {
      if (mem.object != nullptr) verify(here(), mem, Route::transfer);
    }
  }

 private:
  Case here() const { return c_.on(queue_); }
  Mem any_view() { return view(random_.below(view_count)); }

  // Made when first used, so that a shrunk sequence has only what it needs.
  Mem view(size_t index) {
    Mem& mem = views_[index];
    if (mem.object != nullptr) return mem;
    Random own(layout_ + index);
    if (index >= buffer_count) {
      const Mem parent = view(index % buffer_count);
      return mem = sub_buffer(here(), index < 2 * buffer_count
                                          ? parent.part(unit_, 2 * unit_ + 5 * own.below(2))
                                          : parent.from(3 * unit_));
    }
    finish(here());
    const u64 size = 4 * unit_ + own.below(2 * unit_);
    return mem = buffer(here(), size, own.pick(placements).flags);
  }

  Mem range_in(const Mem& mem, u64 longest) {
    const u64 size = random_.one_in(6) ? min(mem.size, longest) : random_.size_up_to(min(mem.size, longest));
    const u64 offset = random_.below(mem.size - size + 1);
    return mem.part(random_.one_in(3) ? round_down(offset, 16) : offset, size);
  }

  // Picks the queue for the next command, and orders that behind the last: by its event if it has one.
  EnqueueOptions next(bool must_block = false) {
    Queue* queue = random_.one_in(2) ? queues_[0] : queues_[random_.below(queues_.size())];
    if (queue != queue_ && last_ == nullptr) finish(here());
    EnqueueOptions options =
        blocking(must_block || random_.one_in(3)).after(queue != queue_ ? last_ : nullptr);
    queue_ = queue;
    last_ = nullptr;
    options.flush = random_.one_in(2);
    return options.flush ? options.signal(last_) : options;
  }

  void write_to(const Mem& range) {
    const Mem from = pool_.part(random_.below(6 * unit_), range.size);
    const EnqueueOptions options = next();
    copy(here(), range, from, options);
  }

  void read_from(const Mem& range) {
    const Mem to = inbox_.from(random_.below(inbox_.size - range.size + 1));
    const EnqueueOptions options = next(true);
    store(c_, inbox_);
    copy(here(), to, range, options);
    verify(c_, inbox_);
  }

  void copy_from_another(const Mem& to, bool by_kernel) {
    const Mem from = range_in(any_view(), by_kernel ? min(to.size, 200) : to.size);
    if (c_.ok() && to.root().object == from.root().object) {
      // Within one memory a copy is defined only within one object, or between objects that do not overlap.
      const bool defined = to.object == from.object ? !overlap(to.offset, from.size, from.offset, from.size)
                                                    : !overlap(to.object->base, to.object->size,
                                                               from.object->base, from.object->size);
      if (by_kernel || !defined) return;
    }
    const EnqueueOptions options = next();
    by_kernel&& can_run(c_, kernels::routes) ? copy_by_kernel(here(), to, from, options)
                                             : copy(here(), to, from, options);
  }

  Window window_in(const Mem& mem, const Vec3& region) {
    const u64 row = region.x + 2 + random_.below(8);
    return {mem,
            {random_.below(3), random_.below(3), random_.below(2)},
            row,
            row * (region.y + 2 + random_.below(2))};
  }

  // Small enough for the smallest view.
  void rect(const Mem& mem, const Mem& other, bool reads) {
    const Vec3 region{random_.between(1, 11), random_.between(1, 3), random_.between(1, 3)};
    const Window own = window_in(mem, region);
    const Window theirs = window_in(other, region);
    if (!c_.ok() || other.root().object == mem.root().object) return;
    const EnqueueOptions options = next(reads);
    if (reads) store(c_, inbox_);
    copy_rect(here(), reads ? theirs : own, reads ? own : theirs, region, options);
    if (reads) verify(c_, inbox_);
  }

  void map_and_touch(const Mem& range) {
    const cl_map_flags flags = map_flags_in_turn(c_, random_.below(12));
    const EnqueueOptions for_map = next(true);
    const Mem mapping = map(here(), range, flags, for_map);
    use_mapping(here(), mapping, range_in(mapping, mapping.size));
    const EnqueueOptions for_unmap = next();
    unmap(here(), mapping, for_unmap);
  }

  void fill_in(const Mem& mem) {
    const u32 size = 1U << random_.below(7);
    const u64 count = random_.size_up_to(mem.size / size);
    const Mem range = mem.part(size * random_.below(mem.size / size - count + 1), size * count);
    const EnqueueOptions options = next();
    fill(here(), range, c_.fresh(), size, options);
  }

  void move(const Mem& mem) {
    const EnqueueOptions options = next();
    migrate(here(), mem, random_.one_in(2) ? 0 : CL_MIGRATE_MEM_OBJECT_HOST, options);
  }

  const Case& c_;
  u64 layout_;
  u64 unit_;
  Random random_;
  Queues queues_;
  Queue* queue_;  // that of the latest command
  Mem views_[view_count];
  Mem pool_;  // never changes, so a non-blocking write may take its time
  Mem inbox_;
  cl_event last_ = nullptr;
};

void random_operations(Test& test) {
  for (size_t number = 0; number < episodes; ++number) {
    run_case(test, {"episode_%zu", number}, [](const Case& c) {
      Episode episode(c);
      for (size_t step = 0; step < steps; ++step) {
        const u64 seed = c.random.next();
        if (c.takes_step(step)) episode.perform(seed);
      }
      episode.check_all();
    });
  }
}

constexpr Row rows[] = {
    {"transfer_model", "4000 random operations over buffers, queues and devices, against a model",
     need::devices(Group::any), random_operations},
};

}  // namespace

extern constexpr Suite transfer_model_tests = suite_of<rows, Rule::transfer_moves_bytes>;

}  // namespace clmemtest
