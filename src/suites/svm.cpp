// Shared virtual memory, in each grain that the device offers.
#include <cstring>

#include "harness/issue.hpp"
#include "suites/cases.hpp"

namespace clmemtest {
namespace {

// Direct access gives way to a map where the memory is coarse.
Route svm_route(size_t turn) { return turn % 2 == 0 ? Route::direct : Route::transfer; }

// Enough for any cut. Allocating SVM anew for each would take most of the time.
constexpr u64 room = 132 * KiB;

void copies(Test& t, Feature grain) {
  const Mem first = svm(t, room, grain);
  const Mem second = svm(t, room, grain);
  for_each_cut(t, [&](const Cut& cut) {
    const Mem block = host(t, cut.size + 3);
    const Mem stages[] = {block.from(3), first.part(cut.from, cut.size), second.part(cut.to, cut.size),
                          block.part(1, cut.size)};
    for (size_t i = 1; i < count_of(stages); ++i) {
      complete(t, cut.number % 2 == 0, [&](const How& how) { copy(t, stages[i], stages[i - 1], how); });
      if (i == 1) store(t, block);
      verify(t, stages[i].whole(), Route::direct);
    }
    verify(t, first, Route::transfer);
  });
}

void fills(Test& t, Feature grain) {
  const Mem mem = svm(t, room, grain);
  for_each_cut(t, [&](const Cut& cut) {
    const u32 size = 1U << cut.number % (t.device.has(long_integers) ? 8 : 7);

    fill(t, mem.part(round_up(cut.to, size), round_up(cut.size, size)), t.fresh(), size);
    verify(t, mem, svm_route(cut.number / 8));
  });
}

void maps(Test& t, Feature grain) {
  const Mem mem = svm(t, room, grain);
  for_each_cut(t, [&](const Cut& cut) {
    const cl_map_flags flags = map_flags_of(t, t.random.below(4));
    store(t, mem.part(0, cut.to_size()), Route::transfer);
    Mem mapping;
    complete(t, cut.number % 2 == 0,
             [&](const How& how) { mapping = map(t, mem.part(cut.to, cut.size), flags, how); });
    if (flags != CL_MAP_WRITE_INVALIDATE_REGION) verify(t, mapping);
    if (flags != CL_MAP_READ) store(t, flags == CL_MAP_WRITE ? mapping.from(cut.size / 2) : mapping);
    unmap(t, mapping);
    verify(t, mem, Route::transfer);
  });
}

void migrations(Test& t, Feature grain) {
  const Queues queues = add_queues(t);
  const Mem all[] = {svm(t, 20000, grain), svm(t, 4097, grain), svm(t, 1, grain)};
  for (size_t turn = 0; turn < 8; ++turn) {
    for (const Mem& mem : all) store(t, mem, t.random.pick(all_routes));
    // A size of 0 means the whole allocation.
    const Mem ranges[] = {all[0].part(t.random.below(9000), turn % 2 * 5000), all[1], all[2]};
    t.queue = queues[turn % queues.size()];
    migrate(t, ranges, turn / 2 % 2 == 0 ? 0 : CL_MIGRATE_MEM_OBJECT_HOST);
    for (const Mem& mem : all) verify(t, mem, t.random.pick(all_routes));
  }
}

void kernels(Test& t, Feature grain) {
  for (const u64 size : {1, 4096, 20003}) {
    const Mem mem = svm(t, size, grain);
    for (size_t turn = 0; turn < 2; ++turn) {
      verify(t, mem, Route::kernel);
      store(t, mem, Route::kernel);
      verify(t, mem, svm_route(turn));
      store(t, mem, svm_route(turn));
    }
  }
  // A kernel's argument may point into an allocation.
  const Mem mem = svm(t, 4 * KiB, grain);
  if (Kernel(t, KernelId::copy_bytes)
          .arg(mem.from(2001))
          .arg(mem.from(77))
          .range(500)
          .arg(0, 0, 0, 0)
          .launch()) {
    track_copy(t, mem.from(2001), mem.part(77, 500));
  }
  verify(t, mem, Route::direct);
}

// The nodes lie in one allocation in random order, and their payloads in two others.
void pointers(Test& t, Feature grain) {
  constexpr u32 count = 64;
  constexpr u64 node_size = 2 * sizeof(void*);
  const Mem nodes = svm(t, count * node_size, grain);
  const Mem payloads[] = {svm(t, 4 * count, grain), svm(t, 4 * count, grain)};
  const Mem words = buffer(t, 4 * count);
  const Mem kept = blank_host(t, 4);
  const u64 stride = 2 * t.random.below(count / 2) + 1;
  const auto payload = [&](u64 i) { return payloads[i % 2].part(4 * (i * stride % count), 4); };

  const Mem mapping = map(t, nodes, CL_MAP_WRITE);
  for (u64 i = 0; i < count && t.ok(); ++i) {
    const u8* const node[] = {nodes.pointer() + (i + 1) * stride % count * node_size, payload(i).pointer()};
    memcpy(mapping.pointer() + i * stride % count * node_size, node, node_size);
  }
  unmap(t, mapping);
  Kernel kernel(t, KernelId::follow_pointers);
  if (grain != svm_system) kernel.reaches(payloads);
  kernel.arg(nodes).arg(words).arg(count).launch();
  for (u64 i = 0; i < count; ++i) {
    track_copy(t, kept, payload(i));
    track_copy(t, payload(i), words.part(4 * i, 4));
    track_copy(t, words.part(4 * i, 4), kept);
  }
  for (const Mem& mem : {words, payloads[0], payloads[1]}) verify(t, mem, Route::direct);
}

void large(Test& t) {
  for_each_large_size(t, min(t.share(2), 4 * GiB + MiB), [&](u64 size) {
    const Mem from = svm(t, size, svm_coarse);
    const Mem to = svm(t, size, svm_coarse);
    copy(t, to.from(16), from.part(32, size - 48));
    verify(t, to);
    fill(t, from.part(64, round_down(size - 65, 64)), t.fresh(), 64);
    verify(t, from, Route::map);
  });
}

void alignments(Test& t) {
  const u32 largest = t.device.has(long_integers) ? 128 : 64;
  List<Mem, 32> live;
  for (u32 alignment = 0; alignment <= largest; alignment = max(1, 2 * alignment)) {
    for (const u64 size : {1, 200}) {
      live.add(blank_svm(t, size, CL_MEM_READ_WRITE, alignment));
      t.expect(
          reinterpret_cast<uintptr_t>(live.last().pointer()) % (alignment != 0 ? alignment : largest) == 0,
          "clSVMAlloc returned %p for alignment %u", static_cast<void*>(live.last().pointer()), alignment);
      store(t, live.last());
    }
  }
  for (const Mem& mem : live) verify(t, mem, Route::map);
}

void under_a_buffer(Test& t) {
  const Mem shared = svm(t, 5000, svm_coarse);
  const Mem mem = create_buffer(t, shared.size, use_host, shared);
  for (const Route route : all_routes) {
    verify(t, mem, route);
    store(t, mem, route);
    track_copy(t, shared, mem);
    verify(t, shared, Route::map);
    store(t, shared, Route::map);
    track_copy(t, mem, shared);
  }
}

std::atomic<u32> frees;
void* freed_pointer;

void CL_CALLBACK note_free(cl_command_queue /*queue*/, cl_uint count, void** list, void* /*data*/) {
  freed_pointer = count == 1 ? list[0] : nullptr;
  ++frees;
}

void enqueued_free(Test& t) {
  const Mem doomed = svm(t, 4 * KiB, svm_coarse);
  const Mem rescued = svm(t, doomed.size, svm_coarse);
  void* list[] = {doomed.pointer()};
  frees = 0;
  Gate& gate = add_gate(t, 0.25);
  copy(t, rescued, doomed, non_blocking().after(gate.event));
  // With a callback the driver frees nothing, so the harness still does.
  issue(t, plainly, "SVMFree", Phrase("%s", doomed.name().c_str()), api.clEnqueueSVMFree, 1, list, note_free,
        nullptr);
  list[0] = nullptr;
  t.expect(!await_callbacks(t, frees, 1, 50e-6) || gate.opening,
           "the memory was freed before an earlier command had used it");
  open(t, gate);
  finish(t);
  t.expect(await_callbacks(t, frees, 1), "the callback of clEnqueueSVMFree never came");
  t.expect(freed_pointer == doomed.pointer(),
           "the callback of clEnqueueSVMFree got %p, not the %p that the list held at the call",
           freed_pointer, static_cast<void*>(doomed.pointer()));
  verify(t, rescued);
}

void errors(Test& t) {
  const auto refuses = [&](Callback<void(const Mem&)> command) {
    t.separately([&] {
      const Mem mem = svm(t, 1024, svm_coarse);
      command(mem);
      verify(t, mem);
    });
  };
  const How invalid = refused(CL_INVALID_VALUE);
  for (const u64 to : {100, 199, 1})
    refuses([&](const Mem& mem) { copy(t, mem.from(to), mem.part(100, 100), refused(CL_MEM_COPY_OVERLAP)); });
  refuses([&](const Mem& mem) { fill(t, mem.part(2, 64), t.fresh(), 4, invalid); });
  refuses([&](const Mem& mem) { fill(t, mem.part(0, 62), t.fresh(), 4, invalid); });
  refuses([&](const Mem& mem) { fill(t, mem.part(0, 96), t.fresh(), 0, invalid); });
  refuses([&](const Mem& mem) { map(t, mem.part(0, 0), CL_MAP_WRITE, invalid); });
}

constexpr Needs needs_of(Feature grain) { return need::version(200) | need::feature(grain); }
constexpr Needs migrating = need::version(210) | need::devices(Group::any);
constexpr Needs following = need::kernel(KernelId::follow_pointers) | need::feature(host_sized_pointers);

// clang-format off
#define GRAIN_ROWS(name, grain) \
  {"svm_" name "_copy", "copies from the host, within SVM and back", needs_of(grain), with<copies, grain>}, \
  {"svm_" name "_fill", "fills with each pattern size", needs_of(grain), with<fills, grain>}, \
  {"svm_" name "_map", "maps of parts, with each flag", needs_of(grain), with<maps, grain>}, \
  {"svm_" name "_kernel", "kernels and the host see each other's writes", \
   needs_of(grain) | need::kernels, with<kernels, grain>}, \
  {"svm_" name "_pointers", "a kernel follows pointers that the host stored", \
   needs_of(grain) | following, with<pointers, grain>}
// clang-format on

constexpr Row rows[] = {
    GRAIN_ROWS("coarse", svm_coarse),
    {"svm_coarse_migrate", "migrating ranges keeps all data", needs_of(svm_coarse) | migrating,
     with<migrations, svm_coarse>},
    GRAIN_ROWS("fine", svm_fine),
    {"svm_fine_migrate", "migrating ranges keeps all data", needs_of(svm_fine) | migrating,
     with<migrations, svm_fine>},
    GRAIN_ROWS("system", svm_system),
    {"svm_large", "single copies and fills up to the budget, or 4 GiB", needs_of(svm_coarse), large},
    {"svm_alignment", "allocations are aligned as asked, and stay apart", needs_of(svm_coarse), alignments},
    {"svm_under_buffer", "a USE_HOST_PTR buffer on SVM is that memory", needs_of(svm_coarse), under_a_buffer},
    {"svm_enqueue_free", "an enqueued free waits for the commands before it", needs_of(svm_coarse),
     enqueued_free},
    {"svm_errors", "overlap, misalignment and bad sizes are refused and change nothing", needs_of(svm_coarse),
     errors},
};

}  // namespace

constexpr Family svm_tests = rows;

}  // namespace clmemtest
