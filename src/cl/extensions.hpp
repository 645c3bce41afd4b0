// Extensions that OpenCL-Headers lacks, hides, or declares differently from one release to the next.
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

using CreateCommandBuffer = CommandBuffer (*)(cl_uint, const cl_command_queue*, const cl_ulong*, cl_int*);
using ChangeCommandBuffer = cl_int (*)(CommandBuffer);  // finalize, release
using GetCommandBufferInfo = cl_int (*)(CommandBuffer, cl_uint, size_t, void*, size_t*);
using EnqueueCommandBuffer = cl_int (*)(cl_uint, cl_command_queue*, CommandBuffer, cl_uint, const cl_event*,
                                        cl_event*);
// Every clCommand* call, around the arguments that are its own.
template <class... Args>
using RecordCommand = cl_int (*)(CommandBuffer, cl_command_queue, Args..., cl_uint, const SyncPoint*,
                                 SyncPoint*, void*);

using Sizes = const size_t*;
// This call has had its property list from the first version on.
using RecordKernel = RecordCommand<const cl_ulong*, cl_kernel, cl_uint, Sizes, Sizes, Sizes>;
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

// cl_amd_copy_buffer_p2p
constexpr cl_device_info device_peer_count = 0x4088;
constexpr cl_device_info device_peers = 0x4089;

}  // namespace clmemtest::ext
