// The version, limits and capabilities of a device, and helpers for querying it.
#pragma once

#include "cl/capabilities.hpp"
#include "cl/vendor.hpp"

namespace clmemtest {

// What holds for one device, or for all devices of a context.
struct DeviceFacts {
  u32 version = 0;          // the version whose functions may be called; 120 is 1.2
  u32 claimed_version = 0;  // the version that the device reports, or that --opencl-version gives
  u64 capabilities = 0;
  Vendor vendor = Vendor::other;
  bool cpu = false;
  // A core runs one work-item at a time, so kernels are fastest in groups of one that walk through contiguous
  // memory. That holds for a CPU, but not for llvmpipe, which like a GPU runs a group's work-items in the
  // lanes of a vector.
  bool runs_items_in_turn = false;
  bool custom = false;  // a custom device, which need not compile OpenCL C and has no minimum limits
  // The runtime may serve transfers from a copy on the host until the object is resident on the device.
  bool keeps_host_copy = false;
  bool flush_waits = false;  // clFlush blocks like clFinish, and commands start without it
  bool shares_host_memory = false;
  bool graphics_card = false;  // a GPU with memory of its own
  u64 max_alloc = 0;
  u64 global_memory = 0;  // on a device with memory banks, the size of the first bank
  u64 alignment = 0;      // of a sub-buffer's origin, in bytes
  u64 compute_units = 0;
  u64 max_group = 0;   // work-items in a one-dimensional work-group
  u64 max_2d[2] = {};  // image sizes, in pixels
  u64 max_3d[3] = {};
  u64 max_array = 0;  // layers of an image array
  u64 max_image_buffer = 0;
  cl_version command_buffer_version = 0;
  cl_command_queue_properties recording_queue_properties = 0;  // what a queue needs for command buffers

  bool has(u64 wanted) const { return (capabilities & wanted) == wanted; }
};

// Sets `facts` to what holds for all of the devices. Unless `assumed_version` is 0, it replaces the version
// that they report. The arena is used only during the call.
bool gather_facts(cl_platform_id platform, const Devices& devices, u32 assumed_version, Arena& arena,
                  DeviceFacts& facts, Line& why);
// Whether `wanted` is in the list of devices that the query `list` returns. The query `count` gives its
// length.
bool lists_device(cl_device_id device, cl_device_info count, cl_device_info list, cl_device_id wanted);

// The first "major.minor" in the text as a version number, such as 120 for "OpenCL 1.2". 0 if there is none.
u32 parse_version(const char* text);
const char* type_text(cl_device_type type);
Phrase device_text(cl_device_id device, cl_device_info what);
Phrase platform_text(cl_platform_id platform, cl_platform_info what);

// The answer to a device query of a fixed size. Zero if the driver does not answer.
template <class T>
T device_value(cl_device_id device, cl_device_info what) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a handle
  return api.clGetDeviceInfo(device, what, sizeof(T), &value, nullptr) == CL_SUCCESS ? value : T{};
}

}  // namespace clmemtest
