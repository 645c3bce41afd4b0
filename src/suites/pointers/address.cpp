// cl_ext_buffer_device_address: buffers that kernels reach by their addresses on the device.
#include "harness/objects/address.hpp"

#include "suites/pointers/pointer_walk.hpp"

namespace clmemtest {
namespace {

Mem addressed_buffer(const Case& c, u64 size, cl_mem_flags flags) {
  const Mem pointer = (flags & host_pointer_flags) != 0 ? host(c, size) : Mem{};
  const Mem mem =
      create_buffer(c, size, flags, pointer, {{}, Creation::with_properties, false, nullptr, with_address});
  return pointer.object != nullptr ? mem : filled(c, mem);
}

// The addresses are queried once. They must stay valid whichever path is used on the buffers, and when the
// buffers move to another device.
void as_arguments(Test& test) {
  for_each_flags(test, placements, [](const Case& c, cl_mem_flags placement) {
    const Mem to = addressed_buffer(c, 9001, placement);
    const Mem from = addressed_buffer(c, 9001, placement);
    const Queues queues = add_queues(c);
    const Case on_device[] = {c, c.on(queues[queues.size() - 1])};
    const Mem targets[] = {address_of(on_device[0], to), address_of(on_device[1], to)};
    const Mem sources[] = {address_of(on_device[0], from), address_of(on_device[1], from)};
    for (size_t turn = 0; turn < count_of(all_paths); ++turn) {
      const Case& there = on_device[turn % 2];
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
  for_each_flags(test, lasting_placements, [](const Case& c, cl_mem_flags placement) {
    const auto new_address = [&] { return address_of(c, addressed_buffer(c, pointer_walk_size, placement)); };
    const Mem nodes = new_address();
    const Mem payloads[] = {new_address(), new_address()};
    const cl_ulong list[] = {word_of(payloads[0].pointer()), word_of(payloads[1].pointer())};
    walk_pointers(c, nodes, payloads, [&](Kernel& kernel) {
      kernel.set_exec_info(ext::kernel_device_pointers, list, sizeof list);
    });
  });
}

constexpr Needs need_addresses = need::capability(device_addresses | host_sized_pointers);

constexpr Row rows[] = {
    {"arg_address", "the device address of a buffer stays valid as a kernel argument",
     need_addresses | need::kernels | need::devices(Group::any), as_arguments},
    {"arg_address_indirect", "a kernel follows device addresses into buffers that are not its arguments",
     need_addresses | need_pointer_walk, as_stored_pointers},
};

}  // namespace

extern constexpr Suite address_tests{rows, Rule::address_is_buffer};

}  // namespace clmemtest
