// clEnqueueMigrateMemObjects. No query shows where an object is, so these tests check that its data is right
// wherever it is read afterwards.
#include "suites/common/samples.hpp"

namespace clmemtest {
namespace {

constexpr cl_mem_migration_flags to_host = CL_MIGRATE_MEM_OBJECT_HOST;
constexpr cl_mem_migration_flags undefined = CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
constexpr NamedFlags all_flags[] = {{"to_device", 0},
                                    {"to_host", to_host},
                                    {"undefined", undefined},
                                    {"to_host_undefined", to_host | undefined, true}};

// Where an object is migrated before a device uses it: to that device, to another, or anywhere with any
// flags.
enum Destination : u8 { to_user, to_another, at_random };
constexpr Destination all_destinations[] = {to_user, to_another, at_random};
constexpr const char* destination_names[] = {"user", "other", "random"};

// The destinations of the two inputs and of the output.
using Destinations = Destination[3];

// What one device adds: two input buffers and an output buffer, the host memory that the inputs are written
// from, and the latest event of each buffer.
struct DeviceWork {
  Mem objects[3];
  Mem inputs[2];
  cl_event last[3];
};

Case on_any_queue(const Case& c, Span<Queue*> queues) { return c.on(queues[c.random.below(queues.size())]); }

// Writes an object on any device, and migrates it. The output is written with the first input's data, as
// poison.
void write_and_migrate(const Case& c, Span<Queue*> queues, size_t user, DeviceWork& work, size_t operand,
                       Destination destination) {
  const auto write = [&](const Case& writer) {
    copy(writer, work.objects[operand], work.inputs[operand % 2], chained(work.last[operand]));
  };
  write(on_any_queue(c, queues));
  const cl_mem_migration_flags flags = destination == at_random ? c.random.pick(all_flags).flags : 0;
  const Case migrating = destination == at_random
                             ? on_any_queue(c, queues)
                             : c.on(queues[(user + (destination == to_another ? 1 : 0)) % queues.size()]);
  migrate(migrating, work.objects[operand], flags, chained(work.last[operand]));
  if ((flags & undefined) != 0) write(migrating);
}

// Each device adds its two inputs. The host does not wait until all is enqueued.
void add_everywhere(const Case& c, Span<Queue*> queues, Span<DeviceWork> works,
                    const Destinations& destinations) {
  const Scope scope(c);
  const bool adds = can_run(c, kernels::add_words);
  if (!adds) c.test.note("there is no kernel to add the inputs, so a copy takes its place");
  for (size_t user = 0; user < queues.size(); ++user) {
    DeviceWork& work = works[user];
    const Addition addition = fresh_addition(c, true);
    store(c, work.inputs[0], Path::direct, addition.a);
    store(c, work.inputs[1], Path::direct, addition.b);
    for (size_t operand = 0; operand < 3; ++operand) {
      work.last[operand] = nullptr;
      write_and_migrate(c, queues, user, work, operand, destinations[operand]);
    }
    const EnqueueOptions after_all = chained(work.last[2]).after(work.last[0]).after(work.last[1]);
    const auto& [a, b, sum] = work.objects;
    if (adds) {
      add_by_kernel(c.on(queues[user]), sum, a, b, addition.value, after_all);
      track(c, sum, addition.sum);
    } else {
      copy(c.on(queues[user]), sum, b, after_all);
    }
  }
  for (DeviceWork& work : works) wait_for(c, work.last[2]);
  for (const DeviceWork& work : works) {
    const Case reader = on_any_queue(c, queues);
    for (const Mem& mem : work.objects) verify(reader, mem, Path::transfer);
  }
}

// Returns the number of devices that there was memory for.
size_t run_combination(const Case& c, const Destinations& destinations) {
  Queues queues = add_queues(c);
  for (size_t count = queues.size(); count > 0; --count) {
    const bool fitted = fits_in_memory(c, [&] {
      DeviceWork works[most_devices];
      for (DeviceWork& work : Span(works, count)) {
        for (Mem& mem : work.objects) mem = blank_buffer(c, 8 * KiB + 4);
        for (Mem& mem : work.inputs) mem = blank_host(c, 8 * KiB + 4);
      }
      // In the second round the devices hold stale copies from the first.
      for (int round = 0; round < 2; ++round)
        add_everywhere(c, {queues.begin(), count}, {works, count}, destinations);
    });
    if (fitted) return count;
    c.test.note("out of memory with %zu device(s): %s", count, c.verdict.reason.c_str());
  }
  c.fail(Rule::memory_can_be_used, "out of memory even on one device");
  return 0;
}

void all_combinations(Test& test) {
  u64 fewest = unlimited;
  for (const Destination a : all_destinations) {
    for (const Destination b : all_destinations) {
      for (const Destination sum : all_destinations) {
        run_case(test,
                 variation_if(a != b || b != sum, {"a_%s.b_%s.sum_%s", destination_names[a],
                                                   destination_names[b], destination_names[sum]}),
                 [&](const Case& c) {
                   fewest = min(fewest, run_combination(c, {a, b, sum}));
                 });
      }
    }
  }
  if (fewest != unlimited) test.measure("devices", static_cast<double>(fewest), "count");
}

// Migrates the objects from device to device, and changes them by another path before each migration. Some
// drivers notice a change only on the device where it was made.
void migrate_round_devices(const Case& c, Span<const Mem> list, cl_mem_migration_flags flags) {
  Queues queues = add_queues(c);
  size_t device = 0;
  for (const Path path : all_paths) {
    for (const Mem& mem : list) store(c.on(queues[device]), mem, path);
    device = (device + 1) % queues.size();
    const Case next = c.on(queues[device]);
    enqueue_and_wait(next, false,
                     [&](const EnqueueOptions& options) { migrate(next, list, flags, options); });
    for (const Mem& mem : list) {
      if ((flags & undefined) != 0) store(next, mem.root(), Path::transfer);
    }
    const Case reader = on_any_queue(c, {queues.begin(), queues.size()});
    for (const Mem& mem : list) verify(reader, mem.root(), c.random.pick(all_paths));
  }
}

using Objects = List<Mem, 33>;

// Runs a case for each set of migration flags, on the objects that `make` creates.
void for_each_migration_flag(Test& test, const CaseName& name, Callback<void(const Case&, Objects&)> make) {
  for (const NamedFlags& flags : all_flags) {
    run_case(test, variation_if(name.is_variation || flags.is_variation, {"%s.%s", name.c_str(), flags.name}),
             [&](const Case& c) {
               Objects objects;
               make(c, objects);
               migrate_round_devices(c, {objects.begin(), objects.size()}, flags.flags);
             });
  }
}

void lists(Test& test) {
  for (const size_t count : {2, 3, 33}) {
    for_each_migration_flag(test, variation_if(count != 3, {"objects_%zu", count}),
                            [&](const Case& c, Objects& objects) {
                              while (objects.size() < count)
                                objects.add(buffer(c, c.random.size_up_to(4 * KiB)));
                            });
  }
}

// A buffer that the device has not used yet, so the driver may still hold its data on the host.
Mem unused_buffer(const Case& c, u64 size, cl_mem_flags flags) {
  const bool has_data = (flags & host_pointer_flags) != 0;
  const Mem mem = create_buffer(c, size, flags, has_data ? host(c, size) : Mem{}, untouched);
  if (!has_data) store(c, mem, Path::transfer);
  return mem;
}

void with_placement(Test& test, cl_mem_flags placement) {
  constexpr u64 size = 12304;
  for (const NamedFlags& access : kernel_accesses) {
    const cl_mem_flags flags = access.flags | placement;
    run_case(test, variation_if(access.is_variation, {"%s.first_use", access.name}), [&](const Case& c) {
      const Mem mem = unused_buffer(c, size, flags);
      migrate(c, mem, 0);
      verify(c, mem, Path::kernel);
    });
    for_each_migration_flag(test, variation_if(access.is_variation, {"%s", access.name}),
                            [&](const Case& c, Objects& objects) { objects.add(buffer(c, size, flags)); });
  }
  run_case(test, "first_use_by_copy",
           [&](const Case& c) { verify(c, unused_buffer(c, size, placement), Path::copy); });
  run_case(test, "first_use_to_host", [&](const Case& c) {
    const Mem mem = unused_buffer(c, size, placement);
    migrate(c, mem, CL_MIGRATE_MEM_OBJECT_HOST);
    finish(c);
    verify(c, mem, Path::transfer);
  });
}

void awkward_sizes(Test& test) {
  for (const u64 size : {1, 3, 17, 127, 4095, 4097, 65537})
    for_each_migration_flag(test, variation_if(size != 1 && size != 65537, {"size_%llu", size}),
                            [&](const Case& c, Objects& objects) { objects.add(buffer(c, size)); });
}

void large_buffer(Test& test) {
  for_each_flags(test, {all_flags, 2}, [](const Case& c, cl_mem_migration_flags flags) {
    const Queues queues = add_queues(c);
    const Case last = c.on(queues[queues.size() - 1]);
    with_largest_size_that_fits(c, c.budget.bulk(min(c.budget.share(queues.size() + 1), 4 * GiB + MiB)),
                                4 * KiB, [&](u64 size) {
                                  const Mem mem = buffer(c, size - 3);
                                  migrate(last, mem, flags);
                                  verify(last, mem);
                                });
  });
}

void with_images(Test& test) {
  const Format format = format_of(CL_RGBA, CL_UNSIGNED_INT32);
  for (const bool mixed : {false, true}) {
    for_each_migration_flag(test, {"%s", mixed ? "mixed" : "alone"}, [&](const Case& c, Objects& objects) {
      objects.add(image(c, format, {CL_MEM_OBJECT_IMAGE2D, {33, 17, 1}}));
      if (!mixed) return;
      objects.add(buffer(c, 1000));
      objects.add(image(c, format, {CL_MEM_OBJECT_IMAGE2D_ARRAY, {9, 5, 3}}, CL_MEM_READ_ONLY | copy_host));
    });
  }
}

void add_siblings(const Case& c, Objects& subs) {
  const u64 align = max(c.device.alignment, 16);
  const Mem parent = buffer(c, 4 * align + 100);
  subs.add(sub_buffer(c, parent.part(align, align - 1)));
  subs.add(sub_buffer(c, parent.from(3 * align)));
}

void sub_buffers(Test& test) {
  for_each_migration_flag(test, "one", [](const Case& c, Objects& subs) {
    add_siblings(c, subs);
    subs.truncate(1);
  });
  for_each_migration_flag(test, "siblings", &add_siblings);
  run_case(test, "parent_moves", [](const Case& c) {
    Objects subs;
    add_siblings(c, subs);
    for (Queue* queue : add_queues(c)) {
      store(c, subs[0], Path::kernel);
      migrate(c.on(queue), subs[0].root(), 0);
      for (const Mem& sub : subs) verify(c.on(queue), sub, Path::kernel);
    }
  });
}

void list_is_copied(const Case& c) { reuse_arguments(c, Op::migrate); }

void errors(Test& test) {
  run_case(test, "empty_list",
           [](const Case& c) { migrate(c, Span<const Mem>(), 0, refused(CL_INVALID_VALUE)); });
  run_case(test, "unknown_flag", [](const Case& c) {
    const Mem mem = buffer(c, 256);
    migrate(c, mem, 1 << 7, refused(CL_INVALID_VALUE));
    verify(c, mem);
  });
  run_case(test, "null_object", [](const Case& c) {
    const Mem list[] = {buffer(c, 256), host(c, 1)};  // host memory has a null handle
    migrate(c, list, 0, refused(CL_INVALID_MEM_OBJECT));
    verify(c, list[0]);
  });
}

constexpr Needs on(Group group) { return need::v1_2 | need::devices(group); }
constexpr Needs on_any = on(Group::any);

// clang-format off
#define GROUP_ROW(name, where, needs) \
  {"migrate_" name, "27 ways to migrate a kernel's operands " where, needs, all_combinations}
#define PLACED_ROW(name, flag_names, flags) \
  {"migrate_" name, "a migrated " flag_names " buffer keeps its data", on_any, with<with_placement, flags>}
// clang-format on

constexpr Row rows[] = {
    GROUP_ROW("one_device", "on one device", need::v1_2),
    GROUP_ROW("root_devices", "among the platform's devices", on(Group::roots)),
    GROUP_ROW("equal_partition", "among equal sub-devices", on(Group::equal) | mark::variation),
    GROUP_ROW("affinity_numa", "among NUMA nodes", on(Group::numa) | mark::variation),
    GROUP_ROW("affinity_l4", "among L4 caches", on(Group::l4_cache) | mark::variation),
    GROUP_ROW("affinity_l3", "among L3 caches", on(Group::l3_cache) | mark::variation),
    GROUP_ROW("affinity_l2", "among L2 caches", on(Group::l2_cache) | mark::variation),
    GROUP_ROW("affinity_l1", "among L1 caches", on(Group::l1_cache) | mark::variation),
    {"migrate_lists", "every object of a migrated list keeps its data", on_any, lists},
    PLACED_ROW("use_host_ptr", "USE_HOST_PTR", use_host),
    PLACED_ROW("alloc_host_ptr", "ALLOC_HOST_PTR", alloc_host),
    PLACED_ROW("copy_host_ptr", "COPY_HOST_PTR", copy_host),
    PLACED_ROW("alloc_copy_host_ptr", "ALLOC_|COPY_HOST_PTR", alloc_host | copy_host),
    {"migrate_awkward_sizes", "migrated buffers of odd sizes keep every byte", on_any, awkward_sizes},
    {"migrate_large", "a migrated buffer up to the budget, or 4 GiB, keeps every byte", mark::bulk | on_any,
     large_buffer},
    {"migrate_images", "migrated images keep their pixels, alone and in lists", on_any | need::images,
     with_images},
    {"migrate_sub_buffers", "migrated sub-buffers still share their parent's memory", on_any, sub_buffers},
    {"migrate_arguments_reuse", "the list of objects may be reused before a migration has run (our policy)",
     need::v1_2, list_is_copied, Rule::call_copies_regions},
    {"migrate_errors", "migrations of no objects, bad objects or with bad flags are refused", need::v1_2,
     errors},
};

}  // namespace

extern constexpr Suite migrate_tests{rows, Rule::migration_keeps_data};

}  // namespace clmemtest
