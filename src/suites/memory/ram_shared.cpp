// The device's memory while the host or transfers load it too.
#include "suites/memory/ram_under_test.hpp"

namespace clmemtest {
namespace {

// A thread that verifies a mapping and writes new data to it. Then it verifies the new data again and again,
// until it is told to stop.
struct HostLoad {
  Mem mapping;
  Source old_data;
  Source new_data;
  Mismatch mismatch = {};
  std::atomic<bool> has_written{false};
  std::atomic<bool> stops{false};

  static void* run(void* self) {
    HostLoad& load = *static_cast<HostLoad*>(self);
    u8* data = load.mapping.pointer();
    const u64 size = load.mapping.size;
    enter_thread(1);
    load.mismatch = compare_bytes(data, size, load.old_data, 0);
    write_bytes(data, size, load.new_data);
    load.has_written = true;
    const TimingDependent repetitions;
    for (u64 at = 0; !load.stops && load.mismatch.wrong == 0; at = at + 16 * MiB < size ? at + 16 * MiB : 0)
      load.mismatch.add(compare_bytes(data + at, min(16 * MiB, size - at), load.new_data.advanced(at), at));
    return nullptr;
  }
};

// Keeps the device's kernels loading the memory until `done`.
void check_until(const Case& c, RamUnderTest& ram, Callback<bool()> done) {
  u64 passes = 0;
  for (; c.ok() && !done(); ++passes) ram.check();
  trace_picked("check_passes", passes);
}

// The host works on the block that the device has just written, while the device works on the other block and
// on the memory under test.
void exchange_blocks(const Case& c, RamUnderTest& ram, const Mem& for_host, const Source& its_data,
                     const Mem& for_device, const Source& next_data) {
  HostLoad host{map(c, for_host, CL_MAP_READ | CL_MAP_WRITE), its_data, {c.new_pattern()}};
  check_watched_events(c);
  pthread_t thread = {};
  if (!c.ok()) return;
  if (pthread_create(&thread, nullptr, HostLoad::run, &host) != 0)
    return c.skip("the host has no thread to give");
  verify(c, for_device, ram.path);
  store(c, for_device, ram.path, next_data);
  ram.invert(false);
  check_until(c, ram, [&] { return host.has_written.load(); });
  host.stops = true;
  pthread_join(thread, nullptr);
  trace("joined");
  c.verdict.suspect = CallId::clEnqueueMapBuffer;
  conclude_comparison(c, host.mapping, Path::direct, host.mismatch, false);
  track(c, host.mapping, host.new_data);
  unmap(c, host.mapping);
  ram.log.count(host.mismatch.compared + for_host.size + 2 * for_device.size);
}

void host_and_device(const Case& c, RamUnderTest& ram) {
  // The blocks are larger than the host's caches. On a card they are smaller, since pinning them would take
  // most of the time.
  const u64 most = min(c.device.shares_host_memory ? 256 * MiB : 16 * MiB, c.device.max_alloc);
  Mem blocks[2];
  for (Mem& block : blocks)
    block = blank_buffer(c, round_down(min(ram.size / 4, most), KiB),
                         CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, ram.region.bank);
  ram.repeat(
      [&] {
        const Source first{c.new_pattern()};
        const Source second{c.new_pattern()};
        ram.write(c.new_pattern());
        store(c, blocks[0], ram.path, first);
        store(c, blocks[1], ram.path);
        exchange_blocks(c, ram, blocks[0], first, blocks[1], second);
        exchange_blocks(c, ram, blocks[1], second, blocks[0], {c.new_pattern()});
        for (const Mem& block : blocks) verify(c, block, ram.path);
        ram.check();
        ram.log.count(4 * blocks[0].size);
      },
      2 * blocks[0].size);
}

// A queue on which one block of data makes round trips: from the host into a slot of a buffer, back into a
// second host block, and from there into the next slot. So an error in any transfer is still there at the
// end.
//
// The host may use what a read delivers only once the read is complete, so a thread waits for each round trip
// before it enqueues the next. It calls the driver directly, since the harness is not thread-safe.
class TransferLoop {
 public:
  static constexpr u64 slots = 8;

  TransferLoop(const Case& c, const MemoryRegion& region, u64 block_size, bool pinned, u32 thread_number)
      : c_(c.on(add_queue(c))),
        thread_number_(thread_number),
        buffer_(blank_buffer(c, slots * block_size, CL_MEM_READ_WRITE, region.bank)) {
    for (Mem& block : blocks_) block = pinned ? pinned_host(c, block_size) : blank_host(c, block_size);
  }

  void store_fresh_data(const Case& c, Path path) const {
    for (const Mem& mem : {buffer_, blocks_[0], blocks_[1]}) store(c, mem, path);
  }

  void start() {
    round_trip(0, non_blocking());
    flush(c_);
    trips_ = 1;
    stops_ = false;
    // In OpenCL 1.0 enqueues are not thread-safe.
    has_thread_ =
        c_.ok() && c_.device.claimed_version >= 110 && pthread_create(&thread_, nullptr, run, this) == 0;
    if (!has_thread_ && c_.ok())
      c_.test.note("without a second thread, only one round trip overlaps the kernels");
  }

  bool has_used_all_slots() const { return !has_thread_ || trips_ >= slots || error_ != CL_SUCCESS; }

  // Returns the bytes that were transferred.
  u64 stop() {
    stops_ = true;
    if (has_thread_) pthread_join(thread_, nullptr);
    trace("joined");
    trace_picked("round_trips", trips_);
    if (error_ != CL_SUCCESS && c_.ok()) {
      c_.fail(Rule::legal_call_succeeds, "%s returned %s", call_name(failed_call_),
              error_text(error_).c_str());
      c_.blame(failed_call_);
    }
    finish(c_);
    for (u32 trip = 1; trip < trips_; ++trip) round_trip(trip, predicted());
    return 2 * blocks_[0].size * trips_;
  }

  void verify_data(const Case& c, Path path) const {
    for (const Mem& mem : {buffer_, blocks_[0], blocks_[1]}) verify(c, mem, path);
  }

 private:
  // A limit, because the thread's calls count as progress and would hide a kernel that hangs.
  static constexpr u32 most_trips = 32 * slots;

  Mem slot(u32 trip) const { return buffer_.part(trip % slots * blocks_[0].size, blocks_[0].size); }

  void round_trip(u32 trip, const EnqueueOptions& options) const {
    copy(c_, slot(trip), blocks_[trip % 2], options);
    copy(c_, blocks_[(trip + 1) % 2], slot(trip), options);
  }

  // The same as round_trip(), once the one before it is complete.
  cl_int round_trip_in_thread(u32 trip) const {
    cl_command_queue queue = c_.queue->handle;
    const size_t offset = narrow(slot(trip).offset);
    const size_t size = narrow(blocks_[0].size);
    cl_int error = api.clFinish(queue);
    if (error == CL_SUCCESS)
      error = api.clEnqueueWriteBuffer(queue, buffer_.handle(), CL_FALSE, offset, size,
                                       blocks_[trip % 2].pointer(), 0, nullptr, nullptr);
    if (error == CL_SUCCESS)
      error = api.clEnqueueReadBuffer(queue, buffer_.handle(), CL_FALSE, offset, size,
                                      blocks_[(trip + 1) % 2].pointer(), 0, nullptr, nullptr);
    return error;
  }

  static void* run(void* self) {
    TransferLoop& loop = *static_cast<TransferLoop*>(self);
    enter_thread(loop.thread_number_);
    for (; !loop.stops_ && loop.trips_ < most_trips; ++loop.trips_) {
      const cl_int error = loop.round_trip_in_thread(loop.trips_);
      if (error == CL_SUCCESS) continue;
      loop.failed_call_ = last_call().id;
      loop.error_ = error;
      break;
    }
    return nullptr;
  }

  const Case c_;
  const u32 thread_number_;
  const Mem buffer_;
  Mem blocks_[2];
  pthread_t thread_ = {};
  bool has_thread_ = false;
  std::atomic<bool> stops_{false};
  std::atomic<u32> trips_{0};  // how many were enqueued
  std::atomic<cl_int> error_{CL_SUCCESS};
  CallId failed_call_ = CallId::none;
};

void transfers_under_load(const Case& c, RamUnderTest& ram) {
  const u64 block_size = power_of_two_below(
      min(min(ram.size / 64, c.device.max_alloc / TransferLoop::slots), c.budget.arena() / 16));
  // A card overlaps a transfer with a kernel only if the host memory is pinned.
  const bool pinned = !c.device.shares_host_memory && !c.device.keeps_host_copy;
  // With two loops, one can write while the other reads.
  TransferLoop loops[] = {{c, ram.region, block_size, pinned, 1}, {c, ram.region, block_size, pinned, 2}};
  const auto round = [&] {
    ram.write(c.new_pattern());
    for (const TransferLoop& loop : loops) loop.store_fresh_data(c, ram.path);
    for (TransferLoop& loop : loops) loop.start();
    ram.invert(false);
    ram.invert(true);
    check_until(c, ram, [&] { return loops[0].has_used_all_slots() && loops[1].has_used_all_slots(); });
    for (TransferLoop& loop : loops) ram.log.count(loop.stop());
    for (const TransferLoop& loop : loops) loop.verify_data(c, ram.path);
    ram.check();
  };
  ram.repeat(round, (2 * TransferLoop::slots + (pinned ? 4 : 0)) * block_size);
}

constexpr Row rows[] = {
    ram_row<host_and_device>(
        "ram_host_and_device",
        "the memory holds its data while the host and the device load it and exchange blocks"),
    ram_row<transfers_under_load>(
        "ram_transfers_under_load",
        "the memory holds its data while transfers go both ways and kernels load it"),
};

}  // namespace

extern constexpr Suite ram_shared_tests{rows, Rule::memory_holds_data};

}  // namespace clmemtest
