// What a device, or all the devices of a context, can do.
#pragma once

#include "base/arena.hpp"
#include "cl/vendor.hpp"

namespace clmemtest {

constexpr size_t most_devices = 16;
using Devices = List<cl_device_id, most_devices>;

enum Capability : u64 {
  images = 1ULL << 0,
  images_3d = 1ULL << 1,
  out_of_order_queues = 1ULL << 2,
  svm_coarse = 1ULL << 3,
  svm_fine = 1ULL << 4,
  svm_system = 1ULL << 5,
  command_buffers = 1ULL << 6,
  command_buffer_version_known = 1ULL << 7,
  recorded_svm = 1ULL << 8,
  recorded_out_of_order = 1ULL << 9,
  multi_device_recording = 1ULL << 10,
  multi_queue_recording = 1ULL << 11,
  cross_device_sync = 1ULL << 12,
  remapping = 1ULL << 13,
  automatic_remapping = 1ULL << 14,
  peer_copies = 1ULL << 15,
  simultaneous_use = 1ULL << 16,
  compiler = 1ULL << 17,
  host_byte_order = 1ULL << 18,
  long_integers = 1ULL << 19,
  host_sized_pointers = 1ULL << 20,
  queued_replays = 1ULL << 21,  // a command buffer may be enqueued while it is pending
  image_array_writes = 1ULL << 22,
  captured_arguments = 1ULL << 23,
  retained_operands = 1ULL << 24,
  image_3d_writes = 1ULL << 40,
  pipes = 1ULL << 41,
  program_variables = 1ULL << 42,
  long_atomics = 1ULL << 43,
  mutable_dispatch = 1ULL << 44,  // in a version whose structures are known
  usm_host = 1ULL << 48,
  usm_device = 1ULL << 49,
  usm_shared = 1ULL << 50,
  usm_cross_device = 1ULL << 51,
  usm_system = 1ULL << 52,
  usm_migration_to_device = 1ULL << 53,
  device_addresses = 1ULL << 54,
  immutable_objects = 1ULL << 55,
  dma_buf_import = 1ULL << 56,
  arm_host_import = 1ULL << 57,
  arm_dma_buf_import = 1ULL << 58,
  arm_import_commands = 1ULL << 59,  // more than kernels may use what was imported
  images_from_buffers = 1ULL << 60,
};

// Names the first of `features`, as the reason for a skip.
const char* lack_text(u64 capabilities);

struct Facts {
  u32 version = 0;          // whose calls may be used; 120 is 1.2
  u32 claimed_version = 0;  // the device's, or that of --opencl-version
  u64 capabilities = 0;
  Vendor vendor = Vendor::other;
  bool cpu = false;
  bool custom = false;           // it takes no OpenCL C, and has no minimum limits
  bool keeps_host_copy = false;  // transfers may not reach the device until an object is resident there
  bool flush_waits = false;      // commands start without clFlush, which is a clFinish
  bool shares_host_memory = false;
  bool graphics_card = false;  // a GPU with memory of its own
  u64 max_alloc = 0;
  u64 global_memory = 0;  // with banks, that of the first
  u64 alignment = 0;      // of a sub-buffer's origin, in bytes
  u64 compute_units = 0;
  u64 max_group = 0;
  u64 max_2d[2] = {};
  u64 max_3d[3] = {};
  u64 max_array = 0;
  u64 max_image_buffer = 0;
  cl_version command_buffer_version = 0;
  cl_command_queue_properties recording_queue_properties = 0;

  bool has(u64 wanted) const { return (capabilities & wanted) == wanted; }
};

// What every one of the devices claims, with `assumed_version` for its own unless that is 0. Borrows the
// arena for lists of any length.
bool gather_facts(cl_platform_id platform, const Devices& devices, u32 assumed_version, Arena& arena,
                  Facts& facts, Line& why);
// Whether the device list that `list` returns, sized by the query `count`, has `wanted`.
bool lists_device(cl_device_id device, cl_device_info count, cl_device_info list, cl_device_id wanted);

// The first "major.minor" in the text, or 0.
u32 parse_version(const char* text);
const char* type_text(cl_device_type type);
Phrase device_text(cl_device_id device, cl_device_info what);
Phrase platform_text(cl_platform_id platform, cl_platform_info what);

// Zero if the driver does not answer.
template <class T>
T device_value(cl_device_id device, cl_device_info what) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a handle
  return api.clGetDeviceInfo(device, what, sizeof(T), &value, nullptr) == CL_SUCCESS ? value : T{};
}

}  // namespace clmemtest
