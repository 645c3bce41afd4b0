// Extensions that OpenCL-Headers lacks, hides, or declares differently from one release to the next.
#pragma once

#include "cl/api.hpp"

namespace clmemtest::ext {

// cl_khr_icd
constexpr cl_int platform_not_found = -1001;

// cl_khr_command_buffer
using CommandBuffer = struct OpaqueCommandBuffer*;
using SyncPoint = cl_uint;

constexpr cl_version svm_commands_since = CL_MAKE_VERSION(0, 9, 4);
// From here on every clCommand* call has a property list as its third argument.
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

using CreateCommandBuffer = CommandBuffer(CL_API_CALL*)(cl_uint, const cl_command_queue*, const cl_ulong*,
                                                        cl_int*);
using ChangeCommandBuffer = cl_int(CL_API_CALL*)(CommandBuffer);  // finalize, release
using GetCommandBufferInfo = cl_int(CL_API_CALL*)(CommandBuffer, cl_uint, size_t, void*, size_t*);
using EnqueueCommandBuffer = cl_int(CL_API_CALL*)(cl_uint, cl_command_queue*, CommandBuffer, cl_uint,
                                                  const cl_event*, cl_event*);
// Every clCommand* call, around the arguments that are its own.
template <class... Args>
using RecordCommand = cl_int(CL_API_CALL*)(CommandBuffer, cl_command_queue, Args..., cl_uint,
                                           const SyncPoint*, SyncPoint*, void*);

// cl_khr_command_buffer_multi_device
constexpr cl_platform_info platform_command_buffer_capabilities = 0x0908;
constexpr cl_bitfield platform_universal_sync = 1;
constexpr cl_bitfield platform_remap_queues = 2;
constexpr cl_bitfield platform_automatic_remap = 4;
constexpr cl_device_info device_sync_device_count = 0x12ab;
constexpr cl_device_info device_sync_devices = 0x12ac;
constexpr cl_bitfield capability_multiple_queue = 16;

using RemapCommandBuffer = CommandBuffer(CL_API_CALL*)(CommandBuffer, cl_bool, cl_uint,
                                                       const cl_command_queue*, cl_uint, const void*, void*,
                                                       cl_int*);

// cl_amd_copy_buffer_p2p
constexpr cl_device_info device_peer_count = 0x4088;
constexpr cl_device_info device_peers = 0x4089;

using CopyBufferP2P = decltype(&::clEnqueueCopyBuffer);

}  // namespace clmemtest::ext
