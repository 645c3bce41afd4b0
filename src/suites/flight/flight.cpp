// Commands that are in flight on a busy device: long chains of them, and releases of their operands.
#include "suites/common/load.hpp"
#include "suites/flight/memory_kinds.hpp"

namespace clmemtest {
namespace {

// How a chain passes its data on, and through which kind of memory.
struct Link {
  const char* name;
  CopyMethod method;
  MemoryKind intermediate;
};
constexpr Link link_types[] = {
    {"copy", CopyMethod::command, MemoryKind::buffer},
    {"kernel", CopyMethod::kernel, MemoryKind::buffer},
    {"rect", CopyMethod::rect, MemoryKind::buffer},
    {"constant", CopyMethod::constant_kernel, MemoryKind::buffer},
    {"image_copy", CopyMethod::command, MemoryKind::image},
    {"image_kernel", CopyMethod::kernel, MemoryKind::image},
    {"svm_kernel", CopyMethod::kernel, MemoryKind::coarse_svm},
};

struct ChainType {
  const char* name;
  u64 length;
  bool flushes;
  bool two_queues;
};

// Each step of the chain writes a patch into the data, copies the data through the intermediate object into
// the other buffer, and reads it into a log. The same three objects are used in every step, so a command that
// runs too early or too late changes what some read sees.
void run_chain(const Case& c, const Link& link, const ChainType& chain) {
  constexpr u64 size = 256;
  constexpr u64 patch_size = 45;
  const Case on_queue[] = {c, chain.two_queues ? c.on(add_queue(c)) : c};
  on_busy_and_idle_device(c, [&](BackgroundLoad& load) {
    const Mem ends[] = {buffer(c, size), buffer(c, size)};
    const Mem middle = make_memory(c, link.intermediate, size);
    const Mem patches = host(c, chain.length * patch_size);
    const Mem log = host(c, chain.length * size);
    cl_event last = nullptr;
    size_t commands = 0;
    const auto step = [&](CopyMethod method, const Mem& to, const Mem& from) {
      EnqueueOptions options = chain.two_queues ? chained(last) : non_blocking();
      options.flush = chain.flushes;
      copy_by(on_queue[commands++ / 3 % 2], method, to, from, options);
    };
    load.behind([&] {
      for (u64 i = 0; i < chain.length; ++i) {
        const Mem& from = ends[i % 2];
        const Mem& to = ends[1 - i % 2];
        step(CopyMethod::command, from.from(c.random.below(size - patch_size)),
             patches.part(i * patch_size, patch_size));
        step(link.method, middle, from);
        step(link.method, to, middle);
        step(CopyMethod::command, log.from(i * size), to);
      }
    });
    for (const Case& each : on_queue) finish_behind_marker(each);
    verify(c, log);
  });
}

void chains(Test& test) {
  static constexpr ChainType chain_types[] = {{"one_queue", 24, false, false},
                                              {"flushed", 24, true, false},
                                              {"two_queues", 24, true, true},
                                              {"long", 300, false, false}};
  for (const Link& link : link_types) {
    for (const ChainType& chain : chain_types) {
      if (chain.length > 100 && link.method != CopyMethod::command && !test.settings.full) continue;
      run_case(test,
               variation_if(&link != link_types && &chain != chain_types, {"%s.%s", link.name, chain.name}),
               [&](const Case& c) { run_chain(c, link, chain); });
    }
  }
}

// An object with the data of `source`, or with none if that is {}. No command is enqueued and nothing waits,
// so the device stays busy.
Mem create_without_commands(const Case& c, bool is_image, u64 size, const Mem& source) {
  const cl_mem_flags flags = source.object != nullptr ? copy_host : 0;
  return is_image ? create_image(c, pixel_format(), shape_2d_of(size), flags, {source}, untouched)
                  : create_buffer(c, size, flags, source, untouched);
}

// Objects are created, used and released before the device gets to their commands. If the driver reuses an
// object's memory too early, the pending read finds the successor's data, or the pending write overwrites it.
void release_while_busy(const Case& c, bool is_image, CopyMethod method, u64 size) {
  constexpr size_t most_cycles = 80;
  if (16 * size > c.budget.share(1) || size > c.budget.largest_host())
    return c.skip("the budget is too small for this size");
  const u64 cycles = clamp(min(c.budget.share(8), c.test.settings.full ? 64 * MiB : 256 * KiB) / size, 2,
                           c.test.settings.full ? most_cycles : 16);
  on_busy_and_idle_device(c, [&](BackgroundLoad& load) {
    const Mem source = host(c, size);
    List<Mem, most_cycles> results;
    List<Mem, most_cycles> successors;
    while (results.size() < cycles) results.add(buffer(c, size));
    load.behind([&] {
      for (u64 i = 0; i < cycles; ++i) {
        const Mem read = create_without_commands(c, is_image, size, source);
        const Mem& result = results[i];
        copy_by(c, method, result, read, non_blocking());
        const Mem written = create_without_commands(c, is_image, size, {});
        EnqueueOptions options = non_blocking();
        options.flush = i % 2 == 0;
        copy_by(c, method, written, result, options);
        release(c, read);
        release(c, written);
        successors.add(create_without_commands(c, is_image, size, source));
      }
    });
    finish_behind_marker(c);
    for (const Mem& mem : results) verify(c, mem, Path::transfer);
    for (const Mem& mem : successors) verify(c, mem, Path::transfer);
  });
}

void memory_reuse(Test& test, bool is_image) {
  for (u64 size = is_image ? pixel_size : 1; size <= (test.settings.full ? 16 * MiB : MiB); size *= 4) {
    for (const Link& link : Span(link_types, 2)) {
      // The copy kernel goes byte by byte, which is too slow for the large sizes.
      if (link.method == CopyMethod::kernel && size > (test.settings.full ? MiB : 4 * KiB)) continue;
      run_case(test, variation_if(size != 64, {"size_%llu.%s", size, link.name}),
               [&](const Case& c) { release_while_busy(c, is_image, link.method, size); });
    }
  }
}

constexpr Row rows[] = {
    {"flight_chains", "long chains of commands keep their order on a busy device, with no wait by the host",
     need::nothing, chains},
    {"flight_reuse_buffers", "a buffer of any size that is released while in use keeps its memory",
     need::nothing, with<memory_reuse, false>, Rule::object_lives_while_used},
    {"flight_reuse_images", "an image of any size that is released while in use keeps its memory",
     need::images, with<memory_reuse, true>, Rule::object_lives_while_used},
};

}  // namespace

extern constexpr Suite flight_tests{rows, Rule::commands_keep_order};

}  // namespace clmemtest
