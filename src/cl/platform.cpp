#include "cl/platform.hpp"

#include <cstring>

namespace clmemtest {
namespace {

// More sub-devices would make the tests slower without finding more.
constexpr size_t most_sub_devices = 4;

bool offers_scheme(cl_device_id device, cl_device_partition_property scheme) {
  cl_device_partition_property schemes[16] = {};
  api.clGetDeviceInfo(device, CL_DEVICE_PARTITION_PROPERTIES, sizeof schemes, schemes, nullptr);
  bool offered = false;
  for (const auto listed : schemes) offered = offered || listed == scheme;
  return offered;
}

bool same(const Devices& a, const Devices& b) {
  return a.size() == b.size() && memcmp(a.begin(), b.begin(), a.size() * sizeof(cl_device_id)) == 0;
}

bool contains(const Devices& devices, cl_device_id wanted) {
  for (cl_device_id device : devices) {
    if (device == wanted) return true;
  }
  return false;
}

}  // namespace

cl_context create_context(const Devices& devices, cl_int* error) {
  const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                              reinterpret_cast<cl_context_properties>(api.platform), 0};
  return api.clCreateContext(properties, devices.size(), devices.begin(), nullptr, nullptr, error);
}

void Platform::attach(cl_platform_id id, const Devices& roots, Arena* arena, const ContextOptions& setup) {
  id_ = id;
  api.platform = id;
  name_handle(id, {"platform", 0});
  for (u32 i = 0; i < roots.size(); ++i) name_handle(roots[i], {"device", i});
  arena_ = arena;
  setup_ = setup;
  groups_[static_cast<size_t>(Group::alone)].add(roots[0]);
  groups_[static_cast<size_t>(Group::roots)] = roots;
}

Availability Platform::partition(Group group, Devices& devices, Line& why) const {
  cl_device_id root = groups_[static_cast<size_t>(Group::alone)][0];
  cl_device_partition_property scheme[] = {CL_DEVICE_PARTITION_EQUALLY, 0, 0};
  bool offered = contexts_[0].facts.version >= 120;
  if (group == Group::equal) {
    const u64 units = contexts_[0].facts.compute_units;
    const u64 parts =
        min(most_sub_devices, min(units, device_value<cl_uint>(root, CL_DEVICE_PARTITION_MAX_SUB_DEVICES)));
    scheme[1] = static_cast<cl_device_partition_property>(units / max(1, parts));
    offered = offered && parts >= 2;
  } else {
    scheme[0] = CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN;
    scheme[1] = CL_DEVICE_AFFINITY_DOMAIN_NUMA << (static_cast<int>(group) - static_cast<int>(Group::numa));
    offered =
        offered && (device_value<cl_bitfield>(root, CL_DEVICE_PARTITION_AFFINITY_DOMAIN) & scheme[1]) != 0;
  }
  if (!offered || !offers_scheme(root, scheme[0])) {
    why.add("no sub-devices by %s", group == Group::equal ? "equal partition" : "this affinity domain");
    return Availability::lacking;
  }

  cl_device_id made[1024] = {};
  cl_uint count = 0;
  cl_int error = api.clCreateSubDevices(root, scheme, 0, nullptr, &count);
  count = static_cast<cl_uint>(min(count, count_of(made)));
  if (error == CL_SUCCESS && count == 0) error = CL_DEVICE_PARTITION_FAILED;
  if (error == CL_SUCCESS) error = api.clCreateSubDevices(root, scheme, count, made, nullptr);
  if (error != CL_SUCCESS) {
    why.add("clCreateSubDevices returned %s", error_text(error).c_str());
    return error == CL_DEVICE_PARTITION_FAILED ? Availability::lacking : Availability::broken;
  }
  // Keep sub-devices that lie far apart, since neighbours often share their memory.
  const u64 stride = divide_up(count, most_sub_devices);
  for (size_t i = 0; i < count; ++i) {
    if (i % stride == 0) {
      devices.add(made[i]);
    } else {
      api.clReleaseDevice(made[i]);
    }
  }
  return Availability::available;
}

void Platform::find_peers(Devices& devices) const {
  for (cl_device_id root : groups_[static_cast<size_t>(Group::roots)]) {
    Devices one;
    one.add(root);
    DeviceFacts facts;
    Line ignored;
    if (gather_facts(id_, one, setup_.version, *arena_, facts, ignored) && facts.has(peer_copies))
      devices.add(root);
  }
}

Availability Platform::find(Group group, Devices& devices, Line& why) {
  if (group == Group::several) {
    if (groups_[static_cast<size_t>(Group::roots)].size() >= 2) return find(Group::roots, devices, why);
    Line cause;
    const Availability availability = find(Group::equal, devices, cause);
    if (availability != Availability::available) why.add("one device only, and %s", cause.c_str());
    return availability;
  }
  Devices& known = groups_[static_cast<size_t>(group)];
  if (known.empty() && group == Group::peers) find_peers(known);
  if (known.size() < 2 && (group == Group::roots || group == Group::peers)) {
    why.add("the platform has no second device%s",
            group == Group::peers ? " with cl_amd_copy_buffer_p2p" : "");
    return Availability::lacking;
  }
  const Availability availability = known.empty() ? partition(group, known, why) : Availability::available;
  devices = known;
  return availability;
}

// Loads the bitstream, if one is given, and reads its banks. On an FPGA a kernel binary is a bitstream too,
// so without --bitstream the banks are read from that.
bool Platform::configure_fpga(Context& context, Line& why) const {
  const bool given = setup_.bitstream.size() != 0;
  const bool in_kernels = context.facts.vendor != Vendor::other && setup_.kernel_binary.size() != 0;
  if (!given && !in_kernels) {
    if (setup_.one_bank) why.add("--bank needs --bitstream, since only the bitstream lists an FPGA's banks");
    return !setup_.one_bank;
  }
  Line cause;
  bool loaded = read_banks(context.facts.vendor, given ? setup_.bitstream : setup_.kernel_binary,
                           setup_.one_bank ? setup_.bank : every_bank, context.banks, cause);
  // The devices are loaded one by one, since XRT refuses a list in which only some have the bitstream.
  for (cl_device_id device : context.devices)
    loaded = loaded && (!given || load_bitstream(context.handle, device, setup_.bitstream, cause));
  if (!loaded) why.add("the %s is unusable: %s", given ? "bitstream" : "kernel binary", cause.c_str());
  return loaded;
}

Availability Platform::open(const Devices& devices, Context*& context, Line& why) {
  for (Context& known : contexts_) {
    context = &known;
    if (same(known.devices, devices)) return Availability::available;
  }
  Context made;
  made.devices = devices;
  made.has_sub_devices = !contains(groups_[static_cast<size_t>(Group::roots)], devices[0]);
  if (!gather_facts(id_, devices, setup_.version, *arena_, made.facts, why)) return Availability::broken;
  cl_int error = CL_SUCCESS;
  made.handle = create_context(devices, &error);
  if (error != CL_SUCCESS) {
    why.add("clCreateContext for %zu device(s) returned %s", devices.size(), error_text(error).c_str());
    // A driver need not support a context with several devices. AMD's refuses one with an allocation failure.
    const bool may_refuse =
        devices.size() > 1 && (is_out_of_memory(error) || error == CL_DEVICE_NOT_AVAILABLE);
    return may_refuse ? Availability::lacking : Availability::broken;
  }
  // The bitstream and the kernel binary are made for the chosen device, whose context is the first, and must
  // work there. Another context is unavailable if it refuses the bitstream, and has no kernels if it refuses
  // the binary.
  const bool chosen = contexts_.empty();
  contexts_.add(made);
  context = &contexts_.last();
  if (!configure_fpga(*context, why)) {
    contexts_.truncate(contexts_.size() - 1);
    return chosen ? Availability::broken : Availability::lacking;
  }
  context->programs.attach(context->handle, &context->devices, &context->facts);
  Line refusal;
  if (setup_.kernel_binary.size() != 0 && !context->programs.load_binary(setup_.kernel_binary, refusal) &&
      chosen) {
    why.add("the kernel binary is unusable: %s", refusal.c_str());
    return Availability::broken;
  }
  correct_claims(*context);
  return Availability::available;
}

}  // namespace clmemtest
