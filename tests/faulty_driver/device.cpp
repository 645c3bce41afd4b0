// What the platform and its devices say of themselves.
#include <fcntl.h>
#include <sys/file.h>

#include <vector>

#include "driver.hpp"

namespace faulty {
namespace {

constexpr const char* hostile_name = "bad # SKIP name\nok 7 fake\r\xff\xc0 <LAVA_SIGNAL_X> caf\xc3\xa9";

std::vector<cl_name_version> offered;

std::string real_text(cl_device_id device, cl_device_info what) {
  char text[16 * KiB] = {};
  real.clGetDeviceInfo(device, what, sizeof text, text, nullptr);
  return text;
}

std::string extensions(cl_device_id device) {
  // A name that only starts like a real one must not count.
  if (simulates_card()) return "";
  std::string list =
      on("no_compiler") ? "cl_khr_command_buffer_not" : real_text(device, CL_DEVICE_EXTENSIONS);
  if (on("amd")) list += " cl_amd_copy_buffer_p2p";
  for (const cl_name_version& extension : offered) list += std::string(" ") + extension.name;
  std::string padding;
  for (int i = 0; on("long_extensions") && i < (on("endless_extensions") ? 100000 : 40000); ++i)
    padding += "cl_test_padding_" + std::to_string(i) + " ";
  return padding + list;
}

// What is offered comes first, so its version counts.
std::vector<cl_name_version> versions(cl_device_id device) {
  cl_name_version own[200] = {};
  size_t size = 0;
  real.clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof own, own, &size);
  std::vector<cl_name_version> list = offered;
  list.insert(list.end(), own, own + size / sizeof *own);
  return list;
}

struct Reply {
  size_t room;
  void* out;
  size_t* size;

  template <class T>
  cl_int operator()(T value) const {
    return answer(&value, sizeof value, room, out, size);
  }
  cl_int text(const std::string& value) const {
    return answer(value.c_str(), value.size() + 1, room, out, size);
  }
};

cl_int CL_API_CALL platform_info(cl_platform_id /*platform*/, cl_platform_info what, size_t room, void* out,
                                 size_t* size) {
  const Reply reply{room, out, size};
  if (what == CL_PLATFORM_NAME && on("hostile_names")) return reply.text(hostile_name);
  if (what == CL_PLATFORM_NAME && simulates_card())
    return reply.text(on("card") ? "Xilinx" : "Intel(R) FPGA SDK for OpenCL(TM)");
  if (what == CL_PLATFORM_VERSION && simulates_card()) return reply.text("OpenCL 1.0");
  if (what == ext::platform_command_buffer_capabilities && on("no_universal_sync"))
    return reply(cl_bitfield{0});
  return real.clGetPlatformInfo(real_platform, what, room, out, size);
}

// The other devices, for both kinds of device list.
std::vector<cl_device_id> others(cl_device_id device) {
  cl_device_id all[16] = {};
  real.clGetDeviceIDs(real_platform, CL_DEVICE_TYPE_ALL, 16, all, nullptr);
  std::vector<cl_device_id> list;
  for (cl_device_id other : all) {
    if (other != nullptr && other != device) list.push_back(other);
  }
  return list;
}

cl_int CL_API_CALL device_info(cl_device_id device, cl_device_info what, size_t room, void* out,
                               size_t* size) {
  const Reply reply{room, out, size};
  const bool lists =
      what == ext::device_peers || what == ext::device_peer_count ? on("amd") : on("sync_lists");
  if (lists && (what == ext::device_peer_count || what == ext::device_sync_device_count))
    return reply(cl_uint(others(device).size()));
  if (lists && (what == ext::device_peers || what == ext::device_sync_devices)) {
    return out == nullptr
               ? CL_INVALID_VALUE
               : answer(others(device).data(), others(device).size() * sizeof(void*), room, out, size);
  }
  if (what == CL_DEVICE_EXTENSIONS) return reply.text(extensions(device));
  if (what == CL_DEVICE_EXTENSIONS_WITH_VERSION && !offered.empty())
    return answer(versions(device).data(), versions(device).size() * sizeof(cl_name_version), room, out,
                  size);
  if (simulates_card()) {
    constexpr cl_device_info pcie_address = 0x1120;
    if (what == CL_DEVICE_VERSION) return reply.text("OpenCL 1.0");
    if (what == CL_DEVICE_TYPE) return reply(cl_device_type{CL_DEVICE_TYPE_ACCELERATOR});
    if (what == CL_DEVICE_COMPILER_AVAILABLE) return reply(cl_bool{CL_FALSE});
    if (what == CL_DEVICE_HOST_UNIFIED_MEMORY)
      return reply(on("card") ? cl_bool{CL_TRUE} : cl_bool{CL_FALSE});
    if (what == pcie_address && on("card")) return reply.text(on("in_soc") ? "0000:00:00.0" : "0000:03:00.1");
  }
  if (on("limits:zero") && (what == CL_DEVICE_GLOBAL_MEM_SIZE || what == CL_DEVICE_MAX_MEM_ALLOC_SIZE))
    return reply(cl_ulong{0});
  if (on("hostile_names") && (what == CL_DEVICE_NAME || what == CL_DRIVER_VERSION))
    return reply.text(hostile_name);
  if (what == CL_DEVICE_VERSION && !mistake_of("version").empty()) return reply.text(mistake_of("version"));
  if (what == CL_DEVICE_COMPILER_AVAILABLE && on("no_compiler")) return reply(cl_bool{CL_FALSE});
  if (what == CL_DEVICE_PROFILE && on("no_compiler")) return reply.text("EMBEDDED_PROFILE");
  if (what == CL_DEVICE_IMAGE_SUPPORT && on("no_images")) return reply(cl_bool{CL_FALSE});
  if (what == CL_DEVICE_IMAGE_PITCH_ALIGNMENT && on("image_from_buffer")) return reply(cl_uint{16});
  if (what == CL_DEVICE_ENDIAN_LITTLE && on("big_endian")) return reply(cl_bool{CL_FALSE});
  if (what == CL_DEVICE_TYPE && on("custom")) return reply(cl_device_type{CL_DEVICE_TYPE_CUSTOM});
  if (what == CL_DEVICE_TYPE && on("gpu")) return reply(cl_device_type{CL_DEVICE_TYPE_GPU});
  if (what == CL_DEVICE_MAX_COMPUTE_UNITS && on("many_units")) return reply(cl_uint{132});
  if (what == CL_DEVICE_HOST_UNIFIED_MEMORY && on("gpu")) return reply(cl_bool{CL_FALSE});
  if (what == CL_DEVICE_GLOBAL_MEM_SIZE && on("small_memory")) return reply(cl_ulong{16 * MiB});
  if (what == CL_DEVICE_MAX_MEM_ALLOC_SIZE && on("small_memory"))
    return reply(cl_ulong{(on("limits:disagree") ? 32 : 4) * MiB});
  // The low 32 bits alone would be tiny.
  if (what == CL_DEVICE_GLOBAL_MEM_SIZE && on("huge_limits")) return reply(cl_ulong{1024 * GiB + KiB});
  if (what == CL_DEVICE_MAX_MEM_ALLOC_SIZE && on("huge_limits")) return reply(cl_ulong{256 * GiB + KiB});
  if (what == CL_DEVICE_PARTITION_AFFINITY_DOMAIN && on("affinity")) return reply(cl_bitfield{0x3f});
  if (what == CL_DEVICE_PARTITION_PROPERTIES && on("affinity"))
    return reply(cl_device_partition_property{CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN});
  return real.clGetDeviceInfo(device, what, room, out, size);
}

cl_int CL_API_CALL create_sub_devices(cl_device_id device, const cl_device_partition_property* scheme,
                                      cl_uint room, cl_device_id* out, cl_uint* count) {
  const cl_device_partition_property one_unit_each[] = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};
  if (on("affinity") && scheme[0] != CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN) return CL_INVALID_VALUE;
  return real.clCreateSubDevices(device, on("affinity") ? one_unit_each : scheme, room, out, count);
}

// A device for one process at a time. With waits_for:FILE the others wait, and with locks:FILE they are
// refused.
bool take_device() {
  const std::string path = mistake_of("waits_for") + mistake_of("locks");
  static const int file = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  return path.empty() || flock(file, LOCK_EX | (mistake_of("locks").empty() ? 0 : LOCK_NB)) == 0;
}

cl_context CL_API_CALL create_context(const cl_context_properties* /*properties*/, cl_uint count,
                                      const cl_device_id* devices,
                                      void(CL_CALLBACK* notify)(const char*, const void*, size_t, void*),
                                      void* data, cl_int* error) {
  misbehave(mistake_of("context"));
  if (count > 1) misbehave(mistake_of("shared_context"));
  *error = on("context:refused")    ? CL_OUT_OF_HOST_MEMORY
           : on("context:invalid")  ? CL_INVALID_CONTEXT
           : !take_device()         ? CL_DEVICE_NOT_AVAILABLE
           : on("amd") && count > 1 ? CL_MEM_OBJECT_ALLOCATION_FAILURE
                                    : CL_SUCCESS;
  const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                              reinterpret_cast<cl_context_properties>(real_platform), 0};
  return *error != CL_SUCCESS ? nullptr
                              : real.clCreateContext(properties, count, devices, notify, data, error);
}

cl_program CL_API_CALL create_program(cl_context context, cl_uint count, const char** sources,
                                      const size_t* lengths, cl_int* error) {
  misbehave(on("no_compiler") ? "abort" : mistake_of("build"));
  if (on("build:read_imagef_gives_0")) {
    std::string text = "#undef read_imagef\n#define read_imagef(...) ((float4)(0))\n";
    for (cl_uint i = 0; i < count; ++i)
      text += lengths != nullptr && lengths[i] != 0 ? std::string(sources[i], lengths[i]) : sources[i];
    const char* source = text.c_str();
    return real.clCreateProgramWithSource(context, 1, &source, nullptr, error);
  }
  const char* nonsense = "this is no kernel";
  return on("build:fails") ? real.clCreateProgramWithSource(context, 1, &nonsense, nullptr, error)
                           : real.clCreateProgramWithSource(context, count, sources, lengths, error);
}

}  // namespace

void offer(const std::string& extension, cl_version version) {
  offered.push_back({version, {}});
  extension.copy(offered.back().name, sizeof offered.back().name - 1);
}

void hook_device(cl_icd_dispatch& table) {
  table.clGetPlatformInfo = platform_info;
  table.clGetDeviceInfo = device_info;
  table.clCreateSubDevices = create_sub_devices;
  table.clCreateContext = create_context;
  table.clCreateProgramWithSource = create_program;
}

}  // namespace faulty
