// Unified shared memory, of each type that the device offers.
#include "harness/objects/usm.hpp"

#include "suites/common/pointers.hpp"
#include "suites/common/sizes.hpp"

namespace clmemtest {
namespace {

struct UsmType {
  const char* name;
  Usm type;
  Capability feature;
};
constexpr UsmType types[] = {{"device", Usm::device, usm_device},
                             {"host", Usm::host, usm_host},
                             {"shared", Usm::shared, usm_shared},
                             {"system", Usm::system, usm_system}};

void for_each_type(Test& test, Callback<void(const UsmType&)> visit) {
  for (const UsmType& type : types) {
    if (test.device.has(type.feature)) visit(type);
  }
}

// A case TYPE.NAME for each type that the driver allocates and each name, which the body gets by its index.
void for_each_case(Test& test, std::initializer_list<const char*> names,
                   Callback<void(const Case&, Usm, size_t)> body) {
  for_each_type(test, [&](const UsmType& type) {
    for (size_t i = 0; i < names.size() && type.type != Usm::system; ++i)
      run_case(test, {"%s.%s", type.name, names.begin()[i]}, [&](const Case& c) { body(c, type.type, i); });
  });
}

Mem usm(const Case& c, Usm type, u64 size) { return filled(c, blank_usm(c, type, size)); }

// From the host's own memory through two allocations and back. Each source is overwritten once it may be.
void relay(const Case& c, Usm first, Usm second, const Cut& cut) {
  const Mem block = host(c, cut.size + 3);
  const Mem stages[] = {block.from(3), usm(c, first, cut.from_size()).part(cut.from, cut.size),
                        usm(c, second, cut.to_size()).part(cut.to, cut.size), block.part(1, cut.size)};
  for (size_t i = 1; i < count_of(stages); ++i) {
    complete(c, cut.turn % 2 == 0,
             [&](const EnqueueOptions& how) { copy(c, stages[i], stages[i - 1], how); });
    store(c, stages[i - 1], Path::direct);
    verify(c, stages[i].whole(), Path::direct);
  }
}

void copies(Test& test) {
  for_each_cut(test, [](const Case& c, const Cut& cut) { relay(c, Usm::device, Usm::device, cut); });
  for_each_type(test, [&](const UsmType& from) {
    for_each_type(test, [&](const UsmType& to) {
      for (const Cut& cut : {Cut{61, 1, 3, 133, 0}, Cut{4096, 64, 0, 0, 1}, Cut{65537, 7, 4097, 133, 1}}) {
        run_case(test, {"%s.%s.size_%llu", from.name, to.name, cut.size},
                 [&](const Case& c) { relay(c, from.type, to.type, cut); });
      }
    });
  });
}

void fills(Test& test) {
  for_each_case(test, {"1", "2", "4", "8", "16", "32", "64", "128"},
                [](const Case& c, Usm type, size_t power) {
                  const u32 pattern_size = 1U << power;
                  if (pattern_size > largest_type(c.device)) return c.skip("%s", lack_text(long_integers));
                  const Mem mem = usm(c, type, 66 * KiB);
                  for (const u64 size : {64 * KiB + 1, u64{1000}, u64{1}}) {
                    fill(c, mem.part(pattern_size * (1 + c.random.below(7)), round_up(size, pattern_size)),
                         c.fresh(), pattern_size);
                    verify(c, mem, Path::direct);
                  }
                });
}

void large(Test& test) {
  for_each_case(test, {"largest"}, [](const Case& c, Usm type, size_t) {
    const u64 most = c.test.settings.full ? 4 * GiB + MiB : 9 * MiB;
    with_most_memory(c, min(c.budget.share(2), most), 1, [&](u64 size) {
      const Mem from = usm(c, type, size);
      const Mem to = usm(c, Usm::device, size);
      copy(c, to.from(16), from.part(32, size - 48));
      fill(c, from.part(64, round_down(size - 65, 64)), c.fresh(), 64);
      verify(c, to);
      verify(c, from, Path::direct);
    });
  });
}

void kernel_uses(Test& test) {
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

// The extension speaks only of shared memory, from its start.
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

// Any device may use host memory, and shared memory where that is cross-device. Device memory is copied.
void two_devices(Test& test) {
  for_each_case(test, {"by_turns"}, [](const Case& c, Usm type, size_t) {
    if (type == Usm::shared && !c.device.has(usm_cross_device))
      return c.skip("%s", lack_text(usm_cross_device));
    Mem mem = usm(c, type, 20001);
    const Queues queues = add_queues(c);
    for (size_t turn = 1; turn <= 2; ++turn) {
      const Case there = c.on(queues[turn % 2]);
      if (type == Usm::device) {
        const Mem own = usm(there, type, mem.size);
        copy(there, own, mem);
        mem = own;
      }
      verify(there, mem, Path::kernel);
      store(there, mem.from(7000), Path::kernel);
    }
    verify(c, mem, Path::direct);
  });
}

enum : u8 { copying, blocking_copy, filling };

void waits_for_gate(const Case& c, Usm type, size_t command) {
  const Mem to = usm(c, type, 4 * KiB);
  const Mem from = usm(c, type, 4 * KiB);
  const auto enqueue = [&](const EnqueueOptions& options) {
    command == filling ? fill(c, to, c.fresh(), 4, options) : copy(c, to, from, options);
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

enum : u8 { source, target, argument, unused };

void free_behind_gate(const Case& c, Usm type, size_t role) {
  const Mem to = usm(c, type, 4 * KiB);
  const Mem from = usm(c, type, 4 * KiB);
  const Mem bystander = usm(c, type, 4 * KiB);
  const auto enqueue = [&](const EnqueueOptions& options) {
    (role == argument ? copy_by_kernel : copy)(c, to, from, options);
  };
  enqueue(default_options);  // a driver may compile here
  const double seconds = seconds_to_run(c, [&] { enqueue(default_options); });
  store(c, from);
  Gate gate(c, seconds);
  enqueue(non_blocking().after(gate.event()));
  gate.arm(true);
  if (role == unused) {
    release(c, bystander);
    gate.open();
  } else {
    free_when_unused(c, role == target ? to : from);
    gate.expect_opened("free");
  }
  // It is likely to get the place of what was freed.
  const Mem successor = usm(c, type, 4 * KiB);
  verify(c, role == target ? from : to);
  verify(c, successor);
}

void frees(Test& test) {
  for_each_case(test, {"source", "target", "argument", "unused"}, [](const Case& c, Usm type, size_t role) {
    if (role == argument && !can_run(c, kernels::copy_bytes)) return c.skip("%s", lack_text(compiler));
    in_two_trials(c, [&] { free_behind_gate(c, type, role); });
  });
}

void alignments(Test& test) {
  for_each_case(test, {"plain", "write_combined"}, [](const Case& c, Usm type, cl_bitfield flags) {
    List<Mem, 9> live;
    for (u32 asked = 0; asked <= largest_type(c.device); asked = max(1, 2 * asked)) {
      const Mem& mem = live.add(filled(c, blank_usm(c, type, 1 + asked, {asked, flags})));
      const u32 promised = asked != 0 ? asked : largest_type(c.device);
      if (c.ok()) trace("aligned %s %u", mem.name().c_str(), promised);
      c.expect(word_of(mem.pointer()) % promised == 0, Rule::usm_is_aligned,
               "%s is at %p, for an alignment of %u", mem.name().c_str(), static_cast<void*>(mem.pointer()),
               asked);
    }
    for (const Mem& mem : live) verify(c, mem);
  });
}

// `in_trace` stands for an answer that is a pointer or a handle.
void expect_answer(const Case& c, const Mem& mem, cl_uint what, size_t size, u64 expected,
                   const Word& in_trace = {}) {
  u32 half = ~0U;
  u64 whole = unlimited;
  if (!c.ok()) return;
  check(c, api.clGetMemAllocInfoINTEL(c.queue->context->handle, mem.pointer(), what, size,
                                      size == sizeof half ? static_cast<void*>(&half) : &whole, nullptr));
  const u64 answer = size == sizeof half ? half : whole;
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
    expect_answer(c, mem, ext::usm_type, sizeof(cl_uint), ext::usm_type_host + static_cast<u32>(type));
    expect_answer(c, mem, ext::usm_base, sizeof(void*), word_of(whole.pointer()), whole.name());
    expect_answer(c, mem, ext::usm_size, sizeof(size_t), whole.size);
    expect_answer(c, mem, ext::usm_owner, sizeof(void*), word_of(owner), name_of_handle(owner).text());
    expect_answer(c, mem, ext::usm_flags, sizeof(cl_bitfield), ext::usm_write_combined);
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
                      : fill(c, to, c.fresh(), commands[i].pattern_size, refused(CL_INVALID_VALUE));
                  verify(c, mem);
                });
}

constexpr Needs need_usm = need::capability(usm_device);

constexpr Row rows[] = {
    {"usm_copy", "copies of awkward sizes and offsets between all types of USM", need_usm, copies},
    {"usm_fill", "fills of USM with each pattern size", need_usm, fills},
    {"usm_large", "single copies and fills of 9 MiB, or 4 GiB with --full", need_usm, large},
    {"usm_kernel", "kernels and the host see each other's writes to USM", need_usm | need::kernels,
     kernel_uses},
    {"usm_indirect", "a kernel follows pointers to USM that is no argument", need_usm | need_pointer_walk,
     indirect_access},
    {"usm_migrate", "migrating shared USM keeps its data", need_usm | need::capability(usm_shared),
     migrations},
    {"usm_two_devices", "two devices see each other's writes to USM", need_usm | need::several, two_devices},
    {"usm_order", "copies and fills of USM wait for their events, and a fill keeps its pattern", need_usm,
     order},
    {"usm_free", "a free spares pending commands, and a blocking one waits for them", need_usm, frees},
    {"usm_alignment", "USM is aligned as asked, and allocations stay apart", need_usm, alignments},
    {"usm_queries", "a pointer into USM tells which allocation it is in", need_usm, queries},
    {"usm_errors", "illegal allocations, copies and fills of USM are refused", need_usm, errors},
};

}  // namespace

extern constexpr Suite usm_tests{rows, Rule::usm_keeps_data};

}  // namespace clmemtest
