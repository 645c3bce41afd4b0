#include "suites/common/suite.hpp"

namespace clmemtest {

void for_each_flags(Test& test, Span<const NamedFlags> list, Callback<void(const Case&, cl_mem_flags)> body) {
  for (const NamedFlags& variant : list)
    run_case(test, variation_if(variant.is_variation, {"%s", variant.name}),
             [&](const Case& c) { body(c, variant.flags); });
}

Mem host_or_buffer(const Case& c, bool on_host, u64 size, cl_mem_flags flags) {
  return on_host ? host(c, size) : buffer(c, size, flags);
}

cl_map_flags map_flags_in_turn(const Case& c, size_t turn) {
  static constexpr u8 all[] = {CL_MAP_READ, CL_MAP_WRITE, CL_MAP_READ | CL_MAP_WRITE,
                               CL_MAP_WRITE_INVALIDATE_REGION};
  return all[turn % (c.device.version >= 120 ? 4 : 3)];
}

void check_and_write_mapping(const Case& c, const Mem& mapping, const Mem& part) {
  const cl_map_flags flags = mapping.object->flags;
  if (shows_contents(c, flags)) verify(c, mapping);
  if (flags != CL_MAP_READ) store(c, shows_contents(c, flags) ? part : mapping);
}

}  // namespace clmemtest
