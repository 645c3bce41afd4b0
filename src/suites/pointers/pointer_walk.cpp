#include "suites/pointers/pointer_walk.hpp"

#include <cstring>

namespace clmemtest {
namespace {

constexpr u32 node_count = pointer_walk_size / 16;
constexpr u64 node_size = 2 * sizeof(void*);

void store_pointer(const Mem& place, const Mem& target) {
  const u8* pointer = target.pointer();
  trace("pointer %s %s", place.name().c_str(), target.name().c_str());
  memcpy(place.pointer(), &pointer, sizeof pointer);
}

}  // namespace

void walk_pointers(const Case& c, const Mem& nodes, const Mem (&payloads)[2],
                   Callback<void(Kernel&)> announce) {
  const bool host_can_store = nodes.object->host_accessible;
  const Mem links = host_can_store ? nodes : blank_host(c, node_count * node_size);
  const Mem words = buffer(c, 4 * u64{node_count});
  const Mem swapped_word = blank_host(c, 4);
  // An odd stride visits every node once, in an order that is not that of their addresses.
  const u64 stride = 2 * c.random.below(node_count / 2) + 1;
  const auto node = [&](u64 i) { return i * stride % node_count * node_size; };
  const auto payload = [&](u64 i) { return payloads[i % 2].part(node(i), 4); };
  for (u64 i = 0; i < node_count && c.ok(); ++i) {
    store_pointer(links.from(node(i)), nodes.from(node(i + 1)));
    store_pointer(links.from(node(i) + sizeof(void*)), payload(i));
  }
  if (!host_can_store) copy(c, nodes.root(), links, untracked());

  Kernel kernel(c, kernels::follow_pointers);
  announce(kernel);
  kernel.arg(nodes).arg(words).arg(node_count).launch();
  for (u64 i = 0; i < node_count; ++i) {
    track_copy(c, swapped_word, payload(i));
    track_copy(c, payload(i), words.part(4 * i, 4));
    track_copy(c, words.part(4 * i, 4), swapped_word);
  }
  const Mem written[] = {words, payloads[0].root(), payloads[1].root()};
  for (const Mem& mem : written) mark_written(c, mem, Path::kernel);
  for (const Mem& mem : written) verify(c, mem, Path::direct);
}

}  // namespace clmemtest
