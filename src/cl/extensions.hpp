// The constants and function types of extensions that OpenCL-Headers lacks, hides, or declares differently
// from one release to the next. A constant named *_since is the version of the extension that introduced
// something.
#pragma once

#include "cl/opencl.hpp"

namespace clmemtest::ext {

// cl_khr_icd
constexpr cl_int platform_not_found = -1001;

// cl_khr_command_buffer
using CommandBuffer = struct OpaqueCommandBuffer*;
using SyncPoint = cl_uint;

constexpr cl_version captured_arguments_since = CL_MAKE_VERSION(0, 9, 1);
constexpr cl_version retained_operands_since = CL_MAKE_VERSION(0, 9, 3);
constexpr cl_version svm_commands_since = CL_MAKE_VERSION(0, 9, 4);
// Since this version every clCommand* function has a property list as its third parameter.
constexpr cl_version command_properties_since = CL_MAKE_VERSION(0, 9, 5);
constexpr cl_version ordered_replays_since = CL_MAKE_VERSION(0, 9, 8);

constexpr cl_int invalid_command_buffer = -1138;
constexpr cl_int invalid_sync_point_wait_list = -1139;
constexpr cl_int incompatible_command_queue = -1140;
constexpr cl_device_info device_command_buffer_capabilities = 0x12a9;
constexpr cl_device_info device_required_queue_properties = 0x12aa;
constexpr cl_device_info device_supported_queue_properties = 0x129a;  // since 0.9.6
constexpr cl_bitfield capability_simultaneous_use = 4;
constexpr cl_bitfield capability_out_of_order = 8;  // before 0.9.6
constexpr cl_ulong command_buffer_flags = 0x1293;
constexpr cl_ulong flag_simultaneous_use = 1;
constexpr cl_uint command_buffer_queue_count = 0x1295;
constexpr cl_uint command_buffer_state = 0x1297;
constexpr cl_uint state_recording = 0;
constexpr cl_uint state_executable = 1;

using CreateCommandBuffer = CommandBuffer (*)(cl_uint, const cl_command_queue*, const cl_ulong*, cl_int*);
using ChangeCommandBuffer = cl_int (*)(CommandBuffer);  // finalize, release
using GetCommandBufferInfo = cl_int (*)(CommandBuffer, cl_uint, size_t, void*, size_t*);
using EnqueueCommandBuffer = cl_int (*)(cl_uint, cl_command_queue*, CommandBuffer, cl_uint, const cl_event*,
                                        cl_event*);
// The type of a clCommand* function. `Args` are the parameters that are specific to the command.
template <class... Args>
using RecordCommand = cl_int (*)(CommandBuffer, cl_command_queue, Args..., cl_uint, const SyncPoint*,
                                 SyncPoint*, void*);

using Sizes = const size_t*;
// clCommandNDRangeKernelKHR has had a property list in every version of the extension.
using RecordKernel = RecordCommand<const cl_ulong*, cl_kernel, cl_uint, Sizes, Sizes, Sizes>;
// The specific parameters of the other clCommand* functions.
using CopyBuffer = void(cl_mem, cl_mem, size_t, size_t, size_t);
using CopyBufferRect = void(cl_mem, cl_mem, Sizes, Sizes, Sizes, size_t, size_t, size_t, size_t);
using CopyImage = void(cl_mem, cl_mem, Sizes, Sizes, Sizes);
using CopyImageToBuffer = void(cl_mem, cl_mem, Sizes, Sizes, size_t);
using CopyBufferToImage = void(cl_mem, cl_mem, size_t, Sizes, Sizes);
using FillBuffer = void(cl_mem, const void*, size_t, size_t, size_t);
using FillImage = void(cl_mem, const void*, Sizes, Sizes);
using CopySvm = void(void*, const void*, size_t);
using FillSvm = void(void*, const void*, size_t, size_t);
using Barrier = void();

// cl_khr_semaphore
using Semaphore = struct OpaqueSemaphore*;
constexpr cl_ulong semaphore_type = 0x203d;
constexpr cl_ulong binary_semaphore = 1;
using CreateSemaphore = Semaphore (*)(cl_context, const cl_ulong*, cl_int*);
using UseSemaphores = cl_int (*)(cl_command_queue, cl_uint, const Semaphore*, const cl_ulong*, cl_uint,
                                 const cl_event*, cl_event*);
using ReleaseSemaphore = cl_int (*)(Semaphore);

// cl_amd_device_attribute_query
constexpr cl_device_info device_free_memory = 0x4039;  // two size_t in KiB: all of it, and the largest block

// cl_khr_command_buffer_multi_device
constexpr cl_platform_info platform_command_buffer_capabilities = 0x0908;
constexpr cl_bitfield platform_universal_sync = 1;
constexpr cl_bitfield platform_remap_queues = 2;
constexpr cl_bitfield platform_automatic_remap = 4;
constexpr cl_device_info device_sync_device_count = 0x12ab;
constexpr cl_device_info device_sync_devices = 0x12ac;
constexpr cl_bitfield capability_multiple_queue = 16;

using RemapCommandBuffer = CommandBuffer (*)(CommandBuffer, cl_bool, cl_uint, const cl_command_queue*,
                                             cl_uint, const void*, void*, cl_int*);

// cl_khr_command_buffer_mutable_dispatch. Earlier versions take their updates as a linked list.
constexpr cl_version update_arrays_since = CL_MAKE_VERSION(0, 9, 2);
constexpr cl_device_info device_mutable_fields = 0x12b0;
constexpr cl_ulong updatable_fields = 0x12b1;
constexpr cl_ulong flag_mutable = 2;
constexpr cl_bitfield field_offset = 1;
constexpr cl_bitfield field_global_size = 2;
constexpr cl_bitfield field_local_size = 4;
constexpr cl_bitfield field_arguments = 8;

struct ArgumentUpdate {
  cl_uint index;
  size_t size;
  const void* value;
};

struct DispatchUpdate {
  void* command = nullptr;
  cl_uint argument_count = 0;
  cl_uint svm_count = 0;
  cl_uint exec_info_count = 0;
  cl_uint dimensions = 0;
  const ArgumentUpdate* arguments = nullptr;
  const ArgumentUpdate* svm_arguments = nullptr;
  const void* exec_infos = nullptr;
  Sizes offset = nullptr;
  Sizes global = nullptr;
  Sizes local = nullptr;
};

using UpdateCommands = cl_int (*)(CommandBuffer, cl_uint, const cl_uint*, const DispatchUpdate* const*);

// cl_amd_copy_buffer_p2p
constexpr cl_device_info device_peer_count = 0x4088;
constexpr cl_device_info device_peers = 0x4089;

// cl_intel_unified_shared_memory
constexpr cl_version usm_migration_to_device_since = CL_MAKE_VERSION(1, 2, 0);
constexpr cl_device_info device_host_usm = 0x4190;
constexpr cl_device_info device_device_usm = 0x4191;
constexpr cl_device_info device_shared_usm = 0x4192;
constexpr cl_device_info device_cross_device_usm = 0x4193;
constexpr cl_device_info device_system_usm = 0x4194;
constexpr cl_bitfield usm_access = 1;
constexpr cl_uint usm_flags = 0x4195;
constexpr cl_bitfield usm_write_combined = 1;
constexpr cl_uint usm_type_host = 0x4197;  // the values for device and shared USM are the next two
constexpr cl_uint usm_type = 0x419a;
constexpr cl_uint usm_base = 0x419b;
constexpr cl_uint usm_size = 0x419c;
constexpr cl_uint usm_owner = 0x419d;
constexpr cl_uint kernel_reaches_host_usm = 0x4200;  // the values for device and shared USM are the next two
constexpr cl_uint kernel_usm_pointers = 0x4203;

using AllocateHostUsm = void* (*)(cl_context, const cl_ulong*, size_t, cl_uint, cl_int*);
using AllocateUsm = void* (*)(cl_context, cl_device_id, const cl_ulong*, size_t, cl_uint, cl_int*);
using FreeUsm = cl_int (*)(cl_context, void*);
using GetUsmInfo = cl_int (*)(cl_context, const void*, cl_uint, size_t, void*, size_t*);
using MigrateUsm = cl_int (*)(cl_command_queue, const void*, size_t, cl_mem_migration_flags, cl_uint,
                              const cl_event*, cl_event*);

// cl_ext_buffer_device_address
constexpr cl_version address_by_value_since = CL_MAKE_VERSION(1, 0, 2);
constexpr cl_ulong memory_has_address = 0x5000;
constexpr cl_mem_info memory_addresses = 0x5001;
constexpr cl_uint kernel_device_pointers = 0x5002;

using SetDevicePointer = cl_int (*)(cl_kernel, cl_uint, cl_ulong);

// cl_ext_immutable_memory_objects
constexpr cl_mem_flags memory_immutable = 1 << 6;

// cl_khr_external_memory and cl_khr_external_memory_dma_buf
constexpr cl_device_info device_import_handles = 0x204f;
constexpr cl_device_info device_linear_image_handles = 0x2052;
constexpr cl_uint handle_dma_buf = 0x2067;

using HandOverMemory = cl_int (*)(cl_command_queue, cl_uint, const cl_mem*, cl_uint, const cl_event*,
                                  cl_event*);  // acquire, release

// cl_arm_import_memory
constexpr cl_version arm_commands_since = CL_MAKE_VERSION(1, 1, 0);
constexpr intptr_t arm_import_type = 0x40b2;
constexpr intptr_t arm_type_dma_buf = 0x40b4;
constexpr intptr_t arm_dma_buf_host_consistency = 0x41e3;

using ImportMemory = cl_mem (*)(cl_context, cl_mem_flags, const intptr_t*, void*, size_t, cl_int*);

// cl_qcom_ext_host_ptr, cl_qcom_ext_host_ptr_iocoherent and cl_qcom_dmabuf_host_ptr
constexpr cl_mem_flags qcom_external_pointer = 1 << 29;  // host_ptr points to a DmaBufPointer
constexpr cl_device_info device_qcom_padding = 0x40a0;
constexpr cl_device_info device_qcom_page_size = 0x40a1;
constexpr cl_uint qcom_row_alignment = 0x40a2;
constexpr cl_uint qcom_write_back = 0x40a5;
constexpr cl_uint qcom_io_coherent = 0x40a9;
constexpr cl_uint qcom_dma_buf = 0x411d;

// cl_mem_dmabuf_host_ptr
struct DmaBufPointer {
  cl_uint allocation_type;
  cl_uint cache_policy;
  int descriptor;
  void* host_pointer;
};

using GetImagePitch = cl_int (*)(cl_device_id, size_t, size_t, const cl_image_format*, cl_uint, size_t, void*,
                                 size_t*);

}  // namespace clmemtest::ext
