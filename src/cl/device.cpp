#include "cl/device.hpp"

#include <cstring>

#include "cl/extensions.hpp"

namespace clmemtest {
namespace {

template <class Query, class Handle>
Phrase query_text(Query& query, Handle handle, cl_uint what) {
  char text[4 * KiB] = {};
  if (query(handle, what, sizeof text - 1, text, nullptr) != CL_SUCCESS) return Phrase("(unknown)");
  return Phrase("%s", trim(text));
}

// A query of any length, followed by a zero byte. Empty if the driver does not answer.
bool query_list(cl_device_id device, cl_device_info what, Arena& arena, Span<u8>& list, Line& why) {
  size_t size = 0;
  if (api.clGetDeviceInfo(device, what, 0, nullptr, &size) != CL_SUCCESS) size = 0;
  u8* data = arena.take(u64{size} + 1, 8);
  if (data == nullptr) {
    why.add("the device's extension list of %s does not fit the arena; raise --arena",
            size_text(size).c_str());
    return false;
  }
  memset(data, 0, size + 1);
  if (size != 0) api.clGetDeviceInfo(device, what, size, data, nullptr);
  list = {data, size};
  return true;
}

bool has_word(Span<u8> list, const char* word) {
  const char* text = reinterpret_cast<const char*>(list.begin());
  const size_t length = strlen(word);
  for (const char* at = text; (at = strstr(at, word)) != nullptr; at += length) {
    if ((at == text || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0')) return true;
  }
  return false;
}

cl_version extension_version(Span<u8> list, const char* name) {
  for (const auto& entry :
       Span(reinterpret_cast<cl_name_version*>(list.begin()), list.size() / sizeof(cl_name_version))) {
    if (strncmp(entry.name, name, sizeof entry.name) == 0) return entry.version;
  }
  return 0;
}

u64 when(bool condition, u64 capabilities) { return condition ? capabilities : 0; }

u32 claimed_version(cl_platform_id platform, cl_device_id device) {
  u32 version = parse_version(device_text(device, CL_DEVICE_VERSION).c_str());
  if (version == 0) version = parse_version(platform_text(platform, CL_PLATFORM_VERSION).c_str());
  return version != 0 ? version : 110;
}

// No more than the library has calls for. FPGA runtimes claim 1.0 and have a part of 1.2; a case that needs
// one of the other calls skips.
u32 usable_version(u32 claimed) {
  if (claimed < 110 &&
      (api.clEnqueueMigrateMemObjects.address != nullptr || api.clEnqueueFillBuffer.address != nullptr))
    return 120;
  u32 version = max(claimed, 110);
  for (const u32 earlier : {220, 200, 120, 110}) {
    if (version > earlier && missing_call(version) != nullptr) version = earlier;
  }
  return version;
}

void add_limits(cl_device_id device, Facts& facts) {
  const auto size = [&](cl_device_info what) -> u64 { return device_value<size_t>(device, what); };
  const auto type = device_value<cl_device_type>(device, CL_DEVICE_TYPE);
  size_t item_sizes[16] = {};
  api.clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof item_sizes, item_sizes, nullptr);
  facts.cpu = (type & CL_DEVICE_TYPE_CPU) != 0;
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

u64 core_capabilities(cl_device_id device, const Facts& facts, Span<u8> extensions) {
  const auto flag = [&](cl_device_info what) { return device_value<cl_bool>(device, what) != CL_FALSE; };
  const auto queues = device_value<cl_bitfield>(device, CL_DEVICE_QUEUE_PROPERTIES);
  const auto svm = facts.version >= 200 ? device_value<cl_bitfield>(device, CL_DEVICE_SVM_CAPABILITIES) : 0;
  const bool embedded = strstr(device_text(device, CL_DEVICE_PROFILE).c_str(), "EMBEDDED") != nullptr;
  return when(flag(CL_DEVICE_IMAGE_SUPPORT), images | when(facts.max_3d[2] != 0, images_3d)) |
         when((queues & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0, out_of_order_queues) |
         when((svm & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER) != 0, svm_coarse) |
         when((svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER) != 0, svm_fine) |
         when((svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) != 0, svm_system) |
         when(flag(CL_DEVICE_COMPILER_AVAILABLE) && !facts.custom, compiler) |
         when(flag(CL_DEVICE_ENDIAN_LITTLE) == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__), host_byte_order) |
         when(!embedded || has_word(extensions, "cles_khr_int64"), long_integers) |
         when(!embedded || facts.version >= 200 || has_word(extensions, "cles_khr_2d_image_array_writes"),
              image_array_writes) |
         when(device_value<cl_uint>(device, CL_DEVICE_ADDRESS_BITS) == 8 * sizeof(void*),
              host_sized_pointers) |
         when(facts.version >= 120 && has_word(extensions, "cl_amd_copy_buffer_p2p"), peer_copies);
}

u64 language_capabilities(cl_device_id device, const Facts& facts, Span<u8> extensions) {
  const u64 capabilities = when(has_word(extensions, "cl_khr_3d_image_writes"), image_3d_writes) |
                           when(has_word(extensions, "cl_khr_int64_base_atomics"), long_atomics);
  if (facts.version < 200) return capabilities;
  return capabilities |
         when(
             facts.claimed_version < 300 || device_value<cl_bool>(device, CL_DEVICE_PIPE_SUPPORT) != CL_FALSE,
             pipes) |
         when(device_value<size_t>(device, CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE) != 0, program_variables);
}

cl_device_id root_of(cl_device_id device) {
  for (int depth = 0; depth < 8; ++depth) {
    auto* parent = device_value<cl_device_id>(device, CL_DEVICE_PARENT_DEVICE);
    if (parent != nullptr) device = parent;
  }
  return device;
}

u64 multi_device_capabilities(cl_platform_id platform, cl_device_id device, const Devices& all) {
  cl_bitfield offers = 0;
  api.clGetPlatformInfo(platform, ext::platform_command_buffer_capabilities, sizeof offers, &offers, nullptr);
  bool syncs = true;
  for (cl_device_id other : all) {
    syncs = syncs && (other == device || lists_device(device, ext::device_sync_device_count,
                                                      ext::device_sync_devices, root_of(other)));
  }
  const auto offered = device_value<cl_bitfield>(device, ext::device_command_buffer_capabilities);
  return multi_device_recording |
         when((offered & ext::capability_multiple_queue) != 0, multi_queue_recording) |
         when(syncs || (offers & ext::platform_universal_sync) != 0, cross_device_sync) |
         when((offers & ext::platform_remap_queues) != 0, remapping) |
         when((offers & ext::platform_automatic_remap) != 0, automatic_remapping);
}

u64 command_buffer_capabilities(cl_device_id device, cl_version version) {
  const auto offered = device_value<cl_bitfield>(device, ext::device_command_buffer_capabilities);
  const auto queues = device_value<cl_bitfield>(device, ext::device_supported_queue_properties);
  const bool any_order =
      (offered & ext::capability_out_of_order) != 0 || (queues & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
  return command_buffers | when(version != 0, command_buffer_version_known) |
         when(version >= ext::svm_commands_since, recorded_svm) | when(any_order, recorded_out_of_order) |
         when(version >= ext::captured_arguments_since, captured_arguments) |
         when(version >= ext::retained_operands_since, retained_operands) |
         when(version >= ext::ordered_replays_since, queued_replays) |
         when((offered & ext::capability_simultaneous_use) != 0, simultaneous_use | queued_replays);
}

u64 usm_capabilities(cl_device_id device, cl_version version) {
  const auto reaches = [&](cl_device_info what) {
    return (device_value<cl_bitfield>(device, what) & ext::usm_access) != 0;
  };
  return when(reaches(ext::device_host_usm), usm_host) | when(reaches(ext::device_device_usm), usm_device) |
         when(reaches(ext::device_shared_usm), usm_shared) |
         when(reaches(ext::device_cross_device_usm), usm_shared | usm_cross_device) |
         when(reaches(ext::device_system_usm), usm_system) |
         when(version >= ext::usm_migration_to_device_since, usm_migration_to_device);
}

// Of the extensions that bring other kinds of memory.
u64 memory_capabilities(cl_device_id device, const Facts& facts, Span<u8> extensions, Span<u8> versions) {
  static constexpr struct {
    const char* name;
    u32 needs_version;
    cl_version since;
    u64 feature;
  } offers[] = {{"cl_ext_buffer_device_address", 300, ext::address_by_value_since, device_addresses},
                {"cl_ext_immutable_memory_objects", 120, 0, immutable_objects},
                {"cl_khr_external_memory_dma_buf", 300, 0, dma_buf_import},
                {"cl_arm_import_memory_host", 120, 0, arm_host_import},
                {"cl_arm_import_memory_dma_buf", 120, 0, arm_dma_buf_import},
                {"cl_arm_import_memory", 120, ext::arm_commands_since, arm_import_commands},
                {"cl_khr_image2d_from_buffer", 120, 0, images_from_buffers}};
  constexpr const char* usm = "cl_intel_unified_shared_memory";
  u64 capabilities =
      has_word(extensions, usm) ? usm_capabilities(device, extension_version(versions, usm)) : 0;
  for (const auto& [name, needs_version, since, feature] : offers) {
    if (facts.version >= needs_version && has_word(extensions, name) &&
        extension_version(versions, name) >= since)
      capabilities |= feature;
  }
  return capabilities;
}

bool facts_of(cl_platform_id platform, cl_device_id device, const Devices& all, Arena& arena, Facts& facts,
              Line& why) {
  Span<u8> extensions;
  Span<u8> versions;
  if (facts.claimed_version == 0) facts.claimed_version = claimed_version(platform, device);
  facts.version = usable_version(facts.claimed_version);
  facts.vendor = vendor_of(platform);
  add_limits(device, facts);
  if (!query_list(device, CL_DEVICE_EXTENSIONS, arena, extensions, why)) return false;
  facts.capabilities =
      core_capabilities(device, facts, extensions) | language_capabilities(device, facts, extensions);
  // XRT has none of these extensions, and prints an error when it is asked for their versions.
  if (facts.version < 120 || facts.vendor == Vendor::xilinx) return true;

  if (!query_list(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, arena, versions, why)) return false;
  facts.capabilities |= memory_capabilities(device, facts, extensions, versions);
  if (!has_word(extensions, "cl_khr_command_buffer")) return true;

  facts.command_buffer_version = extension_version(versions, "cl_khr_command_buffer");
  facts.recording_queue_properties = device_value<cl_bitfield>(device, ext::device_required_queue_properties);
  facts.capabilities |= command_buffer_capabilities(device, facts.command_buffer_version);
  if (extension_version(versions, "cl_khr_command_buffer_mutable_dispatch") >= ext::update_arrays_since)
    facts.capabilities |= mutable_dispatch;
  if (has_word(extensions, "cl_khr_command_buffer_multi_device"))
    facts.capabilities |= multi_device_capabilities(platform, device, all);
  return true;
}

void narrow_to(Facts& facts, const Facts& other) {
  facts.version = static_cast<u32>(min(facts.version, other.version));
  facts.claimed_version = static_cast<u32>(min(facts.claimed_version, other.claimed_version));
  facts.capabilities &= other.capabilities;
  facts.custom = facts.custom || other.custom;
  facts.keeps_host_copy = facts.keeps_host_copy || other.keeps_host_copy;
  facts.cpu = facts.cpu && other.cpu;
  facts.shares_host_memory = facts.shares_host_memory || other.shares_host_memory;
  facts.graphics_card = facts.graphics_card && other.graphics_card;
  facts.alignment = max(facts.alignment, other.alignment);
  facts.recording_queue_properties |= other.recording_queue_properties;
  for (const auto limit : {&Facts::max_alloc, &Facts::global_memory, &Facts::compute_units, &Facts::max_group,
                           &Facts::max_array, &Facts::max_image_buffer}) {
    facts.*limit = min(facts.*limit, other.*limit);
  }
  for (size_t i = 0; i < 2; ++i) facts.max_2d[i] = min(facts.max_2d[i], other.max_2d[i]);
  for (size_t i = 0; i < 3; ++i) facts.max_3d[i] = min(facts.max_3d[i], other.max_3d[i]);
}

}  // namespace

const char* lack_text(u64 capabilities) {
  switch (static_cast<Capability>(capabilities & (0U - capabilities))) {
    case images: return "no image support";
    case images_3d: return "no 3D images";
    case out_of_order_queues: return "no out-of-order queues";
    case svm_coarse: return "no coarse-grained SVM";
    case svm_fine: return "no fine-grained buffer SVM";
    case svm_system: return "no fine-grained system SVM";
    case command_buffers: return "no cl_khr_command_buffer";
    case command_buffer_version_known:
      return "no version reported for cl_khr_command_buffer, so its signatures are unknown";
    case recorded_svm: return "SVM commands need cl_khr_command_buffer 0.9.4";
    case recorded_out_of_order: return "no out-of-order queues for command buffers";
    case multi_device_recording: return "no cl_khr_command_buffer_multi_device";
    case multi_queue_recording: return "no CL_COMMAND_BUFFER_CAPABILITY_MULTIPLE_QUEUE_KHR";
    case cross_device_sync:
      return "no CL_COMMAND_BUFFER_PLATFORM_UNIVERSAL_SYNC_KHR, and the devices do not list each other for "
             "sync";
    case remapping: return "no CL_COMMAND_BUFFER_PLATFORM_REMAP_QUEUES_KHR";
    case automatic_remapping: return "no CL_COMMAND_BUFFER_PLATFORM_AUTOMATIC_REMAP_KHR";
    case peer_copies: return "no cl_amd_copy_buffer_p2p";
    case queued_replays:
    case simultaneous_use: return "no CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR";
    case compiler: return "no compiler; give the kernels with --kernel-binary";
    case host_byte_order: return "the device's byte order is not the host's";
    case image_array_writes: return "no cles_khr_2d_image_array_writes";
    case captured_arguments: return "cl_khr_command_buffer promises this from 0.9.1 on";
    case retained_operands: return "cl_khr_command_buffer promises this from 0.9.3 on";
    case usm_host: return "no host USM";
    case usm_device: return "no cl_intel_unified_shared_memory";
    case usm_shared: return "no shared USM";
    case usm_cross_device: return "no cross-device shared USM";
    case usm_system: return "no shared system USM";
    case usm_migration_to_device: return "cl_intel_unified_shared_memory allows this from 1.2.0 on";
    case device_addresses: return "no cl_ext_buffer_device_address 1.0.2";
    case immutable_objects: return "no cl_ext_immutable_memory_objects";
    case dma_buf_import: return "no cl_khr_external_memory_dma_buf";
    case arm_host_import: return "no cl_arm_import_memory_host";
    case arm_dma_buf_import: return "no cl_arm_import_memory_dma_buf";
    case arm_import_commands: return "cl_arm_import_memory allows this from 1.1.0 on";
    case images_from_buffers: return "no cl_khr_image2d_from_buffer";
    case image_3d_writes: return "no cl_khr_3d_image_writes";
    case pipes: return "no pipes";
    case program_variables: return "no program-scope global variables";
    case long_atomics: return "no cl_khr_int64_base_atomics";
    case mutable_dispatch: return "no cl_khr_command_buffer_mutable_dispatch 0.9.2 or later";
    case long_integers: return "no 64-bit types";
    case host_sized_pointers: return "the device's pointers are not the size of the host's";
  }
  return "";
}

bool gather_facts(cl_platform_id platform, const Devices& devices, u32 assumed_version, Arena& arena,
                  Facts& facts, Line& why) {
  for (size_t i = 0; i < devices.size(); ++i) {
    const u64 mark = arena.used();
    Facts own;
    own.claimed_version = assumed_version;
    const bool gathered = facts_of(platform, devices[i], devices, arena, own, why);
    arena.rewind(mark);
    if (!gathered) return false;
    if (i == 0) facts = own;
    narrow_to(facts, own);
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
