#include "harness/objects/address.hpp"

namespace clmemtest {
namespace {

cl_int bind(cl_kernel kernel, cl_uint index, const Mem& mem) {
  return api.clSetKernelArgDevicePointerEXT(kernel, index, word_of(mem.pointer()));
}

constexpr Kind address_kind = [] {
  Kind kind{"address"};
  kind.bind = bind;
  return kind;
}();

}  // namespace

Mem address_of(const Case& c, const Mem& buffer) {
  const Mem view = add_view(c, address_kind, buffer, buffer.object->flags);
  const Devices& devices = c.queue->context->devices;
  cl_ulong addresses[most_devices] = {};
  if (!c.ok() || !check(c, api.clGetMemObjectInfo(buffer.handle(), ext::memory_addresses,
                                                  devices.size() * sizeof(cl_ulong), addresses, nullptr)))
    return view;
  size_t index = 0;
  while (devices[index] != c.queue->device) ++index;
  trace("address %s %zu", view.name().c_str(), index);
  trace("exists %s", view.name().c_str());
  c.expect(addresses[index] != 0, Rule::address_is_buffer, "the device address of %s is 0",
           buffer.description().c_str());
  if (!c.ok()) return view;
  view.object->data = pointer_in<u8>(narrow(addresses[index]));
  name_memory(view.pointer(), view.size, view.object->name, Trait::device_address);
  return view;
}

}  // namespace clmemtest
