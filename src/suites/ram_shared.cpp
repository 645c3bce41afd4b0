// The memory while the device is not alone with it.
#include "suites/common/ram.hpp"

namespace clmemtest {
namespace {

// A thread that checks a mapping and gives it new data. Then it checks that over and over, until it is
// joined.
struct HostLoad {
  Mem mapping;
  Source old_data;
  Source new_data;
  Mismatch seen = {};
  std::atomic<bool> has_written{false};
  std::atomic<bool> stops{tracing()};  // a trace is to be the same in each run

  static void* run(void* self) {
    HostLoad& load = *static_cast<HostLoad*>(self);
    u8* data = load.mapping.pointer();
    const u64 size = load.mapping.size;
    enter_thread(1);
    load.seen = compare_bytes(data, size, load.old_data, 0);
    write_bytes(data, size, load.new_data);
    load.has_written = true;
    for (u64 at = 0; !load.stops && load.seen.wrong == 0; at = at + 16 * MiB < size ? at + 16 * MiB : 0)
      load.seen.add(compare_bytes(data + at, min(16 * MiB, size - at), load.new_data.advanced(at), at));
    return nullptr;
  }
};

// The host takes the block that the device has just written, and the device takes the host's.
void trade(const Case& c, Ram& ram, const Mem& for_host, const Source& its_data, const Mem& for_device,
           const Source& next_data) {
  HostLoad host{map(c, for_host, CL_MAP_READ | CL_MAP_WRITE), its_data, {c.fresh()}};
  check_watched_events(c);
  pthread_t thread = {};
  if (!c.ok()) return;
  if (pthread_create(&thread, nullptr, HostLoad::run, &host) != 0)
    return c.skip("the host has no thread to give");
  verify(c, for_device, ram.path);
  store(c, for_device, ram.path, next_data);
  ram.invert(false);
  while (!host.has_written && !tracing() && c.ok()) ram.check();
  host.stops = true;
  pthread_join(thread, nullptr);
  trace("joined");
  c.verdict.suspect = CallId::clEnqueueMapBuffer;
  conclude_comparison(c, host.mapping, Path::direct, host.seen, false);
  track(c, host.mapping, host.new_data);
  unmap(c, host.mapping);
  ram.log.count(host.seen.compared + for_host.size + 2 * for_device.size);
}

void host_and_device(const Case& c, Ram& ram) {
  // Beyond the host's caches. Across a bus, pinning that much would take most of the time.
  const u64 most = min(c.device.shares_host_memory ? 256 * MiB : 16 * MiB, c.device.max_alloc);
  Mem blocks[2];
  for (Mem& block : blocks)
    block = blank_buffer(c, round_down(min(ram.size / 4, most), KiB),
                         CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, ram.place.bank);
  ram.repeat(
      [&] {
        const Source first{c.fresh()};
        const Source second{c.fresh()};
        ram.write(c.fresh());
        store(c, blocks[0], ram.path, first);
        store(c, blocks[1], ram.path);
        trade(c, ram, blocks[0], first, blocks[1], second);
        trade(c, ram, blocks[1], second, blocks[0], {c.fresh()});
        for (const Mem& block : blocks) verify(c, block, ram.path);
        ram.check();
        ram.log.count(4 * blocks[0].size);
      },
      2 * blocks[0].size);
}

// A queue on which one block of data goes to and fro: from the host into a slot, back, into the next slot.
struct Shuttle {
  static constexpr u64 slots = 8;

  Queue* queue = nullptr;
  Mem buffer;
  Mem blocks[2];
  cl_event done = nullptr;

  void start(const Case& c, u64 laps) {
    const u64 size = blocks[0].size;
    for (u64 hop = 0; hop < laps * slots; ++hop) {
      const Mem slot = buffer.part(hop % slots * size, size);
      copy(c.on(queue), slot, blocks[hop % 2], non_blocking());
      copy(c.on(queue), blocks[(hop + 1) % 2], slot,
           hop + 1 == laps * slots ? chained(done) : non_blocking());
    }
  }
};

void transfers_under_load(const Case& c, Ram& ram) {
  constexpr u64 most_laps = 32;
  const u64 size =
      power_of_two_below(min(min(ram.size / 64, c.device.max_alloc / Shuttle::slots), c.budget.arena() / 16));
  // Only from pinned memory does a card transfer while it runs a kernel.
  const bool pins = !c.device.shares_host_memory && !c.device.keeps_host_copy;
  // With two, one sends while the other receives.
  Shuttle shuttles[2];
  for (Shuttle& shuttle : shuttles) {
    shuttle.queue = add_queue(c);
    shuttle.buffer = blank_buffer(c, Shuttle::slots * size, CL_MEM_READ_WRITE, ram.place.bank);
    for (Mem& block : shuttle.blocks) block = pins ? pinned_host(c, size) : blank_host(c, size);
  }
  const auto moving = [&] { return !is_complete(c, shuttles[0].done) || !is_complete(c, shuttles[1].done); };
  u64 laps = 1;
  ram.repeat(
      [&] {
        ram.write(c.fresh());
        for (Shuttle& shuttle : shuttles) {
          shuttle.done = nullptr;
          for (const Mem& mem : {shuttle.buffer, shuttle.blocks[0], shuttle.blocks[1]})
            store(c, mem, ram.path);
        }
        for (Shuttle& shuttle : shuttles) shuttle.start(c, laps);
        ram.log.count(laps * 4 * shuttles[0].buffer.size);
        ram.invert(false);
        ram.invert(true);
        // Each side is to last as long as the other. A trace is to be the same in each run, though.
        if (!tracing() && !moving()) laps = min(2 * laps, most_laps);
        while (!tracing() && c.ok() && moving()) ram.check();
        for (Shuttle& shuttle : shuttles) {
          wait_for(c, shuttle.done);
          for (const Mem& mem : {shuttle.buffer, shuttle.blocks[0], shuttle.blocks[1]})
            verify(c, mem, ram.path);
        }
        ram.check();
      },
      (2 * Shuttle::slots + (pins ? 4 : 0)) * size);
}

constexpr Row rows[] = {
    ram_row<host_and_device>(
        "ram_host_and_device",
        "the memory holds its data while the host and the device load it and trade blocks"),
    ram_row<transfers_under_load>(
        "ram_transfers_under_load",
        "the memory holds its data while transfers go both ways and kernels load it"),
};

}  // namespace

extern constexpr Suite ram_shared_tests{rows, Rule::memory_holds_data};

}  // namespace clmemtest
