#include "cl/capabilities.hpp"

#include <cstring>

#include "cl/device.hpp"

namespace clmemtest {
namespace {

// Fetches a device query of any length into the arena, followed by a zero byte. The list is empty if the
// driver does not answer.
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

// `list` is the answer to CL_DEVICE_EXTENSIONS_WITH_VERSION. Returns 0 if the extension is not in it.
cl_version extension_version(Span<u8> list, const char* name) {
  for (const auto& entry :
       Span(reinterpret_cast<cl_name_version*>(list.begin()), list.size() / sizeof(cl_name_version))) {
    if (strncmp(entry.name, name, sizeof entry.name) == 0) return entry.version;
  }
  return 0;
}

u64 when(bool condition, u64 capabilities) { return condition ? capabilities : 0; }

// The embedded profile leaves the 32-bit atomics of OpenCL C 1.1 optional before OpenCL 3.0. A device that
// has them there reports the extensions from which they came.
bool has_int32_atomics(bool embedded, const DeviceFacts& facts, Span<u8> extensions) {
  if (!embedded || facts.claimed_version >= 300) return true;
  return has_word(extensions, "cl_khr_global_int32_base_atomics") &&
         has_word(extensions, "cl_khr_global_int32_extended_atomics") &&
         has_word(extensions, "cl_khr_local_int32_base_atomics") &&
         has_word(extensions, "cl_khr_local_int32_extended_atomics");
}

u64 core_capabilities(cl_device_id device, const DeviceFacts& facts, Span<u8> extensions) {
  const auto flag = [&](cl_device_info what) { return device_value<cl_bool>(device, what) != CL_FALSE; };
  const auto queues = device_value<cl_bitfield>(device, CL_DEVICE_QUEUE_PROPERTIES);
  const auto svm = facts.version >= 200 ? device_value<cl_bitfield>(device, CL_DEVICE_SVM_CAPABILITIES) : 0;
  const bool embedded = strstr(device_text(device, CL_DEVICE_PROFILE).c_str(), "EMBEDDED") != nullptr;
  u64 found = 0;
  if (flag(CL_DEVICE_IMAGE_SUPPORT)) found |= images | when(facts.max_3d[2] != 0, images_3d);
  if ((queues & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) found |= out_of_order_queues;
  if ((svm & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER) != 0) found |= svm_coarse;
  if ((svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER) != 0) found |= svm_fine;
  if ((svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) != 0) found |= svm_system;
  if (flag(CL_DEVICE_COMPILER_AVAILABLE) && !facts.custom) found |= compiler;
  if (flag(CL_DEVICE_ENDIAN_LITTLE) == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)) found |= host_byte_order;
  if (device_value<cl_uint>(device, CL_DEVICE_ADDRESS_BITS) == 8 * sizeof(void*))
    found |= host_sized_pointers;
  if (!embedded || has_word(extensions, "cles_khr_int64")) found |= long_integers;
  if (has_int32_atomics(embedded, facts, extensions)) found |= int32_atomics;
  if (!embedded || facts.version >= 200 || has_word(extensions, "cles_khr_2d_image_array_writes"))
    found |= image_array_writes;
  if (facts.version >= 120 && has_word(extensions, "cl_amd_copy_buffer_p2p")) found |= peer_copies;
  if (facts.version >= 120 && device_value<cl_uint>(device, CL_DEVICE_PARTITION_MAX_SUB_DEVICES) > 1)
    found |= partitioning;
  return found;
}

u64 language_capabilities(cl_device_id device, const DeviceFacts& facts, Span<u8> extensions) {
  u64 found = 0;
  if (has_word(extensions, "cl_khr_3d_image_writes")) found |= image_3d_writes;
  if (has_word(extensions, "cl_khr_int64_base_atomics")) found |= long_atomics;
  if (facts.version < 200) return found;
  if (facts.claimed_version < 300 || device_value<cl_bool>(device, CL_DEVICE_PIPE_SUPPORT) != CL_FALSE)
    found |= pipes;
  if (device_value<size_t>(device, CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE) != 0) found |= program_variables;
  return found;
}

// The depth is bounded in case a driver names a device as its own parent.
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
  const auto can_access = [&](cl_device_info what) {
    return (device_value<cl_bitfield>(device, what) & ext::usm_access) != 0;
  };
  return when(can_access(ext::device_host_usm), usm_host) |
         when(can_access(ext::device_device_usm), usm_device) |
         when(can_access(ext::device_shared_usm), usm_shared) |
         when(can_access(ext::device_cross_device_usm), usm_shared | usm_cross_device) |
         when(can_access(ext::device_system_usm), usm_system) |
         when(version >= ext::usm_migration_to_device_since, usm_migration_to_device);
}

// Intel's GPU driver imports dma-bufs without reporting cl_khr_external_memory_dma_buf. The list of handle
// types says so.
bool lists_dma_buf_import(cl_device_id device) {
  cl_uint types[32] = {};
  if (api.clGetDeviceInfo(device, ext::device_import_handles, sizeof types, types, nullptr) != CL_SUCCESS)
    return false;
  for (const cl_uint type : types) {
    if (type == ext::handle_dma_buf) return true;
  }
  return false;
}

u64 extension_capabilities(cl_device_id device, const DeviceFacts& facts, Span<u8> extensions,
                           Span<u8> versions) {
  static constexpr struct {
    const char* name;
    u32 needs_version;
    cl_version since;
    u64 capability;
  } offers[] = {{"cl_ext_buffer_device_address", 300, ext::address_by_value_since, device_addresses},
                {"cl_ext_immutable_memory_objects", 120, 0, immutable_objects},
                {"cl_khr_external_memory_dma_buf", 300, 0, dma_buf_import},
                {"cl_arm_import_memory_host", 120, 0, arm_host_import},
                {"cl_arm_import_memory_dma_buf", 120, 0, arm_dma_buf_import},
                {"cl_arm_import_memory", 120, ext::arm_commands_since, arm_import_commands},
                {"cl_qcom_dmabuf_host_ptr", 120, 0, qcom_dma_buf_import},
                {"cl_qcom_ext_host_ptr_iocoherent", 120, 0, qcom_coherent_import},
                {"cl_khr_semaphore", 120, 0, semaphores},
                {"cl_amd_device_attribute_query", 120, 0, tells_free_memory},
                {"cl_khr_depth_images", 120, 0, depth_images},
                {"cl_khr_image2d_from_buffer", 120, 0, images_from_buffers}};
  constexpr const char* usm = "cl_intel_unified_shared_memory";
  u64 capabilities =
      has_word(extensions, usm) ? usm_capabilities(device, extension_version(versions, usm)) : 0;
  for (const auto& [name, needs_version, since, capability] : offers) {
    if (facts.version >= needs_version && has_word(extensions, name) &&
        extension_version(versions, name) >= since)
      capabilities |= capability;
  }
  if (facts.version >= 300 && has_word(extensions, "cl_khr_external_memory") && lists_dma_buf_import(device))
    capabilities |= dma_buf_import;
  return capabilities;
}

}  // namespace

bool add_capabilities(cl_platform_id platform, cl_device_id device, const Devices& all, Arena& arena,
                      DeviceFacts& facts, Line& why) {
  Span<u8> extensions;
  if (!query_list(device, CL_DEVICE_EXTENSIONS, arena, extensions, why)) return false;
  facts.capabilities =
      core_capabilities(device, facts, extensions) | language_capabilities(device, facts, extensions);
  // XRT has none of the extensions below, and prints an error when it is asked for their versions.
  if (facts.version < 120 || facts.vendor == Vendor::xilinx) return true;

  Span<u8> versions;
  if (!query_list(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, arena, versions, why)) return false;
  facts.capabilities |= extension_capabilities(device, facts, extensions, versions);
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

const char* missing_capability_text(u64 capabilities) {
  const u64 lowest_bit = capabilities & (0U - capabilities);
  switch (static_cast<Capability>(lowest_bit)) {
    case images: return "no image support";
    case images_3d: return "no 3D images";
    case out_of_order_queues: return "no out-of-order queues";
    case semaphores: return "no cl_khr_semaphore";
    case tells_free_memory: return "no cl_amd_device_attribute_query";
    case depth_images: return "no cl_khr_depth_images";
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
    case qcom_dma_buf_import: return "no cl_qcom_dmabuf_host_ptr";
    case qcom_coherent_import: return "no cl_qcom_ext_host_ptr_iocoherent";
    case images_from_buffers: return "no cl_khr_image2d_from_buffer";
    case image_3d_writes: return "no cl_khr_3d_image_writes";
    case pipes: return "no pipes";
    case program_variables: return "no program-scope global variables";
    case int32_atomics: return "no 32-bit atomics in this embedded profile";
    case partitioning: return "no sub-devices";
    case other_devices: return "one device only";
    case long_atomics: return "no cl_khr_int64_base_atomics";
    case mutable_dispatch: return "no cl_khr_command_buffer_mutable_dispatch 0.9.2 or later";
    case long_integers: return "no 64-bit types";
    case host_sized_pointers: return "the device's pointers are not the size of the host's";
  }
  return "";
}

}  // namespace clmemtest
