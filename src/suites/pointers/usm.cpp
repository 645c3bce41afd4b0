// cl_intel_unified_shared_memory (USM), in each type of allocation that the device offers.
#include "harness/objects/usm.hpp"

#include "suites/common/sizes.hpp"
#include "suites/pointers/pointer_walk.hpp"

namespace clmemtest {
namespace {

struct UsmType {
  const char* name;
  Usm type;
  Capability capability;
};
constexpr UsmType types[] = {{"device", Usm::device, usm_device},
                             {"host", Usm::host, usm_host},
                             {"shared", Usm::shared, usm_shared},
                             {"system", Usm::system, usm_system}};

void for_each_type(Test& test, Callback<void(const UsmType&)> visit) {
  for (const UsmType& type : types) {
    if (test.device.has(type.capability)) visit(type);
  }
}

// Runs a case TYPE.NAME for each name and each type that the driver allocates. The body gets the index of the
// name.
void for_each_case(Test& test, std::initializer_list<const char*> names,
                   Callback<void(const Case&, Usm, size_t)> body) {
  for_each_type(test, [&](const UsmType& type) {
    for (size_t i = 0; i < names.size() && type.type != Usm::system; ++i)
      run_case(test, {"%s.%s", type.name, names.begin()[i]}, [&](const Case& c) { body(c, type.type, i); });
  });
}

Mem usm(const Case& c, Usm type, u64 size) { return filled(c, blank_usm(c, type, size)); }

// Copies from host memory through two allocations and back. Each source is overwritten as soon as that is
// allowed.
void copy_through(const Case& c, Usm first, Usm second, const CopyRange& range) {
  const Mem block = host(c, range.size + 3);
  const Mem stages[] = {
      block.from(3), usm(c, first, range.from_object_size()).part(range.from_offset, range.size),
      usm(c, second, range.to_object_size()).part(range.to_offset, range.size), block.part(1, range.size)};
  for (size_t i = 1; i < count_of(stages); ++i) {
    enqueue_and_wait(c, range.turn % 2 == 0,
                     [&](const EnqueueOptions& options) { copy(c, stages[i], stages[i - 1], options); });
    store(c, stages[i - 1], Path::direct);
    verify(c, stages[i].whole(), Path::direct);
  }
}

void copies(Test& test) {
  for_each_range(
      test, [](const Case& c, const CopyRange& range) { copy_through(c, Usm::device, Usm::device, range); });
  for_each_type(test, [&](const UsmType& from) {
    for_each_type(test, [&](const UsmType& to) {
      for (const CopyRange& range :
           {CopyRange{61, 1, 3, 133, 0}, CopyRange{4096, 64, 0, 0, 1}, CopyRange{65537, 7, 4097, 133, 1}}) {
        run_case(test, variation_if(range.size != 61, {"%s.%s.size_%llu", from.name, to.name, range.size}),
                 [&](const Case& c) { copy_through(c, from.type, to.type, range); });
      }
    });
  });
}

void fills(Test& test) {
  for_each_case(test, {"1", "2", "4", "8", "16", "32", "64", "128"},
                [](const Case& c, Usm type, size_t power) {
                  const u32 pattern_size = 1U << power;
                  if (pattern_size > largest_type_size(c.device))
                    return c.skip("%s", missing_capability_text(long_integers));
                  const Mem mem = usm(c, type, 66 * KiB);
                  for (const u64 size : {64 * KiB + 1, u64{1000}, u64{1}}) {
                    fill(c, mem.part(pattern_size * (1 + c.random.below(7)), round_up(size, pattern_size)),
                         c.new_pattern(), pattern_size);
                    verify(c, mem, Path::direct);
                  }
                });
}

void large_sizes(Test& test) {
  for_each_case(test, {"largest"}, [](const Case& c, Usm type, size_t) {
    const u64 most = c.test.settings.full ? 4 * GiB + MiB : 9 * MiB;
    with_largest_size_that_fits(c, min(c.budget.share(2), most), 1, [&](u64 size) {
      const Mem from = usm(c, type, size);
      const Mem to = usm(c, Usm::device, size);
      copy(c, to.from(16), from.part(32, size - 48));
      fill(c, from.part(64, round_down(size - 65, 64)), c.new_pattern(), 64);
      verify(c, to);
      verify(c, from, Path::direct);
    });
  });
}

void with_kernels(Test& test) {
  for_each_type(test, [&](const UsmType& type) {
    run_case(test, {"%s", type.name}, [&](const Case& c) {
      const Mem mem = usm(c, type.type, 20003);
      for (const Path path : {Path::direct, Path::transfer}) {
        verify(c, mem, Path::kernel);
        store(c, mem.from(5000), Path::kernel);
        verify(c, mem, path);
        store(c, mem, path);
      }
      // An argument may point into an allocation.
      Kernel(c, kernels::copy_bytes)
          .arg(mem.from(2001))
          .arg(mem.from(77))
          .range(500)
          .arg(0, 0, 0, 0)
          .launch();
      track_copy(c, mem.from(2001), mem.part(77, 500));
      mark_written(c, mem, Path::kernel);
      verify(c, mem, Path::direct);
    });
  });
}

void indirect_access(Test& test) {
  for_each_case(test, {"listed", "any_of_its_type"}, [](const Case& c, Usm type, bool any) {
    const Mem nodes = usm(c, type, pointer_walk_size);
    const Mem payloads[] = {usm(c, type, pointer_walk_size), usm(c, type, pointer_walk_size)};
    const void* const list[] = {payloads[0].pointer(), payloads[1].pointer()};
    const cl_bool yes = CL_TRUE;
    const cl_uint of_type = ext::kernel_reaches_host_usm + static_cast<cl_uint>(type);
    walk_pointers(c, nodes, payloads, [&](Kernel& kernel) {
      any ? kernel.set_exec_info(of_type, &yes, sizeof yes)
          : kernel.set_exec_info(ext::kernel_usm_pointers, list, sizeof list);
    });
  });
}

// The extension defines migration only for shared allocations, and only from their first byte on.
void migrations(Test& test) {
  static constexpr NamedFlags targets[] = {{"to_device", 0},
                                           {"to_host", CL_MIGRATE_MEM_OBJECT_HOST},
                                           {"undefined", CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED}};
  for (const NamedFlags& target : targets) {
    if (target.flags == 0 && !test.device.has(usm_migration_to_device)) continue;
    for (const bool whole : {true, false}) {
      run_case(test, {"%s.%s", target.name, whole ? "whole" : "part"}, [&](const Case& c) {
        const Mem mem = usm(c, Usm::shared, 20001);
        for (const Path path : {Path::kernel, Path::direct, Path::transfer}) {
          migrate(c, whole ? mem : mem.part(0, 5000), target.flags);
          if (target.flags != CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) verify(c, mem, path);
          store(c, mem, path);
          verify(c, mem);
        }
      });
    }
  }
}

// Any device may use a host allocation, and a shared one if the driver supports cross-device sharing. A
// device allocation is copied to one of the other device.
void two_devices(Test& test) {
  for_each_case(test, {"by_turns"}, [](const Case& c, Usm type, size_t) {
    if (type == Usm::shared && !c.device.has(usm_cross_device))
      return c.skip("%s", missing_capability_text(usm_cross_device));
    Mem mem = usm(c, type, 20001);
    const Queues queues = add_queues(c);
    for (size_t turn = 1; turn <= 2; ++turn) {
      const Case there = c.on(queues[turn % 2]);
      if (type == Usm::device) {
        const Mem on_this_device = usm(there, type, mem.size);
        copy(there, on_this_device, mem);
        mem = on_this_device;
      }
      verify(there, mem, Path::kernel);
      store(there, mem.from(7000), Path::kernel);
    }
    verify(c, mem, Path::direct);
  });
}

// The cases of usm_order, by index.
enum : u8 { copying, blocking_copy, filling };

void waits_for_gate(const Case& c, Usm type, size_t command) {
  const Mem to = usm(c, type, 4 * KiB);
  const Mem from = usm(c, type, 4 * KiB);
  const auto enqueue = [&](const EnqueueOptions& options) {
    command == filling ? fill(c, to, c.new_pattern(), 4, options) : copy(c, to, from, options);
  };
  const double seconds = seconds_to_run(c, [&] { enqueue(default_options); });
  store(c, from);
  cl_event done = nullptr;
  Gate gate(c, seconds);
  gate.arm(command == blocking_copy);
  enqueue(blocking(command == blocking_copy).after(gate.event()).signal(done).reusing_arguments());
  command == blocking_copy ? gate.expect_opened("copy") : gate.expect_waiting_then_open(done, "command");
  verify(c, to, Path::direct);
}

void order(Test& test) {
  for_each_case(test, {"copy", "blocking_copy", "fill"}, [](const Case& c, Usm type, size_t command) {
    in_two_trials(c, [&] { waits_for_gate(c, type, command); });
  });
}

// The cases of usm_free, by index: what the freed allocation is to the pending command.
enum : u8 { source, target, argument, unused };

void free_behind_gate(const Case& c, Usm type, size_t role) {
  const Mem to = usm(c, type, 4 * KiB);
  const Mem from = usm(c, type, 4 * KiB);
  const Mem unused_allocation = usm(c, type, 4 * KiB);
  const auto enqueue = [&](const EnqueueOptions& options) {
    (role == argument ? copy_by_kernel : copy)(c, to, from, options);
  };
  enqueue(default_options);  // not timed, since the driver may compile something for it
  const double seconds = seconds_to_run(c, [&] { enqueue(default_options); });
  store(c, from);
  Gate gate(c, seconds);
  enqueue(non_blocking().after(gate.event()));
  gate.arm(true);
  if (role == unused) {
    release(c, unused_allocation);
    gate.open();
  } else {
    free_when_unused(c, role == target ? to : from);
    gate.expect_opened("free");
  }
  // This allocation is likely to get the memory that was freed.
  const Mem successor = usm(c, type, 4 * KiB);
  verify(c, role == target ? from : to);
  verify(c, successor);
}

void frees(Test& test) {
  for_each_case(test, {"source", "target", "argument", "unused"}, [](const Case& c, Usm type, size_t role) {
    if (role == argument && !can_run(c, kernels::copy_bytes))
      return c.skip("%s", missing_capability_text(compiler));
    in_two_trials(c, [&] { free_behind_gate(c, type, role); });
  });
}

void alignments(Test& test) {
  for_each_case(test, {"plain", "write_combined"}, [](const Case& c, Usm type, cl_bitfield flags) {
    List<Mem, 9> live;
    for (u32 asked = 0; asked <= largest_type_size(c.device); asked = max(1, 2 * asked)) {
      const Mem& mem = live.add(filled(c, blank_usm(c, type, 1 + asked, {asked, flags})));
      const u32 promised = asked != 0 ? asked : largest_type_size(c.device);
      if (c.ok()) trace("aligned %s %u", mem.name().c_str(), promised);
      c.expect(word_of(mem.pointer()) % promised == 0, Rule::usm_is_aligned,
               "%s is at %p, for an alignment of %u", mem.name().c_str(), static_cast<void*>(mem.pointer()),
               asked);
    }
    for (const Mem& mem : live) verify(c, mem);
  });
}

// If the answer is a pointer or a handle, `in_trace` is its name for the trace.
void expect_query(const Case& c, const Mem& mem, cl_uint what, size_t size, u64 expected,
                  const Word& in_trace = {}) {
  u32 answer32 = ~0U;
  u64 answer64 = unlimited;
  if (!c.ok()) return;
  check(c, api.clGetMemAllocInfoINTEL(c.queue->context->handle, mem.pointer(), what, size,
                                      size == sizeof answer32 ? static_cast<void*>(&answer32) : &answer64,
                                      nullptr));
  const u64 answer = size == sizeof answer32 ? answer32 : answer64;
  if (c.ok())
    trace("answer %s", (expected != 0 && !in_trace.empty() ? in_trace : Word("%#llx", expected)).c_str());
  c.expect(answer == expected, Rule::query_tells_creation, "query %#x of %s answers %#llx, not %#llx", what,
           mem.name().c_str(), answer, expected);
}

void queries(Test& test) {
  for_each_case(test, {"start", "last_byte"}, [](const Case& c, Usm type, size_t at_end) {
    const Mem whole = blank_usm(c, type, 4099, {0, ext::usm_write_combined});
    const Mem mem = whole.from(at_end * (whole.size - 1));
    cl_device_id owner = type != Usm::host ? c.queue->device : nullptr;
    expect_query(c, mem, ext::usm_type, sizeof(cl_uint), ext::usm_type_host + static_cast<u32>(type));
    expect_query(c, mem, ext::usm_base, sizeof(void*), word_of(whole.pointer()), whole.name());
    expect_query(c, mem, ext::usm_size, sizeof(size_t), whole.size);
    expect_query(c, mem, ext::usm_owner, sizeof(void*), word_of(owner), name_of_handle(owner).text());
    expect_query(c, mem, ext::usm_flags, sizeof(cl_bitfield), ext::usm_write_combined);
  });
}

void errors(Test& test) {
  static constexpr struct {
    u32 size;
    u32 alignment;
    cl_int error;
  } allocations[] = {{0, 0, CL_INVALID_BUFFER_SIZE}, {64, 3, CL_INVALID_VALUE}};
  for_each_case(test, {"size_0", "alignment_3"}, [&](const Case& c, Usm type, size_t i) {
    blank_usm(c, type, allocations[i].size, {allocations[i].alignment, 0, allocations[i].error});
  });
  static constexpr struct {
    u8 offset;
    u8 size;
    u8 pattern_size;  // 0 for a copy
  } commands[] = {{1, 100, 0}, {2, 64, 4}, {0, 62, 4}, {0, 96, 3}};
  for_each_case(test, {"overlap", "fill_misaligned", "fill_size", "fill_pattern_3"},
                [&](const Case& c, Usm type, size_t i) {
                  const Mem mem = usm(c, type, 1024);
                  const Mem to = mem.part(commands[i].offset, commands[i].size);
                  commands[i].pattern_size == 0
                      ? copy(c, to, mem.part(100, to.size), refused(CL_MEM_COPY_OVERLAP))
                      : fill(c, to, c.new_pattern(), commands[i].pattern_size, refused(CL_INVALID_VALUE));
                  verify(c, mem);
                });
}

constexpr Needs need_usm = need::capability(usm_device);

constexpr Row rows[] = {
    {"usm_copy", "copies of awkward sizes and offsets between all types of USM", need_usm, copies},
    {"usm_fill", "fills of USM with each pattern size", need_usm, fills},
    {"usm_large", "single copies and fills of 9 MiB, or 4 GiB with --full", need_usm, large_sizes},
    {"usm_kernel", "kernels and the host see each other's writes to USM", need_usm | need::kernels,
     with_kernels},
    {"usm_indirect", "a kernel follows pointers into USM allocations that are not its arguments",
     need_usm | need_pointer_walk, indirect_access},
    {"usm_migrate", "migrating shared USM keeps its data", need_usm | need::capability(usm_shared),
     migrations},
    {"usm_two_devices", "two devices see each other's writes to USM", need_usm | need::several, two_devices},
    {"usm_order", "copies and fills of USM wait for their events, and a fill copies its pattern", need_usm,
     order},
    {"usm_free", "a free leaves pending commands unharmed, and a blocking free waits for them", need_usm,
     frees},
    {"usm_alignment", "USM allocations are aligned as asked, and do not overlap", need_usm, alignments},
    {"usm_queries", "a query of a pointer into USM describes the allocation that it is in", need_usm,
     queries},
    {"usm_errors", "illegal allocations, copies and fills of USM are refused", need_usm, errors},
};

}  // namespace

extern constexpr Suite usm_tests{rows, Rule::usm_keeps_data};

}  // namespace clmemtest
