// The optional abilities of a device, from the core specification and from extensions, that tests can need.
#pragma once

#include "base/arena.hpp"
#include "cl/opencl.hpp"

namespace clmemtest {

struct DeviceFacts;

constexpr size_t most_devices = 16;
using Devices = List<cl_device_id, most_devices>;

// Capabilities are bits, and are combined with |.
enum Capability : u64 {
  images = 1ULL << 0,
  images_3d = 1ULL << 1,
  out_of_order_queues = 1ULL << 2,
  svm_coarse = 1ULL << 3,
  svm_fine = 1ULL << 4,
  svm_system = 1ULL << 5,
  command_buffers = 1ULL << 6,
  command_buffer_version_known = 1ULL << 7,
  recorded_svm = 1ULL << 8,           // command buffers can record SVM commands
  recorded_out_of_order = 1ULL << 9,  // command buffers can be made for out-of-order queues
  multi_device_recording = 1ULL << 10,
  multi_queue_recording = 1ULL << 11,  // one command buffer can have several queues
  cross_device_sync = 1ULL << 12,      // a sync point of one device can be waited for on another
  remapping = 1ULL << 13,              // clRemapCommandBufferKHR
  automatic_remapping = 1ULL << 14,
  peer_copies = 1ULL << 15,  // cl_amd_copy_buffer_p2p
  simultaneous_use = 1ULL << 16,
  compiler = 1ULL << 17,
  host_byte_order = 1ULL << 18,  // the device has the byte order of the host
  long_integers = 1ULL << 19,
  host_sized_pointers = 1ULL << 20,
  queued_replays = 1ULL << 21,  // a command buffer may be enqueued while it is pending
  image_array_writes = 1ULL << 22,
  captured_arguments = 1ULL << 23,  // recording a kernel captures its current arguments
  retained_operands = 1ULL << 24,   // a command buffer retains the objects that it uses
  int32_atomics = 1ULL << 25,
  partitioning = 1ULL << 26,   // it can be split into sub-devices
  other_devices = 1ULL << 27,  // its platform has another device; only the runner sets this
  semaphores = 1ULL << 28,
  tells_free_memory = 1ULL << 29,
  depth_images = 1ULL << 30,
  image_3d_writes = 1ULL << 40,
  pipes = 1ULL << 41,
  program_variables = 1ULL << 42,
  long_atomics = 1ULL << 43,
  mutable_dispatch = 1ULL << 44,  // in a version of the extension whose structures we know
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
  arm_import_commands = 1ULL << 59,  // all commands may use imported memory, not only kernels
  images_from_buffers = 1ULL << 60,
  qcom_dma_buf_import = 1ULL << 61,
  qcom_coherent_import = 1ULL << 62,
};

// The reason for a skip, such as "no image support", for the first of these missing capabilities.
const char* missing_capability_text(u64 capabilities);

// Queries the device, and sets the capabilities and the command-buffer fields of `facts`, whose versions,
// vendor and limits must be set already. `all` are the devices of the context. The extension lists are
// fetched into the arena; if they do not fit, this returns false with the cause in `why`.
bool add_capabilities(cl_platform_id platform, cl_device_id device, const Devices& all, Arena& arena,
                      DeviceFacts& facts, Line& why);

}  // namespace clmemtest
