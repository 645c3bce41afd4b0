// Copies between devices: by cl_amd_copy_buffer_p2p, and by the two portable ways that are its control.
#include "base/system.hpp"
#include "suites/cases.hpp"

namespace clmemtest {
namespace {

enum Way {
  amd_write,  // the peer copy, on the source's queue
  amd_read,   // on the destination's
  shared_context,
  through_host,
};

// A buffer, and the queue of the device that it is on.
struct End {
  Queue* queue;
  Mem mem;
};

End end_on(Test& t, Queue* queue, u64 size) {
  t.queue = queue;
  return {queue, buffer(t, size)};
}

Queue* queue_on(Test& t, Way way, size_t device) {
  return way == shared_context ? add_queue(t, device) : add_separate_queue(t, device);
}

// Returns once the data has arrived.
void carry(Test& t, Way way, const End& to, const End& from, cl_event after = nullptr) {
  t.queue = way == amd_write ? from.queue : to.queue;
  if (way == shared_context) copy(t, to.mem, from.mem);
  if (way == amd_write || way == amd_read) copy_to_peer(t, to.mem, from.mem, non_blocking().after(after));
  finish(t);
  if (way != through_host) return;
  const Scope scope(t);
  const Mem staging = blank_host(t, min(from.mem.size, t.chunk()));
  for (u64 done = 0; done < from.mem.size; done += staging.size) {
    const u64 size = min(staging.size, from.mem.size - done);
    t.queue = from.queue;
    copy(t, staging, from.mem.part(done, size));
    t.queue = to.queue;
    copy(t, to.mem.from(done), staging.part(0, size));
  }
}

void check_on_own_device(Test& t, const End& end) {
  t.queue = end.queue;
  verify(t, end.mem.whole());
}

// The event comes from the context that the copy is not in. AMD's runtime may not flush that queue itself.
cl_event foreign_event(Test& t, const End& end) {
  cl_event event = nullptr;
  t.queue = end.queue;
  copy(t, end.mem, host(t, min(end.mem.size, 4 * KiB)), chained(event));
  finish(t);
  return event;
}

void timed(Test& t, Way way, u64 mebibytes, size_t source, size_t destination) {
  const bool amd = way == amd_write || way == amd_read;
  const int copies = !amd ? 2 : mebibytes == 1 ? 20 : mebibytes == 4 ? 15 : 10;
  if (!can_hold(t, way == shared_context ? 3 : 2, mebibytes * MiB)) return;
  if_memory_allows(t, [&] {
    const End from = end_on(t, queue_on(t, way, source), mebibytes * MiB);
    const End to = end_on(t, queue_on(t, way, destination), mebibytes * MiB);
    if (amd) {
      carry(t, way, to, from, foreign_event(t, way == amd_write ? to : from));
      check_on_own_device(t, to);
    }
    double best = 1e9;
    for (int i = 0; i < copies; ++i) {
      t.queue = from.queue;
      store(t, from.mem);
      const double start = now();
      carry(t, way, to, from);
      if (const double seconds = now() - start; seconds < best) best = seconds;
      check_on_own_device(t, to);
    }
    check_on_own_device(t, from);
    t.measure_rate(Word("%zuto%zu", source, destination).c_str(), from.mem.size, best);
  });
  if (!amd) return;
  const auto lists = [&](size_t a, size_t b) {
    return lists_device(t.devices[a], ext::device_peer_count, ext::device_peers, t.devices[b]);
  };
  t.measure("peers", lists(source, destination) && lists(destination, source) ? 1 : 0, "bool");
}

void both_directions(Test& t, Way way, u64 mebibytes) {
  timed(t, way, mebibytes, 0, 1);
  timed(t, way, mebibytes, 1, 0);
}

void carry_cut(Test& t, Way way, Queue* destination, Queue* source, const Cut& cut) {
  const End from = end_on(t, source, cut.from_size());
  const End to = end_on(t, destination, cut.to_size());
  carry(t, way, {destination, to.mem.from(cut.to)}, {source, from.mem.part(cut.from, cut.size)});
  check_on_own_device(t, to);
  check_on_own_device(t, from);
}

void offsets(Test& t, Way way) {
  Queue* const queues[] = {queue_on(t, way, 0), queue_on(t, way, 1)};
  for_each_cut(
      t, [&](const Cut& cut) { carry_cut(t, way, queues[cut.number % 2], queues[1 - cut.number % 2], cut); });
}

void all_pairs(Test& t, Way way) {
  Queues queues;
  for (size_t i = 0; i < t.devices.size(); ++i) queues.add(queue_on(t, way, i));
  for (size_t source = 0; source < queues.size(); ++source) {
    for (size_t destination = 0; destination < queues.size(); ++destination) {
      t.step("device %zu to device %zu", source, destination);
      if (source != destination)
        t.separately([&] {
          carry_cut(t, way, queues[destination], queues[source], {200001, 5, 64, 100, 0});
        });
    }
  }
}

void honours_wait_list(Test& t) {
  const End from = end_on(t, add_separate_queue(t, 1), 4 * KiB);
  const End to = end_on(t, add_separate_queue(t, 0), 4 * KiB);
  Gate& gate = add_gate(t, 0.1);
  cl_event done = gate.event;
  copy_to_peer(t, to.mem, from.mem, chained(done));
  let_through(t, gate, done, "peer copy");
  check_on_own_device(t, to);
}

void errors(Test& t) {
  const End from = end_on(t, add_separate_queue(t, 1), KiB);
  const End to = end_on(t, add_separate_queue(t, 0), KiB);
  t.separately([&] { copy_to_peer(t, to.mem, from.mem.part(0, 0), refused(CL_INVALID_VALUE)); });
  t.separately([&] { copy_to_peer(t, to.mem.from(1), from.mem, refused(CL_INVALID_VALUE)); });
  t.separately([&] { copy_to_peer(t, to.mem, from.mem.part(1, KiB), refused(CL_INVALID_VALUE)); });
  t.separately([&] { copy_to_peer(t, to.mem.from(99), to.mem.part(0, 100), refused(CL_MEM_COPY_OVERLAP)); });
  check_on_own_device(t, to);
}

constexpr Needs amd = need::feature(peer_copies) | need::devices_apart(Group::peers);
constexpr Needs apart = need::devices_apart(Group::several);
constexpr const char* on_source = "timed peer copies, enqueued on the source's queue";
constexpr const char* on_destination = "timed peer copies, enqueued on the destination's queue";

// clang-format off
#define AMD_ROWS(size) \
  {"p2p_amd_" #size "mib_0to1_write", on_source, amd, with<timed, amd_write, size, 0, 1>}, \
  {"p2p_amd_" #size "mib_0to1_read", on_destination, amd, with<timed, amd_read, size, 0, 1>}, \
  {"p2p_amd_" #size "mib_1to0_write", on_source, amd, with<timed, amd_write, size, 1, 0>}, \
  {"p2p_amd_" #size "mib_1to0_read", on_destination, amd, with<timed, amd_read, size, 1, 0>}
#define PORTABLE_ROWS(size) \
  {"p2p_shared_" #size "mib", "timed copies both ways between two devices of one context", \
   need::several, with<both_directions, shared_context, size>}, \
  {"p2p_host_" #size "mib", "timed copies both ways between two contexts, through the host", \
   apart, with<both_directions, through_host, size>}
// clang-format on

constexpr Row rows[] = {
    AMD_ROWS(1),
    AMD_ROWS(4),
    AMD_ROWS(16),
    AMD_ROWS(32),
    AMD_ROWS(64),
    {"p2p_amd_offsets_write", "awkward offsets and lengths", amd, with<offsets, amd_write>},
    {"p2p_amd_offsets_read", "awkward offsets and lengths", amd, with<offsets, amd_read>},
    {"p2p_amd_all_pairs_write", "from each device to each other", amd, with<all_pairs, amd_write>},
    {"p2p_amd_all_pairs_read", "from each device to each other", amd, with<all_pairs, amd_read>},
    {"p2p_amd_wait_list", "a peer copy honours its wait list", amd, honours_wait_list},
    {"p2p_amd_errors", "empty, out-of-range and overlapping peer copies are refused", amd, errors},
    PORTABLE_ROWS(1),
    PORTABLE_ROWS(4),
    PORTABLE_ROWS(16),
    PORTABLE_ROWS(32),
    PORTABLE_ROWS(64),
    {"p2p_shared_offsets", "awkward offsets and lengths", need::several, with<offsets, shared_context>},
    {"p2p_host_offsets", "awkward offsets and lengths", apart, with<offsets, through_host>},
    {"p2p_shared_all_pairs", "from each device to each other", need::several,
     with<all_pairs, shared_context>},
    {"p2p_host_all_pairs", "from each device to each other", apart, with<all_pairs, through_host>},
};

}  // namespace

constexpr Family p2p_tests = rows;

}  // namespace clmemtest
