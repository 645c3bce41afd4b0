#include "cl/vendor.hpp"

#include <cstdlib>
#include <cstring>

#include "cl/platform.hpp"

namespace clmemtest {
namespace {

// From XRT's cl_ext_xilinx.h.
namespace xilinx {
constexpr cl_int unimplemented = -20;
constexpr cl_device_info pcie_address = 0x1120;
constexpr cl_mem_flags extended_pointer = 1U << 31;
constexpr u32 bank_by_topology = 1U << 31;
}  // namespace xilinx

// From Intel's cl_ext_intelfpga.h. Channels count from 1.
namespace intel {
constexpr cl_mem_flags first_channel = 1 << 16;
constexpr cl_mem_flags channels = 7 << 16;
}  // namespace intel

constexpr u64 assumed_memory = 256 * MiB;

// Whether the device is a PCIe card. XRT gives an SoC the PCIe address 0000:00:00.0, and prints an error when
// it is asked for the address of an emulated device.
bool is_xilinx_card(cl_device_id device) {
  if (getenv("XCL_EMULATION_MODE") != nullptr) return false;
  const Phrase address = device_text(device, xilinx::pcie_address);
  return strchr(address.c_str(), ':') != nullptr && strcmp(address.c_str(), "0000:00:00.0") != 0;
}

// A queue and one memory object, for probing the runtime before the tests start.
struct Probe : NonCopyable {
  explicit Probe(const Context& context)
      : queue(api.clCreateCommandQueue(context.handle, context.devices[0], 0, &error)) {}
  ~Probe() {
    if (queue != nullptr) api.clFinish(queue);
    if (object != nullptr) api.clReleaseMemObject(object);
    if (queue != nullptr) api.clReleaseCommandQueue(queue);
  }

  cl_int error = CL_SUCCESS;
  cl_command_queue queue;
  cl_mem object = nullptr;
};

// XRT has no way to choose the bank of an image, and fails to create one if there are several banks.
bool xilinx_images_work(const Context& context) {
  constexpr cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
  cl_image_desc desc = {};
  desc.image_type = CL_MEM_OBJECT_IMAGE2D;
  desc.image_width = desc.image_height = 4;
  Probe probe(context);
  probe.object = api.clCreateImage(context.handle, CL_MEM_READ_WRITE, &format, &desc, nullptr, &probe.error);
  return probe.object != nullptr;
}

}  // namespace

Vendor vendor_of(cl_platform_id platform) {
  const Phrase name = platform_text(platform, CL_PLATFORM_NAME);
  if (strcmp(name.c_str(), "Xilinx") == 0) return Vendor::xilinx;
  // Intel's FPGA emulator is a different runtime with a different name, and counts as Vendor::other.
  return strstr(name.c_str(), "FPGA SDK for OpenCL") != nullptr ? Vendor::intel_fpga : Vendor::other;
}

bool can_load_xrt() {
#if defined(__aarch64__) || defined(__arm__)
  return true;  // on an SoC, XRT has a default folder
#else
  return getenv("XILINX_XRT") != nullptr;
#endif
}

bool is_unimplemented(cl_int error) { return error == xilinx::unimplemented; }

const char* vendor_error_name(cl_int error) {
  switch (error) {
    case xilinx::unimplemented: return "CL_XILINX_UNIMPLEMENTED";
    case -1108: return "CL_COMMAND_TERMINATED_ITSELF_WITH_FAILURE_ARM";
    default: return nullptr;
  }
}

bool takes_extended_pointer(cl_mem_flags flags) { return (flags & xilinx::extended_pointer) != 0; }

cl_mem_flags bank_flags(const Context& context) {
  if (context.banks.empty()) return 0;
  return context.facts.vendor == Vendor::xilinx ? xilinx::extended_pointer : intel::channels;
}

cl_mem create_buffer_in(const Context& context, const Bank* bank, cl_mem_flags flags, size_t size,
                        void* host_pointer, cl_int* error) {
  if (context.banks.empty()) return api.clCreateBuffer(context.handle, flags, size, host_pointer, error);
  const u32 index = (bank != nullptr ? *bank : context.banks[0]).index;
  if (context.facts.vendor == Vendor::intel_fpga) {
    return api.clCreateBuffer(context.handle, flags | (index + 1) * intel::first_channel, size, host_pointer,
                              error);
  }
  // XRT treats missing access flags as CL_MEM_READ_WRITE only if no flag at all is set, and we add one.
  if (flags == 0) flags = CL_MEM_READ_WRITE;
  ExtendedPointer extended = {index | xilinx::bank_by_topology, host_pointer, nullptr};
  return api.clCreateBuffer(context.handle, flags | xilinx::extended_pointer, size, &extended, error);
}

void correct_claims(Context& context) {
  DeviceFacts& facts = context.facts;
  const auto note = [&]() -> Line& {
    return context.corrections.add("%s", context.corrections.empty() ? "" : "; ");
  };
  if (facts.version > facts.claimed_version)
    note().add("the device claims OpenCL 1.0, and its calls of 1.%u are used too", facts.version / 10 % 10);
  if (facts.global_memory == 0) {
    facts.global_memory = assumed_memory;
    note().add("it claims 0 bytes of memory, taken as %s",
               context.banks.empty() ? size_text(assumed_memory).c_str() : "the size of the bank");
  }
  if (!context.banks.empty()) facts.global_memory = context.banks[0].size;
  if (facts.max_alloc == 0) {
    facts.max_alloc = facts.global_memory / 4;
    note().add("it claims a largest allocation of 0 bytes, taken as a quarter of the memory");
  }
  if (facts.vendor != Vendor::xilinx) return;
  facts.flush_waits = true;
  if (facts.shares_host_memory && is_xilinx_card(context.devices[0])) {
    facts.shares_host_memory = false;
    note().add("it claims to share the host's memory, but is a PCIe card");
  }
  if (facts.has(images) && !xilinx_images_work(context)) {
    facts.capabilities &= ~(images | images_3d);
    note().add("it claims images, but cannot make one");
  }
}

Reach probe_reach(const Context& context, Line& why) {
  constexpr u64 sent = 0x5ac3a53c0ff0e11e;
  constexpr size_t size = sizeof sent;
  Probe probe(context);
  cl_int& error = probe.error;
  if (error != CL_SUCCESS) return Reach::unknown;
  probe.object = create_buffer_in(context, nullptr, CL_MEM_READ_WRITE, 4 * KiB, nullptr, &error);
  const char* call = "clCreateBuffer";
  u64 found = 0;
  if (error == CL_SUCCESS) {
    call = "clEnqueueWriteBuffer";
    error = api.clEnqueueWriteBuffer(probe.queue, probe.object, CL_TRUE, 0, size, &sent, 0, nullptr, nullptr);
  }
  // XRT reports a failed write only at the next call.
  if (error == CL_SUCCESS) {
    call = "clEnqueueReadBuffer";
    error = api.clEnqueueReadBuffer(probe.queue, probe.object, CL_TRUE, 0, size, &found, 0, nullptr, nullptr);
  }
  if (error != CL_SUCCESS) {
    why.add("%s returned %s", call, error_text(error).c_str());
    return Reach::no_buffers;
  }
  if (context.facts.vendor != Vendor::xilinx || context.facts.version < 120) return Reach::unknown;

  // A map in XRT returns the host copy itself, and unmapping after CL_MAP_READ sends nothing to the device.
  // So the memset below changes only the host copy, and the read finds the original value only if it comes
  // from the device.
  api.clEnqueueMigrateMemObjects(probe.queue, 1, &probe.object, 0, 0, nullptr, nullptr);
  void* copy = api.clEnqueueMapBuffer(probe.queue, probe.object, CL_TRUE, CL_MAP_READ, 0, size, 0, nullptr,
                                      nullptr, &error);
  if (error != CL_SUCCESS) return Reach::unknown;
  memset(copy, 0, size);
  api.clEnqueueUnmapMemObject(probe.queue, probe.object, copy, 0, nullptr, nullptr);
  found = 1;
  api.clEnqueueReadBuffer(probe.queue, probe.object, CL_TRUE, 0, size, &found, 0, nullptr, nullptr);
  return found == sent ? Reach::own_memory : found == 0 ? Reach::one_copy : Reach::unknown;
}

}  // namespace clmemtest
