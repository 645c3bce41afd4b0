// The platform of the chosen device: the groups of devices that tests run on, and a context for each group. A
// context lasts as long as the process.
#pragma once

#include "cl/bitstream.hpp"
#include "cl/kernels.hpp"

namespace clmemtest {

enum class Group : u8 {
  alone,    // the chosen device
  roots,    // the chosen device and the other root devices of its platform
  equal,    // the sub-devices of the chosen device, from CL_DEVICE_PARTITION_EQUALLY
  several,  // `roots` if there are at least two, else `equal`
  any,      // `several` if that is available, else `alone`
  peers,    // the root devices that have cl_amd_copy_buffer_p2p
  numa,     // this and the following: sub-devices by affinity domain
  l4_cache,
  l3_cache,
  l2_cache,
  l1_cache,
  count
};

// Whether something that a test needs is there. If it is `lacking`, the device need not have it, and the test
// is skipped. If it is `broken`, the driver returned an error, and the test fails.
enum class Availability : u8 { available, lacking, broken };

struct Context {
  cl_context handle = nullptr;
  Devices devices;
  bool has_sub_devices = false;
  DeviceFacts facts;
  Line corrections;  // describes where `facts` differs from what the device reports
  Banks banks;       // the banks that the bitstream uses, or the one of --bank; empty on most devices
  Programs programs;
  // Whether imports take Arm's property for consistency with the CPU; see objects/import.cpp.
  enum { not_probed, supported, unsupported } arm_consistency = not_probed;
  // The buffers into which checking kernels write their results; see check/sweep.cpp.
  cl_mem result_buffers[2] = {};
  cl_mem pool_keepers[2][2] = {};  // objects that keep the driver's pools alive; see objects/scope.cpp
};

cl_context create_context(const Devices& devices, cl_int* error);

// The user's options that apply to every context.
struct ContextOptions {
  Span<const u8> kernel_binary;
  Span<const u8> bitstream;
  bool one_bank = false;  // whether --bank was given
  u32 bank = 0;
  u32 version = 0;  // from --opencl-version; 0 to use the version that the device reports
};

class Platform {
 public:
  // `roots` starts with the chosen device.
  void attach(cl_platform_id id, const Devices& roots, Arena* arena, const ContextOptions& setup);

  // Finds the devices of a group, and creates them if they are sub-devices.
  Availability find(Group group, Devices& devices, Line& why);
  // Finds the context for exactly these devices, or creates it.
  Availability open(const Devices& devices, Context*& context, Line& why);

 private:
  Availability partition(Group group, Devices& devices, Line& why) const;
  void find_peers(Devices& devices) const;
  bool configure_fpga(Context& context, Line& why) const;

  cl_platform_id id_ = nullptr;
  Arena* arena_ = nullptr;
  ContextOptions setup_;
  Devices groups_[static_cast<size_t>(Group::count)];
  List<Context, most_devices + static_cast<size_t>(Group::count)> contexts_;
};

}  // namespace clmemtest
