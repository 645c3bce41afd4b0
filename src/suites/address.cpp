// Buffers that kernels reach by their addresses on the device.
#include "harness/objects/address.hpp"

#include "suites/common/pointers.hpp"

namespace clmemtest {
namespace {

Mem addressed_buffer(const Case& c, u64 size, cl_mem_flags flags) {
  const Mem pointer = (flags & from_host) != 0 ? host(c, size) : Mem{};
  const Mem mem =
      create_buffer(c, size, flags, pointer, {{}, Creation::with_properties, false, nullptr, with_address});
  return pointer.object != nullptr ? mem : filled(c, mem);
}

// The addresses are asked for once. They must outlast each path to the buffers, and each move to another
// device.
void as_arguments(Test& test) {
  for_each(test, placements, [](const Case& c, cl_mem_flags placement) {
    const Mem to = addressed_buffer(c, 9001, placement);
    const Mem from = addressed_buffer(c, 9001, placement);
    const Queues queues = add_queues(c);
    const Case sides[] = {c, c.on(queues[queues.size() - 1])};
    const Mem targets[] = {address_of(sides[0], to), address_of(sides[1], to)};
    const Mem sources[] = {address_of(sides[0], from), address_of(sides[1], from)};
    for (size_t turn = 0; turn < count_of(all_paths); ++turn) {
      const Case& there = sides[turn % 2];
      const Mem target = targets[turn % 2].from(2001 * turn);
      const Mem source = sources[turn % 2].part(77 * turn, 2000);
      Kernel(there, kernels::copy_bytes).arg(target).arg(source).range(source.size).arg(0, 0, 0, 0).launch();
      track_copy(c, target, source);
      mark_written(c, to, Path::kernel);
      finish(there);
      verify(c, to, all_paths[turn]);
      store(c, from, all_paths[turn]);
    }
  });
}

void as_stored_pointers(Test& test) {
  for_each(test, lasting_placements, [](const Case& c, cl_mem_flags placement) {
    const auto another = [&] { return address_of(c, addressed_buffer(c, pointer_walk_size, placement)); };
    const Mem nodes = another();
    const Mem payloads[] = {another(), another()};
    const cl_ulong list[] = {word_of(payloads[0].pointer()), word_of(payloads[1].pointer())};
    walk_pointers(c, nodes, payloads, [&](Kernel& kernel) {
      kernel.set_exec_info(ext::kernel_device_pointers, list, sizeof list);
    });
  });
}

constexpr Needs need_addresses = need::capability(device_addresses | host_sized_pointers);

constexpr Row rows[] = {
    {"arg_address", "an address in a buffer stays good as a kernel's argument",
     need_addresses | need::kernels | need::devices(Group::any), as_arguments},
    {"arg_address_indirect", "a kernel follows addresses in buffers that are no argument",
     need_addresses | need_pointer_walk, as_stored_pointers},
};

}  // namespace

extern constexpr Suite address_tests{rows, Rule::address_is_buffer};

}  // namespace clmemtest
