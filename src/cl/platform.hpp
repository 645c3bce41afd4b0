// The chosen device's platform: its groups of devices, and a context for each that lasts as long as the
// process.
#pragma once

#include "cl/bitstream.hpp"
#include "cl/kernels.hpp"

namespace clmemtest {

enum class Group : u8 {
  alone,    // the chosen device
  roots,    // it and the platform's other devices
  equal,    // its sub-devices from an equal partition
  several,  // roots if there are two, else equal
  any,      // several if they can be had, else alone
  peers,    // the roots that have cl_amd_copy_buffer_p2p
  numa,     // its sub-devices by affinity domain
  l4_cache,
  l3_cache,
  l2_cache,
  l1_cache,
  count
};

// Whether something is there, rightly absent, or absent through an error.
enum class Availability : u8 { available, lacking, broken };

struct Context {
  cl_context handle = nullptr;
  Devices devices;
  Facts facts;
  Line corrections;  // where the facts differ from the device's claims
  Banks banks;       // those that the image uses, or the one of --bank; most devices have none
  Programs programs;
  cl_mem scratch[2] = {};          // for the records of checking kernels
  cl_mem pool_keepers[2][2] = {};  // a buffer and an image, each unmapped and mapped; see objects/scope.cpp
};

// What the user gave for every context.
struct Setup {
  Span<const u8> kernel_binary;
  Span<const u8> bitstream;
  bool one_bank = false;
  u32 bank = 0;
  u32 version = 0;  // 0 to believe the device
};

class Platform {
 public:
  // `roots` starts with the chosen device.
  void attach(cl_platform_id id, const Devices& roots, Arena* arena, const Setup& setup);

  Availability find(Group group, Devices& devices, Line& why);
  Availability open(const Devices& devices, Context*& context, Line& why);

 private:
  Availability partition(Group group, Devices& devices, Line& why) const;
  void find_peers(Devices& devices) const;
  bool load_image(Context& context, Line& why) const;

  cl_platform_id id_ = nullptr;
  Arena* arena_ = nullptr;
  Setup setup_;
  Devices groups_[static_cast<size_t>(Group::count)];
  List<Context, most_devices + static_cast<size_t>(Group::count)> contexts_;
};

}  // namespace clmemtest
