// Shared virtual memory (SVM), in each granularity that the device offers.
#include "harness/objects/svm.hpp"

#include "suites/common/samples.hpp"
#include "suites/common/sizes.hpp"
#include "suites/pointers/pointer_walk.hpp"

namespace clmemtest {
namespace {

Mem svm(const Case& c, u64 size, Capability grain) {
  if (grain == svm_system) return filled(c, blank_system_svm(c, size));
  return filled(
      c, blank_svm(c, size, CL_MEM_READ_WRITE | (grain == svm_fine ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0)));
}

// On coarse-grained SVM the harness takes Path::direct as a map.
Path random_host_path(const Case& c) { return c.random.one_in(2) ? Path::direct : Path::transfer; }

void copies(Test& test, Capability grain) {
  for_each_range(test, [&](const Case& c, const CopyRange& range) {
    const Mem first = svm(c, range.from_object_size(), grain);
    const Mem second = svm(c, range.to_object_size(), grain);
    const Mem block = host(c, range.size + 3);
    const Mem stages[] = {block.from(3), first.part(range.from_offset, range.size),
                          second.part(range.to_offset, range.size), block.part(1, range.size)};
    for (size_t i = 1; i < count_of(stages); ++i) {
      enqueue_and_wait(c, range.turn % 2 == 0,
                       [&](const EnqueueOptions& options) { copy(c, stages[i], stages[i - 1], options); });
      if (i == 1) store(c, block);
      verify(c, stages[i].whole(), Path::direct);
    }
    verify(c, first, Path::transfer);
  });
}

// A fill of system memory is legal too (OpenCL-Docs issue 1358).
void fills(Test& test, Capability grain) {
  for_each_range(test, [&](const Case& c, const CopyRange& range) {
    const u32 size = largest_type_size(c.device) >> range.turn % (c.device.has(long_integers) ? 8 : 7);
    const u64 offset = round_up(range.to_offset, size);
    const Mem mem = svm(c, offset + round_up(range.size, size) + range.tail, grain);
    fill(c, mem.part(offset, round_up(range.size, size)), c.new_pattern(), size);
    verify(c, mem, random_host_path(c));
  });
}

void map_and_touch(const Case& c, const Mem& range, cl_map_flags flags, bool blocks) {
  Mem mapping;
  enqueue_and_wait(c, blocks,
                   [&](const EnqueueOptions& options) { mapping = map(c, range, flags, options); });
  check_and_write_mapping(c, mapping, flags == CL_MAP_WRITE ? mapping.from(range.size / 2) : mapping);
  unmap(c, mapping);
}

// The specification leaves open whether system memory can be mapped (OpenCL-Docs issue 1621), so this tries
// it.
bool maps_system_memory(const Case& c) {
  return passes_quietly(c, [](const Case& probe) {
    const Mem mem = svm(probe, 64, svm_system);
    Mem mapping;
    enqueue_and_wait(probe, false,
                     [&](const EnqueueOptions& options) { mapping = map(probe, mem, CL_MAP_READ, options); });
    unmap(probe, mapping);
  });
}

void maps(Test& test, Capability grain) {
  for_each_range(test, [&](const Case& c, const CopyRange& range) {
    if (grain == svm_system && !maps_system_memory(c))
      return c.skip("the driver does not map system memory, which the specification leaves open");
    const Mem mem = svm(c, range.to_object_size(), grain);
    store(c, mem, Path::transfer);
    map_and_touch(c, mem.part(range.to_offset, range.size), map_flags_in_turn(c, c.random.below(4)),
                  range.turn % 2 == 0);
    verify(c, mem, Path::transfer);
  });
}

// A size of 0 means the whole allocation.
void migrate_ranges(const Case& c, Capability grain, cl_mem_migration_flags flags, u64 size) {
  const Queues queues = add_queues(c);
  const Mem all[] = {svm(c, 20000, grain), svm(c, 4097, grain), svm(c, 1, grain)};
  for (size_t device = 0; device < 2; ++device) {
    for (const Mem& mem : all) store(c.on(queues[device % queues.size()]), mem, c.random.pick(all_paths));
    const Case next = c.on(queues[(device + 1) % queues.size()]);
    const Mem ranges[] = {all[0].part(c.random.below(9000), size), all[1], all[2]};
    migrate(next, ranges, flags);
    for (const Mem& mem : all) verify(next, mem, c.random.pick(all_paths));
  }
}

void migrations(Test& test, Capability grain) {
  for (const bool to_host : {false, true}) {
    for (const u64 size : {0, 5000}) {
      run_case(test, {"%s.size_%llu", to_host ? "to_host" : "to_device", size}, [&](const Case& c) {
        migrate_ranges(c, grain, to_host ? CL_MIGRATE_MEM_OBJECT_HOST : 0, size);
      });
    }
  }
}

void with_kernels(Test& test, Capability grain) {
  for (const u64 size : {1, 4096, 20003}) {
    run_case(test, {"size_%llu", size}, [&](const Case& c) {
      const Mem mem = svm(c, size, grain);
      for (const Path path : {Path::direct, Path::transfer}) {
        verify(c, mem, Path::kernel);
        store(c, mem, Path::kernel);
        verify(c, mem, path);
        store(c, mem, path);
      }
    });
  }
  run_case(test, "inner_pointers", [&](const Case& c) {
    const Mem mem = svm(c, 4 * KiB, grain);
    Kernel(c, kernels::copy_bytes).arg(mem.from(2001)).arg(mem.from(77)).range(500).arg(0, 0, 0, 0).launch();
    track_copy(c, mem.from(2001), mem.part(77, 500));
    mark_written(c, mem, Path::kernel);
    verify(c, mem, Path::direct);
  });
}

void pointers(const Case& c, Capability grain) {
  const Mem nodes = svm(c, pointer_walk_size, grain);
  const Mem payloads[] = {svm(c, pointer_walk_size, grain), svm(c, pointer_walk_size, grain)};
  walk_pointers(c, nodes, payloads, [&](Kernel& kernel) {
    if (grain != svm_system) kernel.uses_svm(payloads);
  });
}

void large_sizes(Test& test) {
  for_each_large_size(test, min(test.budget.share(2), 4 * GiB + MiB), [](const Case& c, u64 size) {
    const Mem from = svm(c, size, svm_coarse);
    const Mem to = svm(c, size, svm_coarse);
    copy(c, to.from(16), from.part(32, size - 48));
    verify(c, to);
    fill(c, from.part(64, round_down(size - 65, 64)), c.new_pattern(), 64);
    verify(c, from, Path::map);
  });
}

// Several allocations are live at once, so that they cannot all be aligned by luck.
void alignments(Test& test) {
  const u32 largest = largest_type_size(test.device);
  for (u32 alignment = 0; alignment <= largest; alignment = max(1, 2 * alignment)) {
    run_case(test, {"align_%u", alignment}, [&](const Case& c) {
      List<Mem, 4> live;
      for (const u64 size : {1, 200, 1, 17}) {
        void* pointer = live.add(blank_svm(c, size, CL_MEM_READ_WRITE, alignment)).pointer();
        const u32 promised = alignment != 0 ? alignment : largest;
        if (c.ok()) trace("aligned %s %u", live.last().name().c_str(), promised);
        c.expect(reinterpret_cast<uintptr_t>(pointer) % promised == 0, Rule::svm_is_aligned,
                 "clSVMAlloc returned %p for alignment %u", pointer, alignment);
        store(c, live.last());
      }
      for (const Mem& mem : live) verify(c, mem, Path::map);
    });
  }
}

void buffer_on_svm(Test& test) {
  for (const Path path : all_paths) {
    run_case(test, {"by_%s", path_name(path)}, [&](const Case& c) {
      const Mem shared = svm(c, 5000, svm_coarse);
      const Mem mem = create_buffer(c, shared.size, use_host, shared);
      verify(c, mem, path);
      store(c, mem, path);
      track_copy(c, shared, mem);
      verify(c, shared, Path::map);
      store(c, shared, Path::map);
      track_copy(c, mem, shared);
      verify(c, mem, path);
    });
  }
}

// The callback of clEnqueueSVMFree may come after its case has ended, so all that it reports is one word of
// new_callback_count(). This is the word for a freed pointer: its low bits, and never 0.
u32 report_for(const void* pointer) { return static_cast<u32>(reinterpret_cast<uintptr_t>(pointer)) | 1; }

void CL_CALLBACK report_free(cl_command_queue /*queue*/, cl_uint count, void** list, void* report) {
  *static_cast<std::atomic<u32>*>(report) = report_for(count == 1 ? list[0] : nullptr);
}

// Given a callback, the driver leaves the freeing to it. Ours frees nothing, so the scope still owns `mem`.
const std::atomic<u32>& enqueue_free(const Case& c, const Mem& mem,
                                     const EnqueueOptions& options = default_options) {
  std::atomic<u32>& report = new_callback_count();
  List<void*, 1> list;
  list.add(mem.pointer());
  submit(c, options, [&](const Command& command) {
    return command.enqueue(api.clEnqueueSVMFree, 1, command.keep_argument(list), report_free, &report);
  });
  return report;
}

void await_free(const Case& c, const Mem& mem, const std::atomic<u32>& report) {
  finish(c);
  if (c.ok()) trace("destroyed %s", mem.name().c_str());
  c.expect(c.ok() && await_callbacks(c, report, 1), Rule::released_object_is_destroyed,
           "the callback of clEnqueueSVMFree never came");
}

void free_behind_a_copy(const Case& c, bool reuses_list) {
  const Mem rehearsed = svm(c, 4 * KiB, svm_coarse);
  const Mem freed = svm(c, rehearsed.size, svm_coarse);
  const Mem destination = svm(c, rehearsed.size, svm_coarse);
  Gate gate(c, seconds_to_run(c, [&] { await_free(c, rehearsed, enqueue_free(c, rehearsed)); }));
  copy(c, destination, freed, non_blocking().after(gate.event()));
  gate.arm();
  EnqueueOptions options;
  options.reuses_arguments = reuses_list;
  const std::atomic<u32>& report = enqueue_free(c, freed, options);
  gate.hold();
  if (c.ok()) trace("alive %s", freed.name().c_str());
  c.expect(report == 0 || !gate.is_closed(), Rule::commands_keep_order,
           "the memory was freed before an earlier command had used it");
  gate.open();
  await_free(c, freed, report);
  if (c.ok()) trace("freed %s", freed.name().c_str());
  c.expect(report == report_for(freed.pointer()), Rule::svm_free_copies_list,
           "the callback of clEnqueueSVMFree did not get the pointer %p that the list held at the call",
           static_cast<void*>(freed.pointer()));
  verify(c, destination);
}

void enqueued_free(Test& test) {
  run_case(test, "order", [](const Case& c) {
    in_several_trials(c, [](const Case& trial) { free_behind_a_copy(trial, false); });
  });
  run_case(test, "list_reuse", [](const Case& c) { free_behind_a_copy(c, true); });
}

void errors(Test& test) {
  const auto run = [&](const CaseName& name, Callback<void(const Case&, const Mem&)> command) {
    run_case(test, name, [&](const Case& c) {
      const Mem mem = svm(c, 1024, svm_coarse);
      command(c, mem);
      verify(c, mem);
    });
  };
  for (const u64 to : {100, 199, 1}) {
    run({"copy.from_100.to_%llu", to}, [&](const Case& c, const Mem& mem) {
      copy(c, mem.from(to), mem.part(100, 100), refused(CL_MEM_COPY_OVERLAP));
    });
  }
  const auto refuses_fill = [&](const BadRange& range, u32 pattern_size) {
    run({"fill.%s", range.name}, [&](const Case& c, const Mem& mem) {
      fill(c, mem.part(range.offset, range.size), c.new_pattern(), pattern_size, refused(CL_INVALID_VALUE));
    });
  };
  refuses_fill({"offset_2", 2, 64}, 4);
  refuses_fill({"size_62", 0, 62}, 4);
  refuses_fill({"pattern_0", 0, 96}, 0);
  run("map.empty",
      [](const Case& c, const Mem& mem) { map(c, mem.part(0, 0), CL_MAP_WRITE, refused(CL_INVALID_VALUE)); });
}

constexpr Needs needs_of(Capability grain) { return need::version(200) | need::capability(grain); }
constexpr Needs need_migration = need::version(210) | need::devices(Group::any);

// clang-format off
#define GRAIN_ROWS(name, grain) \
  {"svm_" name "_copy", "copies into, within and out of " name " SVM", needs_of(grain), with<copies, grain>}, \
  {"svm_" name "_fill", "fills of " name " SVM with each pattern size", needs_of(grain), with<fills, grain>}, \
  {"svm_" name "_map", "maps of parts of " name " SVM, with each flag", needs_of(grain), with<maps, grain>}, \
  {"svm_" name "_kernel", "kernels and the host see each other's writes to " name " SVM", \
   needs_of(grain) | need::kernels, with<with_kernels, grain>}, \
  {"svm_" name "_pointers", "a kernel follows pointers that the host stored in " name " SVM", \
   needs_of(grain) | need_pointer_walk, with<pointers, grain>}
// clang-format on

constexpr Row rows[] = {
    GRAIN_ROWS("coarse", svm_coarse),
    {"svm_coarse_migrate", "migrating ranges of coarse SVM keeps all data",
     needs_of(svm_coarse) | need_migration, with<migrations, svm_coarse>, Rule::migration_keeps_data},
    GRAIN_ROWS("fine", svm_fine),
    {"svm_fine_migrate", "migrating ranges of fine SVM keeps all data",
     needs_of(svm_fine) | need_migration | mark::variation, with<migrations, svm_fine>,
     Rule::migration_keeps_data},
    GRAIN_ROWS("system", svm_system),
    {"svm_large", "single SVM copies and fills up to the budget, or 4 GiB", mark::bulk | needs_of(svm_coarse),
     large_sizes},
    {"svm_alignment", "SVM allocations are aligned as asked, and do not overlap", needs_of(svm_coarse),
     alignments},
    {"svm_under_buffer", "a USE_HOST_PTR buffer on SVM shares that memory", needs_of(svm_coarse),
     buffer_on_svm},
    {"svm_enqueue_free", "an enqueued SVM free waits for the commands before it", needs_of(svm_coarse),
     enqueued_free},
    {"svm_errors", "SVM commands with overlap, misalignment or bad sizes are refused", needs_of(svm_coarse),
     errors},
};

}  // namespace

extern constexpr Suite svm_tests{rows, Rule::svm_keeps_data};

}  // namespace clmemtest
