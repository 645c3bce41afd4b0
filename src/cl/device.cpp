#include "cl/device.hpp"

#include <cstring>

namespace clmemtest {
namespace {

template <class Query, class Handle>
Phrase query_text(Query& query, Handle handle, cl_uint what) {
  char text[4 * KiB] = {};
  if (query(handle, what, sizeof text - 1, text, nullptr) != CL_SUCCESS) return Phrase("(unknown)");
  return Phrase("%s", trim(text));
}

u32 claimed_version(cl_platform_id platform, cl_device_id device) {
  u32 version = parse_version(device_text(device, CL_DEVICE_VERSION).c_str());
  if (version == 0) version = parse_version(platform_text(platform, CL_PLATFORM_VERSION).c_str());
  return version != 0 ? version : 110;
}

// The version whose functions we may call: the claimed one, lowered until the library has all of its
// functions. FPGA runtimes are the exception. They claim 1.0 and implement a part of 1.2, so they count as
// 1.2, and a case that needs a missing function is skipped.
u32 usable_version(u32 claimed) {
  if (claimed < 110 &&
      (api.clEnqueueMigrateMemObjects.address != nullptr || api.clEnqueueFillBuffer.address != nullptr))
    return 120;
  u32 version = max(claimed, 110);
  for (const u32 earlier : {220, 200, 120, 110}) {
    if (version > earlier && !has_calls_of(version)) version = earlier;
  }
  return version;
}

void add_limits(cl_device_id device, DeviceFacts& facts) {
  const auto size = [&](cl_device_info what) -> u64 { return device_value<size_t>(device, what); };
  const auto type = device_value<cl_device_type>(device, CL_DEVICE_TYPE);
  size_t item_sizes[16] = {};
  api.clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof item_sizes, item_sizes, nullptr);
  facts.cpu = (type & CL_DEVICE_TYPE_CPU) != 0;
  facts.runs_items_in_turn =
      facts.cpu && strstr(device_text(device, CL_DEVICE_NAME).c_str(), "llvmpipe") == nullptr;
  facts.custom =
      (type & CL_DEVICE_TYPE_CUSTOM) != 0 && (type & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU)) == 0;
  facts.keeps_host_copy = (type & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU)) == 0;
  facts.shares_host_memory =
      facts.cpu || device_value<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE;
  facts.graphics_card = (type & CL_DEVICE_TYPE_GPU) != 0 && !facts.shares_host_memory;
  facts.max_alloc = device_value<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  facts.global_memory = device_value<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE);
  facts.alignment = max(1, device_value<cl_uint>(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8);
  facts.compute_units = max(1, device_value<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS));
  facts.max_group = max(1, min(size(CL_DEVICE_MAX_WORK_GROUP_SIZE), item_sizes[0]));
  facts.max_2d[0] = size(CL_DEVICE_IMAGE2D_MAX_WIDTH);
  facts.max_2d[1] = size(CL_DEVICE_IMAGE2D_MAX_HEIGHT);
  facts.max_3d[0] = size(CL_DEVICE_IMAGE3D_MAX_WIDTH);
  facts.max_3d[1] = size(CL_DEVICE_IMAGE3D_MAX_HEIGHT);
  facts.max_3d[2] = size(CL_DEVICE_IMAGE3D_MAX_DEPTH);
  if (facts.version < 120) return;
  facts.max_array = size(CL_DEVICE_IMAGE_MAX_ARRAY_SIZE);
  facts.max_image_buffer = size(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE);
}

bool facts_of(cl_platform_id platform, cl_device_id device, const Devices& all, Arena& arena,
              DeviceFacts& facts, Line& why) {
  if (facts.claimed_version == 0) facts.claimed_version = claimed_version(platform, device);
  facts.version = usable_version(facts.claimed_version);
  facts.vendor = vendor_of(platform);
  add_limits(device, facts);
  return add_capabilities(platform, device, all, arena, facts, why);
}

// Reduces `facts` to what also holds for the `other` device.
void intersect(DeviceFacts& facts, const DeviceFacts& other) {
  facts.version = static_cast<u32>(min(facts.version, other.version));
  facts.claimed_version = static_cast<u32>(min(facts.claimed_version, other.claimed_version));
  facts.capabilities &= other.capabilities;
  facts.custom = facts.custom || other.custom;
  facts.keeps_host_copy = facts.keeps_host_copy || other.keeps_host_copy;
  facts.cpu = facts.cpu && other.cpu;
  facts.runs_items_in_turn = facts.runs_items_in_turn && other.runs_items_in_turn;
  facts.shares_host_memory = facts.shares_host_memory || other.shares_host_memory;
  facts.graphics_card = facts.graphics_card && other.graphics_card;
  facts.alignment = max(facts.alignment, other.alignment);
  facts.recording_queue_properties |= other.recording_queue_properties;
  for (const auto limit :
       {&DeviceFacts::max_alloc, &DeviceFacts::global_memory, &DeviceFacts::compute_units,
        &DeviceFacts::max_group, &DeviceFacts::max_array, &DeviceFacts::max_image_buffer}) {
    facts.*limit = min(facts.*limit, other.*limit);
  }
  for (size_t i = 0; i < 2; ++i) facts.max_2d[i] = min(facts.max_2d[i], other.max_2d[i]);
  for (size_t i = 0; i < 3; ++i) facts.max_3d[i] = min(facts.max_3d[i], other.max_3d[i]);
}

}  // namespace

bool gather_facts(cl_platform_id platform, const Devices& devices, u32 assumed_version, Arena& arena,
                  DeviceFacts& facts, Line& why) {
  for (size_t i = 0; i < devices.size(); ++i) {
    const u64 mark = arena.used();
    DeviceFacts of_device;
    of_device.claimed_version = assumed_version;
    const bool gathered = facts_of(platform, devices[i], devices, arena, of_device, why);
    arena.rewind(mark);
    if (!gathered) return false;
    if (i == 0) facts = of_device;
    intersect(facts, of_device);
  }
  return true;
}

bool lists_device(cl_device_id device, cl_device_info count, cl_device_info list, cl_device_id wanted) {
  cl_device_id listed[256] = {};
  const auto size = static_cast<size_t>(min(device_value<cl_uint>(device, count), count_of(listed)));
  if (size == 0 ||
      api.clGetDeviceInfo(device, list, size * sizeof(cl_device_id), listed, nullptr) != CL_SUCCESS)
    return false;
  for (cl_device_id entry : Span(listed, size)) {
    if (entry == wanted) return true;
  }
  return false;
}

u32 parse_version(const char* text) {
  const auto digit = [](char c) { return c >= '0' && c <= '9'; };
  if (const char* prefixed = strstr(text, "OpenCL ")) text = prefixed;
  for (const char* at = text; *at != '\0'; ++at) {
    const bool starts_number = at == text || (!digit(at[-1]) && at[-1] != '.');
    if (starts_number && digit(at[0]) && at[1] == '.' && digit(at[2]))
      return (at[0] - '0') * 100 + (at[2] - '0') * 10;
  }
  return 0;
}

const char* type_text(cl_device_type type) {
  if ((type & CL_DEVICE_TYPE_CPU) != 0) return "cpu";
  if ((type & CL_DEVICE_TYPE_GPU) != 0) return "gpu";
  return (type & CL_DEVICE_TYPE_ACCELERATOR) != 0 ? "accelerator" : "custom";
}

Phrase device_text(cl_device_id device, cl_device_info what) {
  return query_text(api.clGetDeviceInfo, device, what);
}

Phrase platform_text(cl_platform_id platform, cl_platform_info what) {
  return query_text(api.clGetPlatformInfo, platform, what);
}

}  // namespace clmemtest
