// Copies between devices: by cl_amd_copy_buffer_p2p, and for comparison by the two methods that work on any
// platform.
#include "base/system.hpp"
#include "suites/common/sizes.hpp"

namespace clmemtest {
namespace {

enum PeerMethod : u8 {
  amd_write,       // AMD's peer copy, enqueued on the source's queue
  amd_read,        // the same, enqueued on the destination's queue
  shared_context,  // clEnqueueCopyBuffer in a context that has both devices
  through_host,    // a read in one context and a write in the other
};

// One side of a copy: a buffer, and the case on a queue of the buffer's device.
struct Endpoint {
  Case c;
  Mem mem;

  Endpoint part(u64 offset, u64 size) const { return {c, mem.part(offset, size)}; }
  void verify_whole() const { verify(c, mem.whole()); }
};

Endpoint endpoint_on(const Case& c, PeerMethod method, size_t device, u64 size) {
  const Case on_device =
      c.on(method == shared_context ? add_queue(c, device) : add_separate_queue(c, device));
  return {on_device, buffer(on_device, size)};
}

void copy_through_host(const Endpoint& to, const Endpoint& from) {
  const Scope scope(to.c);
  const Mem staging = blank_host(to.c, min(from.mem.size, to.c.budget.chunk()));
  for (u64 done = 0; done < from.mem.size; done += staging.size) {
    const u64 size = min(staging.size, from.mem.size - done);
    copy(from.c, staging, from.mem.part(done, size));
    copy(to.c, to.mem.from(done), staging.part(0, size));
  }
}

// Returns once the data has arrived.
void copy_between(PeerMethod method, const Endpoint& to, const Endpoint& from, cl_event after = nullptr) {
  if (method == through_host) return copy_through_host(to, from);
  const Case& c = method == amd_write ? from.c : to.c;
  if (method == shared_context) {
    copy(c, to.mem, from.mem);
  } else {
    copy_to_peer(c, to.mem, from.mem, non_blocking().after(after));
  }
  finish(c);
}

// An event of the other context, for the wait list of a peer copy. Its queue is finished here, because AMD's
// runtime may not flush it.
cl_event foreign_event(const Endpoint& endpoint) {
  cl_event event = nullptr;
  copy(endpoint.c, endpoint.mem, host(endpoint.c, min(endpoint.mem.size, 4 * KiB)), chained(event));
  finish(endpoint.c);
  return event;
}

void timed_copies(const Case& c, PeerMethod method, u64 mebibytes, size_t source, size_t destination) {
  const bool amd = method == amd_write || method == amd_read;
  const int copies = !amd ? 2 : mebibytes == 1 ? 20 : mebibytes == 4 ? 15 : 10;
  if (!can_hold(c, method == shared_context ? 3 : 2, mebibytes * MiB)) return;
  if_memory_allows(c, [&] {
    const Endpoint from = endpoint_on(c, method, source, mebibytes * MiB);
    const Endpoint to = endpoint_on(c, method, destination, mebibytes * MiB);
    if (amd) {
      copy_between(method, to, from, foreign_event(method == amd_write ? to : from));
      to.verify_whole();
    }
    double best = 1e9;
    for (int i = 0; i < copies; ++i) {
      store(from.c, from.mem);
      const double start = now();
      copy_between(method, to, from);
      if (const double seconds = now() - start; seconds < best) best = seconds;
      to.verify_whole();
    }
    from.verify_whole();
    c.measure_rate(Word("%zuto%zu", source, destination).c_str(), from.mem.size, best);
  });
  if (!amd) return;
  const auto is_peer = [&](size_t a, size_t b) {
    return lists_device(c.test.devices[a], ext::device_peer_count, ext::device_peers, c.test.devices[b]);
  };
  c.measure("peers", is_peer(source, destination) && is_peer(destination, source) ? 1 : 0, "bool");
}

void both_directions(Test& test, PeerMethod method, u64 mebibytes) {
  run_case(test, "0to1", [&](const Case& c) { timed_copies(c, method, mebibytes, 0, 1); });
  run_case(test, "1to0", [&](const Case& c) { timed_copies(c, method, mebibytes, 1, 0); });
}

void copy_range_between(const Case& c, PeerMethod method, size_t source, size_t destination,
                        const CopyRange& range) {
  const Endpoint from = endpoint_on(c, method, source, range.from_object_size());
  const Endpoint to = endpoint_on(c, method, destination, range.to_object_size());
  copy_between(method, to.part(range.to_offset, range.size), from.part(range.from_offset, range.size));
  to.verify_whole();
  from.verify_whole();
}

void offsets(Test& test, PeerMethod method) {
  for_each_range(test, [&](const Case& c, const CopyRange& range) {
    const size_t source = range.turn % 2;
    copy_range_between(c, method, source, 1 - source, range);
  });
}

void all_pairs(Test& test, PeerMethod method) {
  for (size_t source = 0; source < test.devices.size(); ++source) {
    for (size_t destination = 0; destination < test.devices.size(); ++destination) {
      if (source == destination) continue;
      run_case(test, {"%zuto%zu", source, destination}, [&](const Case& c) {
        copy_range_between(c, method, source, destination, {200001, 5, 64, 100, 0});
      });
    }
  }
}

void honours_wait_list(const Case& c) {
  const Endpoint from = endpoint_on(c, amd_read, 1, 4 * KiB);
  const Endpoint to = endpoint_on(c, amd_read, 0, 4 * KiB);
  const double seconds = seconds_to_run(to.c, [&] { copy_between(amd_read, to, from); });
  store(from.c, from.mem);
  Gate gate(to.c, seconds);
  cl_event done = gate.event();
  gate.arm();
  copy_to_peer(to.c, to.mem, from.mem, chained(done));
  gate.expect_waiting_then_open(done, "peer copy");
  to.verify_whole();
}

// Both buffers have 1 KiB.
void errors(Test& test) {
  constexpr struct {
    const char* name;
    uint16_t to, from, size;
    bool within;
  } calls[] = {{"empty", 0, 0, 0, false},
               {"dst_ends_late", 1, 0, KiB, false},
               {"src_ends_late", 0, 1, KiB, false},
               {"overlap", 99, 0, 100, true}};
  for (const auto& call : calls) {
    run_case(test, {"%s", call.name}, [&](const Case& c) {
      const Endpoint to = endpoint_on(c, amd_read, 0, KiB);
      const Mem from = call.within ? to.mem : endpoint_on(c, amd_read, 1, KiB).mem;
      copy_to_peer(to.c, to.mem.from(call.to), from.part(call.from, call.size),
                   refused(call.within ? CL_MEM_COPY_OVERLAP : CL_INVALID_VALUE));
      to.verify_whole();
    });
  }
}

constexpr Needs amd = need::capability(peer_copies) | need::devices_in_separate_contexts(Group::peers);
constexpr Needs apart = need::devices_in_separate_contexts(Group::several);
constexpr Needs mark_for(u64 mebibytes) { return mebibytes == 1 ? need::nothing : mark::variation; }
constexpr const char* on_source = "timed peer copies, enqueued on the source's queue";
constexpr const char* on_destination = "timed peer copies, enqueued on the destination's queue";

// clang-format off
#define AMD_ROWS(size) \
  {"p2p_amd_" #size "mib_0to1_write", on_source, amd | mark_for(size), with<timed_copies, amd_write, size, 0, 1>}, \
  {"p2p_amd_" #size "mib_0to1_read", on_destination, amd | mark_for(size), with<timed_copies, amd_read, size, 0, 1>}, \
  {"p2p_amd_" #size "mib_1to0_write", on_source, amd | mark_for(size), with<timed_copies, amd_write, size, 1, 0>}, \
  {"p2p_amd_" #size "mib_1to0_read", on_destination, amd | mark_for(size), with<timed_copies, amd_read, size, 1, 0>}
#define PORTABLE_ROWS(size) \
  {"p2p_shared_" #size "mib", "timed copies both ways between two devices of one context", \
   need::several | mark_for(size), with<both_directions, shared_context, size>}, \
  {"p2p_host_" #size "mib", "timed copies both ways between two contexts, through the host", \
   apart | mark_for(size), with<both_directions, through_host, size>}
// clang-format on

constexpr const char* peer_offsets = "peer copies at awkward offsets and lengths";
constexpr const char* peer_pairs = "peer copies from each device to each other";

constexpr Row rows[] = {
    AMD_ROWS(1),
    AMD_ROWS(4),
    AMD_ROWS(16),
    AMD_ROWS(32),
    AMD_ROWS(64),
    {"p2p_amd_offsets_write", peer_offsets, amd | mark::variation, with<offsets, amd_write>},
    {"p2p_amd_offsets_read", peer_offsets, amd, with<offsets, amd_read>},
    {"p2p_amd_all_pairs_write", peer_pairs, amd | mark::variation, with<all_pairs, amd_write>},
    {"p2p_amd_all_pairs_read", peer_pairs, amd, with<all_pairs, amd_read>},
    {"p2p_amd_wait_list", "a peer copy honours its wait list", amd,
     with<in_several_trials, honours_wait_list>, Rule::commands_keep_order},
    {"p2p_amd_errors", "empty, out-of-range and overlapping peer copies are refused", amd, errors},
    PORTABLE_ROWS(1),
    PORTABLE_ROWS(4),
    PORTABLE_ROWS(16),
    PORTABLE_ROWS(32),
    PORTABLE_ROWS(64),
    {"p2p_shared_offsets", "copies at awkward offsets and lengths between two devices of one context",
     need::several, with<offsets, shared_context>},
    {"p2p_host_offsets", "copies at awkward offsets and lengths between two contexts, through the host",
     apart | mark::variation, with<offsets, through_host>},
    {"p2p_shared_all_pairs", "copies from each device of a context to each other", need::several,
     with<all_pairs, shared_context>},
    {"p2p_host_all_pairs", "copies from each device to each other, through the host", apart | mark::variation,
     with<all_pairs, through_host>},
};

}  // namespace

extern constexpr Suite p2p_tests{rows, Rule::peer_copy_moves_bytes};

}  // namespace clmemtest
