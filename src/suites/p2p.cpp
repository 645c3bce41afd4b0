// Copies between devices: by cl_amd_copy_buffer_p2p, and by the two portable ways that are its control.
#include "base/system.hpp"
#include "suites/common/sizes.hpp"

namespace clmemtest {
namespace {

enum Way : u8 {
  amd_write,  // the peer copy, on the source's queue
  amd_read,   // on the destination's
  shared_context,
  through_host,
};

// A buffer, and the case on the queue of the device that it is on.
struct End {
  Case c;
  Mem mem;

  End part(u64 offset, u64 size) const { return {c, mem.part(offset, size)}; }
  void check() const { verify(c, mem.whole()); }
};

End end_on(const Case& c, Way way, size_t device, u64 size) {
  const Case own = c.on(way == shared_context ? add_queue(c, device) : add_separate_queue(c, device));
  return {own, buffer(own, size)};
}

void carry_through_host(const End& to, const End& from) {
  const Scope scope(to.c);
  const Mem staging = blank_host(to.c, min(from.mem.size, to.c.budget.chunk()));
  for (u64 done = 0; done < from.mem.size; done += staging.size) {
    const u64 size = min(staging.size, from.mem.size - done);
    copy(from.c, staging, from.mem.part(done, size));
    copy(to.c, to.mem.from(done), staging.part(0, size));
  }
}

// Returns once the data has arrived.
void carry(Way way, const End& to, const End& from, cl_event after = nullptr) {
  if (way == through_host) return carry_through_host(to, from);
  const Case& c = way == amd_write ? from.c : to.c;
  if (way == shared_context) {
    copy(c, to.mem, from.mem);
  } else {
    copy_to_peer(c, to.mem, from.mem, non_blocking().after(after));
  }
  finish(c);
}

// The event comes from the context that the copy is not in. AMD's runtime may not flush that queue itself.
cl_event foreign_event(const End& end) {
  cl_event event = nullptr;
  copy(end.c, end.mem, host(end.c, min(end.mem.size, 4 * KiB)), chained(event));
  finish(end.c);
  return event;
}

void timed(const Case& c, Way way, u64 mebibytes, size_t source, size_t destination) {
  const bool amd = way == amd_write || way == amd_read;
  const int copies = !amd ? 2 : mebibytes == 1 ? 20 : mebibytes == 4 ? 15 : 10;
  if (!can_hold(c, way == shared_context ? 3 : 2, mebibytes * MiB)) return;
  if_memory_allows(c, [&] {
    const End from = end_on(c, way, source, mebibytes * MiB);
    const End to = end_on(c, way, destination, mebibytes * MiB);
    if (amd) {
      carry(way, to, from, foreign_event(way == amd_write ? to : from));
      to.check();
    }
    double best = 1e9;
    for (int i = 0; i < copies; ++i) {
      store(from.c, from.mem);
      const double start = now();
      carry(way, to, from);
      if (const double seconds = now() - start; seconds < best) best = seconds;
      to.check();
    }
    from.check();
    c.measure_rate(Word("%zuto%zu", source, destination).c_str(), from.mem.size, best);
  });
  if (!amd) return;
  const auto lists = [&](size_t a, size_t b) {
    return lists_device(c.test.devices[a], ext::device_peer_count, ext::device_peers, c.test.devices[b]);
  };
  c.measure("peers", lists(source, destination) && lists(destination, source) ? 1 : 0, "bool");
}

void both_directions(Test& test, Way way, u64 mebibytes) {
  run_case(test, "0to1", [&](const Case& c) { timed(c, way, mebibytes, 0, 1); });
  run_case(test, "1to0", [&](const Case& c) { timed(c, way, mebibytes, 1, 0); });
}

void carry_cut(const Case& c, Way way, size_t source, size_t destination, const Cut& cut) {
  const End from = end_on(c, way, source, cut.from_size());
  const End to = end_on(c, way, destination, cut.to_size());
  carry(way, to.part(cut.to, cut.size), from.part(cut.from, cut.size));
  to.check();
  from.check();
}

void offsets(Test& test, Way way) {
  for_each_cut(test, [&](const Case& c, const Cut& cut) {
    const size_t source = cut.turn % 2;
    carry_cut(c, way, source, 1 - source, cut);
  });
}

void all_pairs(Test& test, Way way) {
  for (size_t source = 0; source < test.devices.size(); ++source) {
    for (size_t destination = 0; destination < test.devices.size(); ++destination) {
      if (source == destination) continue;
      run_case(test, {"%zuto%zu", source, destination}, [&](const Case& c) {
        carry_cut(c, way, source, destination, {200001, 5, 64, 100, 0});
      });
    }
  }
}

void honours_wait_list(const Case& c) {
  const End from = end_on(c, amd_read, 1, 4 * KiB);
  const End to = end_on(c, amd_read, 0, 4 * KiB);
  const double seconds = seconds_to_run(to.c, [&] { carry(amd_read, to, from); });
  store(from.c, from.mem);
  Gate gate(to.c, seconds);
  cl_event done = gate.event();
  gate.arm();
  copy_to_peer(to.c, to.mem, from.mem, chained(done));
  gate.expect_waiting_then_open(done, "peer copy");
  to.check();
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
      const End to = end_on(c, amd_read, 0, KiB);
      const Mem from = call.within ? to.mem : end_on(c, amd_read, 1, KiB).mem;
      copy_to_peer(to.c, to.mem.from(call.to), from.part(call.from, call.size),
                   refused(call.within ? CL_MEM_COPY_OVERLAP : CL_INVALID_VALUE));
      to.check();
    });
  }
}

constexpr Needs amd = need::capability(peer_copies) | need::devices_apart(Group::peers);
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

constexpr const char* peer_offsets = "peer copies at awkward offsets and lengths";
constexpr const char* peer_pairs = "peer copies from each device to each other";

constexpr Row rows[] = {
    AMD_ROWS(1),
    AMD_ROWS(4),
    AMD_ROWS(16),
    AMD_ROWS(32),
    AMD_ROWS(64),
    {"p2p_amd_offsets_write", peer_offsets, amd, with<offsets, amd_write>},
    {"p2p_amd_offsets_read", peer_offsets, amd, with<offsets, amd_read>},
    {"p2p_amd_all_pairs_write", peer_pairs, amd, with<all_pairs, amd_write>},
    {"p2p_amd_all_pairs_read", peer_pairs, amd, with<all_pairs, amd_read>},
    {"p2p_amd_wait_list", "a peer copy honours its wait list", amd,
     with<in_several_trials, honours_wait_list>, Rule::commands_keep_order},
    {"p2p_amd_errors", "empty, out-of-range and overlapping peer copies are refused", amd, errors},
    PORTABLE_ROWS(1),
    PORTABLE_ROWS(4),
    PORTABLE_ROWS(16),
    PORTABLE_ROWS(32),
    PORTABLE_ROWS(64),
    {"p2p_shared_offsets", "awkward copies between two devices of one context", need::several,
     with<offsets, shared_context>},
    {"p2p_host_offsets", "awkward copies between two contexts, through the host", apart,
     with<offsets, through_host>},
    {"p2p_shared_all_pairs", "copies from each device of a context to each other", need::several,
     with<all_pairs, shared_context>},
    {"p2p_host_all_pairs", "copies from each device to each other, through the host", apart,
     with<all_pairs, through_host>},
};

}  // namespace

extern constexpr Suite p2p_tests{rows, Rule::peer_copy_moves_bytes};

}  // namespace clmemtest
