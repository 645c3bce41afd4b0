// Work that is still under way on a busy device: long chains, releases, and every way of waiting for it.
#include <atomic>

#include "base/system.hpp"
#include "suites/common/load.hpp"
#include "suites/common/samples.hpp"
#include "suites/common/sites.hpp"

namespace clmemtest {
namespace {

struct Hop {
  const char* name;
  Way way;
  Site through;
};
constexpr Hop hops[] = {
    {"copy", Way::copy, Site::buffer},
    {"kernel", Way::kernel, Site::buffer},
    {"rect", Way::rect, Site::buffer},
    {"constant", Way::constant, Site::buffer},
    {"image_copy", Way::copy, Site::image},
    {"image_kernel", Way::kernel, Site::image},
    {"svm_kernel", Way::kernel, Site::coarse_svm},
};

struct Chain {
  const char* name;
  u64 links;
  bool flushes;
  bool two_queues;
};

// Each link writes a patch, hands all the data on twice and reads it. Three objects are used over and over,
// so a command that comes too early or too late changes what some read sees.
void run_chain(const Case& c, const Hop& hop, const Chain& chain) {
  constexpr u64 size = 256;
  constexpr u64 patch = 45;
  const Case lanes[] = {c, chain.two_queues ? c.on(add_queue(c)) : c};
  idle_then_busy(c, [&](Load& load) {
    const Mem ends[] = {buffer(c, size), buffer(c, size)};
    const Mem middle = memory_in(c, hop.through, size);
    const Mem patches = host(c, chain.links * patch);
    const Mem log = host(c, chain.links * size);
    cl_event last = nullptr;
    size_t commands = 0;
    const auto step = [&](Way way, const Mem& to, const Mem& from) {
      EnqueueOptions options = chain.two_queues ? chained(last) : non_blocking();
      options.flush = chain.flushes;
      move(lanes[commands++ / 3 % 2], way, to, from, options);
    };
    load.behind([&] {
      for (u64 i = 0; i < chain.links; ++i) {
        const Mem& from = ends[i % 2];
        const Mem& to = ends[1 - i % 2];
        step(Way::copy, from.from(c.random.below(size - patch)), patches.part(i * patch, patch));
        step(hop.way, middle, from);
        step(hop.way, to, middle);
        step(Way::copy, log.from(i * size), to);
      }
    });
    for (const Case& lane : lanes) drain(lane);
    verify(c, log);
  });
}

void chains(Test& test) {
  static constexpr Chain sorts[] = {{"one_queue", 24, false, false},
                                    {"flushed", 24, true, false},
                                    {"two_queues", 24, true, true},
                                    {"long", 300, false, false}};
  for (const Hop& hop : hops) {
    for (const Chain& chain : sorts) {
      if (chain.links > 100 && hop.way != Way::copy && !test.settings.full) continue;
      run_case(test, {"%s.%s", hop.name, chain.name}, [&](const Case& c) { run_chain(c, hop, chain); });
    }
  }
}

// With data from `source` or with none, and without a command or a wait.
Mem create_at_once(const Case& c, bool is_image, u64 size, const Mem& source) {
  const cl_mem_flags flags = source.object != nullptr ? copy_host : 0;
  return is_image ? create_image(c, pixel_format(), plane_of(size), flags, {source}, untouched)
                  : create_buffer(c, size, flags, source, untouched);
}

// Objects are made, used and released while the device has yet to get to them. If one's memory is handed out
// again too soon, its reader finds the successor's data, or its writer overwrites that.
void churn(const Case& c, bool is_image, Way way, u64 size) {
  constexpr size_t most_cycles = 80;
  if (16 * size > c.budget.share(1) || size > c.budget.largest_host())
    return c.skip("the budget is too small for this size");
  const u64 cycles = clamp(min(c.budget.share(8), c.test.settings.full ? 64 * MiB : 256 * KiB) / size, 2,
                           c.test.settings.full ? most_cycles : 16);
  idle_then_busy(c, [&](Load& load) {
    const Mem source = host(c, size);
    List<Mem, most_cycles> slots;
    List<Mem, most_cycles> survivors;
    while (slots.size() < cycles) slots.add(buffer(c, size));
    load.behind([&] {
      for (u64 i = 0; i < cycles; ++i) {
        const Mem read = create_at_once(c, is_image, size, source);
        const Mem& slot = slots[i];
        move(c, way, slot, read, non_blocking());
        const Mem written = create_at_once(c, is_image, size, {});
        EnqueueOptions options = non_blocking();
        options.flush = i % 2 == 0;
        move(c, way, written, slot, options);
        release(c, read);
        release(c, written);
        survivors.add(create_at_once(c, is_image, size, source));
      }
    });
    drain(c);
    for (const Mem& mem : slots) verify(c, mem, Path::transfer);
    for (const Mem& mem : survivors) verify(c, mem, Path::transfer);
  });
}

void reuse(Test& test, bool is_image) {
  for (u64 size = is_image ? pixel_size : 1; size <= (test.settings.full ? 16 * MiB : MiB); size *= 4) {
    for (const Hop& hop : Span(hops, 2)) {
      // A kernel goes byte by byte.
      if (hop.way == Way::kernel && size > (test.settings.full ? MiB : 4 * KiB)) continue;
      run_case(test, {"size_%llu.%s", size, hop.name},
               [&](const Case& c) { churn(c, is_image, hop.way, size); });
    }
  }
}

enum class Wait : u8 {
  finish,
  flush_finish,
  event,
  event_list,
  marker,
  other_queue,
  later_read,
  polling,
  callback
};
constexpr const char* wait_names[] = {"finish",      "flush_finish", "event",   "event_list", "marker",
                                      "other_queue", "later_read",   "polling", "callback"};

// The pauses grow without end, so what never happens is reported as a hang.
void sleep_until(const Case& c, Callback<bool()> done) {
  const TimingDependent timing_dependent;
  for (double pause = 10e-6; c.ok() && !done(); pause *= 1.25) sleep_for(pause);
}

void await_callback(const Case& c, cl_event event) {
  // Static, because a callback may come after its case has failed.
  static std::atomic<void*> called_with;
  static uintptr_t ticket = 0;
  void* const own = reinterpret_cast<void*>(++ticket);  // NOLINT(performance-no-int-to-ptr)
  if (!c.ok()) return;
  check(c, api.clSetEventCallback(
               event, CL_COMPLETE, [](cl_event, cl_int, void* data) { called_with = data; }, own));
  flush(c);
  trace("called %s", name_of_handle(event).text().c_str());
  sleep_until(c, [&] { return called_with == own; });
}

// A command that has nothing to do with the one that is waited for.
struct Errand {
  Mem to;
  Mem from;
  Queue* other_queue = nullptr;
  cl_event long_over = nullptr;
};

void wait_by(const Case& c, Wait wait, cl_event done, const Errand& errand) {
  cl_event second = nullptr;
  switch (wait) {
    case Wait::flush_finish: flush(c); [[fallthrough]];
    case Wait::finish: return finish(c);
    case Wait::event: return wait_for(c, done);
    case Wait::event_list: {
      const cl_event list[] = {errand.long_over, done, errand.long_over};
      if (c.ok()) check(c, api.clWaitForEvents(count_of(list), list));
      return;
    }
    case Wait::marker: marker(c, non_blocking().signal(second)); return wait_for(c, second);
    case Wait::other_queue:
      flush(c);
      copy(c.on(errand.other_queue), errand.to, errand.from, non_blocking().after(done));
      return finish(c.on(errand.other_queue));
    case Wait::later_read: return copy(c, errand.to, errand.from);
    case Wait::polling:
      flush(c);
      trace("poll %s", name_of_handle(done).text().c_str());
      return sleep_until(c, [&] { return is_complete(c, done); });
    case Wait::callback: return await_callback(c, done);
  }
}

struct Delivery {
  const char* name;
  Site to;
  Site from;
  Way way = Way::copy;
  bool maps = false;
};
constexpr Delivery deliveries[] = {
    {"read", Site::host, Site::buffer},
    {"read_image", Site::host, Site::image},
    {"write", Site::buffer, Site::host},
    {"map", Site::buffer, Site::buffer, Way::copy, true},
    {"map_use_host_ptr", Site::use_host_buffer, Site::buffer, Way::copy, true},
    {"kernel_to_fine_svm", Site::fine_svm, Site::buffer, Way::kernel},
};

void deliver(const Case& c, const Delivery& delivery, Wait wait) {
  constexpr u64 size = 4 * KiB;
  Errand errand{host(c, 16), buffer(c, 16)};
  if (wait == Wait::other_queue) errand.other_queue = add_queue(c);
  copy(c, errand.to, errand.from, blocking().signal(errand.long_over));
  idle_then_busy(c, [&](Load& load) {
    Mem to = memory_in(c, delivery.to, size);
    const Mem from = memory_in(c, delivery.from, size);
    cl_event done = nullptr;
    EnqueueOptions options = non_blocking();
    // A driver may take a cheaper path for a command without an event.
    if (wait > Wait::flush_finish && wait != Wait::marker && wait != Wait::later_read) options.signal(done);
    load.behind([&] {
      move(c, delivery.way, to, from, delivery.maps ? non_blocking() : options);
      if (delivery.maps) to = map(c, to, CL_MAP_READ, options);
    });
    wait_by(c, wait, done, errand);
    // After a write the host may use its memory again.
    if (from.on_host()) store(c, from);
    verify(c, from.on_host() ? to : seen_by_host(c, to));
  });
}

void waits(Test& test) {
  for (size_t i = 0; i < count_of(wait_names); ++i) {
    const auto wait = static_cast<Wait>(i);
    for (const Delivery& delivery : deliveries) {
      // A status is no synchronization point. Only reads, writes and maps promise more.
      const bool promised = wait != Wait::polling || delivery.way != Way::kernel;
      if (promised && (wait != Wait::marker || test.device.version >= 120))
        run_case(test, {"%s.%s", wait_names[i], delivery.name},
                 [&](const Case& c) { deliver(c, delivery, wait); });
    }
  }
}

// A driver may keep to itself what waits for a gate, and go another way once that is on the device. When the
// command's event is complete, so is the copy that it waited for, and a third queue must see its data.
void wait_for_running_work(const Case& c, Op op) {
  const Case other = c.on(add_queue(c));
  const Case reader = c.on(add_queue(c));
  idle_then_busy(c, [&](Load& load) {
    Sample sample(c, op, 4 * KiB);
    const Mem& operand = sample.from.object != nullptr && !sample.from.on_host() ? sample.from : sample.to;
    const Mem witness = similar_object(c, operand);
    const Mem news = similar_object(c, operand);
    load.behind([&] {
      cl_event last = nullptr;
      copy(c, witness, news, chained(last));
      sample.run(other, chained(last));
      const CallId call = c.verdict.suspect;
      wait_for(other, last);
      if (!c.ok()) return;
      verify(reader, witness, Path::transfer);
      if (c.verdict.wrong_data) c.blame(call);
    });
    sample.conclude(other);
  });
}

void wait_lists(Test& test) {
  for_each_op_case(test, Operands::buffers, &wait_for_running_work);
  if (test.device.has(images)) for_each_op_case(test, Operands::images, &wait_for_running_work);
  if (test.device.has(svm_coarse)) for_each_op_case(test, Operands::svm, &wait_for_running_work);
}

constexpr Row rows[] = {
    {"flight_chains", "long chains of commands keep their order on a busy device, with no wait",
     need::nothing, chains, Rule::commands_keep_order},
    {"flight_reuse_buffers", "a buffer of any size that is released under pending work keeps its memory",
     need::nothing, with<reuse, false>, Rule::object_lives_while_used},
    {"flight_reuse_images", "an image of any size that is released under pending work keeps its memory",
     need::images, with<reuse, true>, Rule::object_lives_while_used},
    {"flight_waits", "after every way of waiting for a busy device, the data is there", need::nothing, waits},
    {"flight_wait_lists", "no command ends before one that it waits for on a busy device", need::nothing,
     wait_lists, Rule::commands_keep_order},
};

}  // namespace

extern constexpr Suite flight_tests{rows, Rule::wait_delivers_data};

}  // namespace clmemtest
