#include "suites/common/episode.hpp"

#include "harness/enqueue/recording.hpp"
#include "harness/objects/svm.hpp"
#include "suites/common/load.hpp"

namespace clmemtest {
namespace {

constexpr u64 largest_window = 1024;

bool overlap(u64 a, u64 a_size, u64 b, u64 b_size) { return a < b + b_size && b < a + a_size; }

// Within one memory a copy is defined only within one object, or between sub-buffers that do not overlap.
bool apart(const Mem& to, const Mem& from) {
  if (to.object == from.object) return !overlap(to.offset, from.size, from.offset, from.size);
  return to.root().object != from.root().object ||
         !overlap(to.object->base, to.object->size, from.object->base, from.object->size);
}

class Episode {
 public:
  Episode(const Case& c, Style style, unsigned ingredients, cl_event gate)
      : c_(c),
        ingredients_(ingredients),
        schedule_(c, style, gate),
        cast_(c, schedule_, ingredients),
        inbox_(host(c, 48 * KiB + cast_.pool().size)),
        scripts_(c.random.next()) {}

  void perform(u64 seed) {
    enum Action : u8 { write, read, change, write_rect, read_rect, map, migrate, stall, replay, release };
    static constexpr Action by_weight[] = {
        write,  write, write, write, read, read,  read,    change,     change,    change, change,  change,
        change, map,   map,   map,   map,  stall, migrate, write_rect, read_rect, replay, release, migrate};
    random_ = Random(seed);
    const Action action = random_.pick(by_weight);
    if (action == replay) return replay_any();
    if (action == release) return has(with_releases) ? cast_.release_any(random_) : void();
    const Mem mem = cast_.any(random_);
    if (!c_.ok()) return;
    switch (action) {
      case write: return write_to(range_in(mem, mem.size));
      case read: return read_from(range_in(mem, mem.size));
      case change: return change_on_device(mem, cast_.any(random_));
      case write_rect: return rect(mem, cast_.pool());
      case read_rect: return read_rect_from(mem);
      case map: return map_and_touch(range_in(mem, mem.size));
      case migrate: return send_away(mem);
      default: return hold_up(mem);
    }
  }

  void check_all() {
    schedule_.finish_all();
    verify(c_, inbox_);
    cast_.verify_all();
  }

  void flush_all() const { schedule_.flush_all(); }

 private:
  struct Script {
    Recording recording;
    Mem objects[2];
    bool replayed = false;
  };

  bool has(Ingredient ingredient) const { return (ingredients_ & ingredient) != 0; }
  Case here() const {
    return scripted_ != nullptr ? c_.on(schedule_.queue_for_recordings()) : schedule_.here();
  }

  // It picks the queue, so it comes before here().
  EnqueueOptions next(const Mem& to, const Mem& from, unsigned demands = Schedule::any) {
    if (scripted_ == nullptr) return schedule_.next(random_, to, from, demands);
    EnqueueOptions options = *scripted_;
    if (has_point_) options.after_point(point_);
    has_point_ = true;
    return options.signal_point(point_);
  }

  // Whole units, and in an image part of a row. Empty if `longest` is less than a unit.
  Mem range_in(const Mem& mem, u64 longest, u64 unit = 1) {
    Mem room = mem;
    if (mem.is(image_kind)) {
      const u64 row = mem.object->row_bytes();
      room = mem.part(round_down(random_.below(mem.size), row), row);
      unit = pixel_size;
    }
    const u64 most = min(room.size, longest) / unit;
    const u64 count = most == 0 || random_.one_in(6) ? most : random_.size_up_to(most);
    const u64 offset = random_.below(room.size / unit - count + 1) * unit;
    return room.part(random_.one_in(3) ? round_down(offset, 16) : offset, count * unit);
  }

  void transfer(Way way, const Mem& to, const Mem& from) {
    const EnqueueOptions options = next(to, from);
    move(here(), way, to, from, options);
  }

  void write_to(const Mem& range) {
    transfer(Way::copy, range, cast_.pool().part(random_.below(cast_.pool().size / 2), range.size));
  }

  // Each read has a place of its own in the inbox, where it is checked at the end, and at once if it blocks.
  void receive(u64 size, Callback<void(const Mem&)> read) {
    const Mem place = inbox_.part(received_ + random_.below(16), size);
    if (place.offset + size > inbox_.size) return;
    received_ = place.offset + size;
    read(place);
  }

  void read_from(const Mem& range) {
    receive(range.size, [&](const Mem& place) {
      const EnqueueOptions options = next(place, range);
      copy(here(), place, range, options);
      if (options.blocking) verify(c_, place);
    });
  }

  void read_rect_from(const Mem& mem) {
    receive(largest_window, [&](const Mem& place) { rect(place, mem); });
  }

  // All that a command buffer can record too.
  void change_on_device(const Mem& mem, const Mem& other) {
    enum Change : u8 { by_copy, by_kernel, by_constant, by_rect, by_fill };
    static constexpr Change by_weight[] = {by_copy,     by_copy, by_copy, by_kernel, by_kernel,
                                           by_constant, by_rect, by_fill, by_fill};
    const Change change = random_.pick(by_weight);
    if (!c_.ok()) return;
    if (change == by_fill) return fill_in(mem);
    const bool related = mem.root().object == other.root().object;
    if (change == by_rect) return related ? void() : rect(mem, other);
    // A kernel goes byte by byte, which some devices interpret.
    const u64 unit = mem.is(image_kind) || other.is(image_kind) ? pixel_size : 1;
    Mem to = range_in(mem, change == by_copy ? mem.size : 320, unit);
    Mem from = range_in(other, to.size, unit);
    Way way = change == by_copy || related ? Way::copy : change == by_kernel ? Way::kernel : Way::constant;
    if (!can_move(c_, way, to, from)) way = way == Way::copy ? Way::kernel : Way::copy;
    // The buffer's offset in a copy with an image has tests of its own. A mistake in it wrecks a driver's
    // heap.
    if (way == Way::copy && to.is(image_kind) != from.is(image_kind))
      (to.is(image_kind) ? from : to).offset = 0;
    if (apart(to, from) && can_move(c_, way, to, from)) transfer(way, to, from);
  }

  void fill_in(const Mem& mem) {
    if (c_.device.version < 120) return;
    const u32 size = 1U << random_.below(7);
    const Mem range = range_in(mem, mem.size, size);
    const Pattern pattern = Pattern::from_key(random_.next());
    const EnqueueOptions options = next(range, range);
    fill_any(here(), range, pattern, size, options);
  }

  // Within 512 bytes of a buffer, or largest_window of host memory.
  Window window_in(const Mem& mem, const Vec3& region, bool of_pixels) {
    if (mem.is(image_kind)) {
      const Vec3& extent = mem.object->shape.extent;
      return {mem,
              {random_.below(extent.x - region.x + 1), random_.below(extent.y - region.y + 1),
               random_.below(extent.z - region.z + 1)}};
    }
    if (of_pixels && !mem.on_host()) return {mem};
    if (of_pixels) return {mem, {}, random_.one_in(2) ? 0 : pixel_size * (region.x + random_.below(3))};
    const u64 row = region.x + 2 + random_.below(8);
    return {mem,
            {random_.below(3), random_.below(3), random_.below(2)},
            row,
            row * (region.y + 2 + random_.below(2))};
  }

  void rect(const Mem& to, const Mem& from) {
    const bool of_pixels = to.is(image_kind) || from.is(image_kind);
    Vec3 region{random_.between(1, of_pixels ? 5 : 11), random_.between(1, 3),
                random_.between(1, of_pixels ? 2 : 3)};
    for (const Mem& mem : {to, from}) {
      if (!mem.on_host() && mem.handle() == nullptr) return;
      const Vec3& extent = mem.object->shape.extent;
      if (mem.is(image_kind)) region = {region.x, min(region.y, extent.y), min(region.z, extent.z)};
    }
    const Window target = window_in(to, region, of_pixels);
    const Window source = window_in(from, region, of_pixels);
    const EnqueueOptions options = next(to, from);
    (of_pixels ? copy_pixels : copy_rect)(here(), target, source, region, options);
    if (to.on_host() && options.blocking) verify(c_, to);
  }

  // A mapping's pointer must not be used before the map is complete, so it takes a host that waits.
  void map_and_touch(const Mem& range) {
    if (range.kind().map == nullptr || !schedule_.host_may_wait()) return;
    const cl_map_flags flags = map_flags_in_turn(c_, random_.below(12));
    const EnqueueOptions for_map = next(range, range, Schedule::blocks);
    const Mem mapping = map(here(), range, flags, for_map);
    if (c_.ok())
      use_mapping(here(), mapping, range.is(image_kind) ? mapping : range_in(mapping, mapping.size));
    const EnqueueOptions for_unmap = next(range, range);
    unmap(here(), mapping, for_unmap);
  }

  void send_away(const Mem& mem) {
    if (!cast_.migrates(mem)) return;
    const EnqueueOptions options = next(mem, mem);
    migrate(here(), mem, random_.one_in(2) ? 0 : CL_MIGRATE_MEM_OBJECT_HOST, options);
  }

  // What comes next for this memory has to wait for a while, and a command that does not will show.
  void hold_up(const Mem& mem) {
    if (ballast_.object == nullptr) ballast_ = blank_ballast(c_);
    const EnqueueOptions options = next(ballast_, mem, Schedule::writes_both);
    work_on(here(), ballast_.part(0, ballast_.size / 4), options);
  }

  // The same commands each time: into the command buffer, or only into the model.
  void run_script(const Script& script, u64 seed, const EnqueueOptions& options) {
    random_ = Random(seed);
    scripted_ = &options;
    has_point_ = false;
    // Where a second command of those hangs a driver, the first alone crashes it, which takes less time.
    const size_t length = has(on_buffer_images) ? 1 : 4;
    for (size_t i = 0; i < length; ++i) change_on_device(script.objects[i % 2], script.objects[1 - i % 2]);
    scripted_ = nullptr;
  }

  void replay_any() {
    if (!has(with_replays) || !c_.device.has(command_buffers | command_buffer_version_known)) return;
    const size_t index = random_.below(count_of(recorded_));
    Random queueing(random_.next());
    Script& script = recorded_[index];
    if (script.recording.handle == nullptr) record(script, scripts_ + index);
    if (script.recording.handle == nullptr) return;
    if (script.replayed && !c_.device.has(queued_replays)) {
      if (!schedule_.host_may_wait()) return;
      schedule_.finish_all();
    }
    script.replayed = true;
    replay(c_, script.recording,
           schedule_.next(queueing, script.objects[0], script.objects[1],
                          Schedule::writes_both | Schedule::first_queue));
    run_script(script, scripts_ + index, predicted());
  }

  void record(Script& script, u64 seed) {
    Random own(~seed);
    for (Mem& mem : script.objects) {
      mem = cast_.any(own);
      if (mem.handle() == nullptr && !(mem.is(svm_kind) && c_.device.has(recorded_svm))) return;
      if (mem.is(image_kind) && mem.object->parent != nullptr && !has(on_buffer_images)) return;
      cast_.keep(mem);
    }
    Queues one;
    one.add(schedule_.queue_for_recordings());
    script.recording = start_recording(c_, one);
    run_script(script, seed, recorded(script.recording));
    finalize(c_, script.recording);
  }

  const Case& c_;
  const unsigned ingredients_;
  Schedule schedule_;
  Cast cast_;
  const Mem inbox_;
  u64 received_ = 0;
  Mem ballast_;
  Random random_;
  const u64 scripts_;  // the first of their seeds
  Script recorded_[4];
  const EnqueueOptions* scripted_ = nullptr;
  ext::SyncPoint point_ = 0;  // of the command that was recorded last
  bool has_point_ = false;
};

void take_steps(const Case& c, Episode& episode, size_t steps, const Gate* while_shut = nullptr) {
  for (size_t step = 0; step < steps && (while_shut == nullptr || while_shut->is_closed()); ++step) {
    const u64 seed = c.random.next();
    if (c.takes_step(step)) episode.perform(seed);
  }
}

// False if the gate had to open before the graph was whole. A `hasty` play is given up then.
bool play_behind(Gate& gate, const Case& c, unsigned ingredients, size_t steps, bool hasty) {
  Episode episode(c, Style::gated, ingredients, gate.event());
  take_steps(c, episode, steps, hasty ? &gate : nullptr);
  episode.flush_all();
  const bool stayed_shut = gate.is_closed();
  gate.hold();
  gate.open();
  episode.check_all();
  return stayed_shut;
}

// Some drivers block in a call until the gate opens. To tell that from a slow call by waiting takes seconds,
// in each worker. So the episode is tried with little patience, and with more, until the gate stays shut or
// has twice in a row set the same step free. True if the episode is done.
bool play_hastily(const Case& c, unsigned ingredients, size_t steps) {
  bool& blocks = c.test.session.blocks_on_gates;
  const Random start = c.random;
  u32 freed_step = 0;
  // A trace is to be the same in each run.
  for (double patience = 0.02; patience < 1 && !blocks && !tracing() && c.ok(); patience *= 4) {
    const Scope scope(c);
    Gate gate(c, 0);
    gate.open_after_stall(patience);
    if (play_behind(gate, c, ingredients, steps, true)) return true;
    const u32 step = gate.freed_a_call() ? c.test.session.worker_status.current.steps : 0;
    blocks = step != 0 && step == freed_step;
    freed_step = step;
    c.random = start;
  }
  return !c.ok();
}

}  // namespace

void play_episode(const Case& c, Style style, unsigned ingredients, size_t steps) {
  if (style != Style::gated) {
    Episode episode(c, style, ingredients, nullptr);
    take_steps(c, episode, steps);
    return episode.check_all();
  }
  // Nothing but events may be released while a user event is unset.
  ingredients &= ~with_releases;
  if (play_hastily(c, ingredients, steps)) return;
  Gate gate(c, 0);
  if (!play_behind(gate, c, ingredients, steps, false)) c.test.session.blocks_on_gates = true;
}

}  // namespace clmemtest
