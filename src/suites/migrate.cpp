// Migration. No query shows where an object is, so these check that every legal read stays right.
#include "suites/suite.hpp"

namespace clmemtest {
namespace {

constexpr cl_mem_migration_flags to_host = CL_MIGRATE_MEM_OBJECT_HOST;
constexpr cl_mem_migration_flags undefined = CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
constexpr cl_mem_migration_flags any_flags[] = {0, to_host, undefined, to_host | undefined};

enum Move { to_user, to_another, at_random, moves };

// One device's two inputs and output, and the host memory that the inputs are written from.
struct Work {
  Mem objects[3];
  Mem inputs[2];
  Source sum;
  u32 value = 0;
};

void renew(Test& t, Work& work, bool mixing) {
  const Source first{t.fresh()};
  work.sum = {t.fresh()};
  work.value = static_cast<u32>(t.random.next());
  store(t, work.inputs[0], Route::direct, first);
  mixing ? make_addend(t, work.inputs[1], first, work.value, work.sum) : store(t, work.inputs[1]);
}

// The output gets the first input as its poison.
void rewrite(Test& t, const Work& work, size_t which, cl_event& last) {
  copy(t, work.objects[which], work.inputs[which % 2], chained(last));
}

void move(Test& t, Span<Queue*> queues, size_t user, const Work& work, size_t which, Move how,
          cl_event& last) {
  const cl_mem_migration_flags flags = how == at_random ? t.random.pick(any_flags) : 0;
  t.queue = queues[(how == to_user      ? user
                    : how == to_another ? user + 1
                                        : t.random.below(queues.size())) %
                   queues.size()];
  migrate(t, work.objects[which], flags, chained(last));
  if ((flags & undefined) != 0) rewrite(t, work, which, last);
}

void run_combination(Test& t, Span<Queue*> queues, Span<Work> works, u32 combination) {
  const Scope scope(t);
  const bool mixing = offers(t, kernel_set(KernelId::add_words));
  cl_event last[most_devices][3] = {};
  for (size_t user = 0; user < queues.size(); ++user) {
    Work& work = works[user];
    renew(t, work, mixing);
    for (size_t which = 0, code = combination; which < 3; ++which, code /= moves) {
      t.queue = queues[t.random.below(queues.size())];
      rewrite(t, work, which, last[user][which]);
      move(t, queues, user, work, which, static_cast<Move>(code % moves), last[user][which]);
    }
    t.queue = queues[user];
    const How after_all = chained(last[user][2]).after(last[user][0]).after(last[user][1]);
    if (!mixing) {
      copy(t, work.objects[2], work.objects[1], after_all);
      continue;
    }
    add_by_kernel(t, work.objects[2], work.objects[0], work.objects[1], work.value, after_all);
    track(t, work.objects[2], work.sum);
  }
  for (size_t user = 0; user < queues.size(); ++user) wait_for(t, last[user][2]);
  for (size_t user = 0; user < queues.size(); ++user) {
    t.queue = queues[(user + combination) % queues.size()];
    for (const Mem& mem : works[user].objects) verify(t, mem, Route::transfer);
  }
}

void all_combinations(Test& t) {
  Queues queues = add_queues(t);
  if (!offers(t, kernel_set(KernelId::add_words)))
    t.note("no kernel to mix the inputs, so a copy takes its place");
  for (size_t count = queues.size(); count > 0; --count) {
    const bool had_memory = t.attempt([&] {
      Work works[most_devices];
      for (Work& work : Span(works, count)) {
        for (Mem& mem : work.objects) mem = blank_buffer(t, 8 * KiB + 4);
        for (Mem& mem : work.inputs) mem = blank_host(t, 8 * KiB + 4);
      }
      for (u32 combination = 0; combination < moves * moves * moves; ++combination) {
        t.step("%zu device(s), combination %u", count, combination);
        run_combination(t, {queues.begin(), count}, {works, count}, combination);
      }
    });
    if (had_memory) return t.measure("devices", static_cast<double>(count), "count");
    t.note("out of memory with %zu device(s): %s", count, t.why_exhausted());
  }
  t.fail("out of memory even on one device");
}

// Sends the objects round the devices, changing them by each route on the way.
void tour(Test& t, Span<const Mem> list) {
  const Scope scope(t);
  Queues queues = add_queues(t);
  for (size_t stop = 0; stop < 2 * count_of(any_flags); ++stop) {
    const cl_mem_migration_flags flags = any_flags[stop % count_of(any_flags)];
    t.step("stop %zu, flags %llu", stop, static_cast<u64>(flags));
    for (const Mem& mem : list) store(t, mem, all_routes[(stop + stop / 4) % count_of(all_routes)]);
    cl_event moved = nullptr;
    t.queue = queues[(stop + 1) % queues.size()];
    migrate(t, list, flags, chained(moved));
    wait_for(t, moved);
    for (const Mem& mem : list) {
      if ((flags & undefined) != 0) store(t, mem.root(), Route::transfer);
    }
    t.queue = queues[t.random.below(queues.size())];
    for (const Mem& mem : list) verify(t, mem.root(), t.random.pick(all_routes));
    // Some drivers notice a change only on the device where it was made.
    t.queue = queues[(stop + 1) % queues.size()];
  }
}

void lists(Test& t) {
  List<Mem, 33> objects;
  while (!objects.full()) objects.add(buffer(t, t.random.size_up_to(4 * KiB)));
  for (const size_t count : {2, 3, 33}) tour(t, {objects.begin() + (objects.size() - count), count});
  verify(t, objects[0]);
}

void placed(Test& t, cl_mem_flags placement) {
  for (const cl_mem_flags access : {CL_MEM_READ_WRITE, CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY}) {
    const Scope scope(t);
    const Mem mem = buffer(t, 12304, access | placement);
    // Before any other use, when the initial data may still be waiting on the host.
    migrate(t, mem, 0);
    verify(t, mem, Route::kernel);
    tour(t, {&mem, 1});
  }
}

void awkward(Test& t) {
  for (const u64 size : {1, 3, 17, 127, 4095, 4097, 65537}) {
    const Scope scope(t);
    const Mem mem = buffer(t, size);
    tour(t, {&mem, 1});
  }
}

void large(Test& t) {
  const Queues queues = add_queues(t);
  with_most_memory(t, min(t.share(queues.size() + 1), 4 * GiB + MiB), 4 * KiB, [&](u64 size) {
    const Mem mem = blank_buffer(t, size - 3);
    for (const cl_mem_migration_flags flags : {cl_mem_migration_flags{0}, to_host}) {
      t.queue = queues[0];
      store(t, mem);
      t.queue = queues[queues.size() - 1];
      migrate(t, mem, flags);
      verify(t, mem);
    }
  });
}

void with_images(Test& t) {
  const Format format = format_of(CL_RGBA, CL_UNSIGNED_INT32);
  const Mem list[] = {
      image(t, format, {CL_MEM_OBJECT_IMAGE2D, {33, 17, 1}}), buffer(t, 1000),
      image(t, format, {CL_MEM_OBJECT_IMAGE2D_ARRAY, {9, 5, 3}}, CL_MEM_READ_ONLY | copy_host)};
  tour(t, {list, 1});
  tour(t, list);
}

void sub_buffers(Test& t) {
  const u64 align = t.device.alignment;
  const Mem parent = buffer(t, 4 * align + 100);
  const Mem subs[] = {sub_buffer(t, parent.part(align, align - 1)), sub_buffer(t, parent.from(3 * align))};
  tour(t, {subs, 1});
  tour(t, subs);
  // The parent moves, and its sub-buffers are used.
  for (Queue* queue : add_queues(t)) {
    store(t, subs[0], Route::kernel);
    t.queue = queue;
    migrate(t, parent, 0);
    for (const Mem& sub : subs) verify(t, sub, Route::kernel);
  }
}

void errors(Test& t) {
  const Mem mem = buffer(t, 256);
  t.separately([&] { migrate(t, Span<const Mem>(), 0, refused(CL_INVALID_VALUE)); });
  t.separately([&] { migrate(t, mem, 1 << 7, refused(CL_INVALID_VALUE)); });
  t.separately([&] {
    const Mem list[] = {mem, host(t, 1)};  // the second has no handle
    migrate(t, list, 0, refused(CL_INVALID_MEM_OBJECT));
  });
  verify(t, mem);
}

constexpr Needs on(Group group) { return need::v1_2 | need::devices(group); }
constexpr Needs on_any = on(Group::any);

constexpr Row rows[] = {
    {"migrate_one_device", "27 ways to move two inputs and an output, on one device", need::v1_2,
     all_combinations},
    {"migrate_root_devices", "the same among the platform's devices", on(Group::roots), all_combinations},
    {"migrate_equal_partition", "the same among the sub-devices of an equal partition", on(Group::equal),
     all_combinations},
    {"migrate_affinity_numa", "the same among NUMA nodes", on(Group::numa), all_combinations},
    {"migrate_affinity_l4", "the same among sub-devices by L4 cache", on(Group::l4_cache), all_combinations},
    {"migrate_affinity_l3", "the same among sub-devices by L3 cache", on(Group::l3_cache), all_combinations},
    {"migrate_affinity_l2", "the same among sub-devices by L2 cache", on(Group::l2_cache), all_combinations},
    {"migrate_affinity_l1", "the same among sub-devices by L1 cache", on(Group::l1_cache), all_combinations},
    {"migrate_lists", "every object of a list moves and keeps its data", on_any, lists},
    {"migrate_use_host_ptr", "a USE_HOST_PTR buffer keeps its data", on_any, with<placed, use_host>},
    {"migrate_alloc_host_ptr", "an ALLOC_HOST_PTR buffer keeps its data", on_any, with<placed, alloc_host>},
    {"migrate_copy_host_ptr", "a COPY_HOST_PTR buffer keeps its data", on_any, with<placed, copy_host>},
    {"migrate_alloc_copy_host_ptr", "an ALLOC_|COPY_HOST_PTR buffer keeps its data", on_any,
     with<placed, alloc_host | copy_host>},
    {"migrate_awkward_sizes", "buffers of odd sizes keep every byte", on_any, awkward},
    {"migrate_large", "a buffer up to the budget, or 4 GiB, keeps every byte", on_any, large},
    {"migrate_images", "images keep their pixels, alone and in lists", on_any | need::images, with_images},
    {"migrate_sub_buffers", "sub-buffers and their parent stay one memory", on_any, sub_buffers},
    {"migrate_errors", "empty lists, bad flags and bad objects are refused", need::v1_2, errors},
};

}  // namespace

constexpr Family migrate_tests = rows;

}  // namespace clmemtest
