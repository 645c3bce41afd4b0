// The platform, its devices, contexts and queues.
#include "driver.hpp"

using namespace host_driver;

// NOLINTBEGIN(bugprone-reserved-identifier): the OpenCL headers chose these names
struct _cl_platform_id {};
struct _cl_device_id {
  const char* name;
};
// NOLINTEND(bugprone-reserved-identifier)

namespace {

_cl_platform_id the_platform;
_cl_device_id devices[device_count] = {{"host memory 0"}, {"host memory 1"}};

constexpr const char* version = "OpenCL 1.2 host memory";

bool is_device(cl_device_id device) { return device >= devices && device < devices + device_count; }

cl_ulong setting(const char* name, cl_ulong usual) {
  const char* text = getenv(name);
  return text != nullptr ? strtoull(text, nullptr, 0) : usual;
}

cl_int check_context_request(const cl_context_properties* properties, cl_uint count,
                             const cl_device_id* wanted) {
  for (; properties != nullptr && properties[0] != 0; properties += 2) {
    if (properties[0] != CL_CONTEXT_PLATFORM) return CL_INVALID_PROPERTY;
    if (properties[1] != reinterpret_cast<cl_context_properties>(&the_platform)) return CL_INVALID_PLATFORM;
  }
  if (count == 0 || wanted == nullptr) return CL_INVALID_VALUE;
  for (cl_uint i = 0; i < count; ++i) {
    if (!is_device(wanted[i])) return CL_INVALID_DEVICE;
  }
  return CL_SUCCESS;
}

cl_int check_queue_request(cl_context context, cl_device_id device, cl_command_queue_properties properties) {
  if (!is_valid(context)) return CL_INVALID_CONTEXT;
  if (!is_device(device) || !context->members[device - devices]) return CL_INVALID_DEVICE;
  if (properties > (CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE))
    return CL_INVALID_VALUE;
  return CL_SUCCESS;
}

}  // namespace

cl_ulong host_driver::global_memory() { return setting("HOST_DRIVER_GLOBAL_MEMORY", 512 << 20); }
cl_ulong host_driver::max_alloc() { return setting("HOST_DRIVER_MAX_ALLOC", global_memory() / 4); }

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id* list, cl_uint* count) {
  if (list != nullptr ? room == 0 : count == nullptr) return CL_INVALID_VALUE;
  if (list != nullptr) list[0] = &the_platform;
  if (count != nullptr) *count = 1;
  return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info what, size_t room, void* place,
                         size_t* size) {
  if (platform != &the_platform) return CL_INVALID_PLATFORM;
  const Reply reply{room, place, size};
  switch (what) {
    case CL_PLATFORM_PROFILE: return reply.text("EMBEDDED_PROFILE");
    case CL_PLATFORM_VERSION: return reply.text(version);
    case CL_PLATFORM_NAME: return reply.text("Host memory");
    case CL_PLATFORM_VENDOR: return reply.text("clmemtest");
    case CL_PLATFORM_EXTENSIONS: return reply.text("");
    default: return CL_INVALID_VALUE;
  }
}

void* clGetExtensionFunctionAddressForPlatform(cl_platform_id, const char*) { return nullptr; }

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* list,
                      cl_uint* count) {
  if (platform != &the_platform) return CL_INVALID_PLATFORM;
  if (list != nullptr ? room == 0 : count == nullptr) return CL_INVALID_VALUE;
  if ((type & (CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_DEFAULT)) == 0) return CL_DEVICE_NOT_FOUND;
  const cl_uint found = (type & CL_DEVICE_TYPE_ACCELERATOR) != 0 ? device_count : 1;
  for (cl_uint i = 0; list != nullptr && i < room && i < found; ++i) list[i] = &devices[i];
  if (count != nullptr) *count = found;
  return CL_SUCCESS;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t room, void* place, size_t* size) {
  if (!is_device(device)) return CL_INVALID_DEVICE;
  const Reply reply{room, place, size};
  constexpr size_t item_sizes[] = {1, 1, 1};
  switch (what) {
    case CL_DEVICE_NAME: return reply.text(device->name);
    case CL_DEVICE_VENDOR: return reply.text("clmemtest");
    case CL_DEVICE_VERSION: return reply.text(version);
    case CL_DRIVER_VERSION: return reply.text("1.0");
    case CL_DEVICE_PROFILE: return reply.text("EMBEDDED_PROFILE");
    case CL_DEVICE_EXTENSIONS: return reply.text("cles_khr_int64");
    case CL_DEVICE_PLATFORM: return reply.value(&the_platform);
    case CL_DEVICE_PARENT_DEVICE: return reply.value<cl_device_id>(nullptr);
    case CL_DEVICE_TYPE: return reply.value<cl_device_type>(CL_DEVICE_TYPE_ACCELERATOR);
    case CL_DEVICE_QUEUE_PROPERTIES:
      return reply.value<cl_bitfield>(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE);
    case CL_DEVICE_GLOBAL_MEM_SIZE: return reply.value(global_memory());
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return reply.value(max_alloc());
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN: return reply.value<cl_uint>(8 * alignment);
    case CL_DEVICE_ADDRESS_BITS: return reply.value<cl_uint>(64);
    case CL_DEVICE_MAX_COMPUTE_UNITS: return reply.value<cl_uint>(1);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return reply.value<size_t>(1);
    case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS: return reply.value<cl_uint>(3);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES: return reply.bytes(item_sizes, sizeof item_sizes);
    case CL_DEVICE_ENDIAN_LITTLE: return reply.value<cl_bool>(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
    case CL_DEVICE_HOST_UNIFIED_MEMORY: return reply.value<cl_bool>(setting("HOST_DRIVER_UNIFIED", 1) != 0);
    case CL_DEVICE_AVAILABLE: return reply.value<cl_bool>(CL_TRUE);
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_LINKER_AVAILABLE:
    case CL_DEVICE_IMAGE_SUPPORT:
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES: return reply.value<cl_uint>(0);
    case CL_DEVICE_PARTITION_PROPERTIES: return reply.value<cl_device_partition_property>(0);
    case CL_DEVICE_PARTITION_AFFINITY_DOMAIN: return reply.value<cl_device_affinity_domain>(0);
    default: return CL_INVALID_VALUE;
  }
}

cl_int clCreateSubDevices(cl_device_id device, const cl_device_partition_property*, cl_uint, cl_device_id*,
                          cl_uint*) {
  return is_device(device) ? CL_INVALID_VALUE : CL_INVALID_DEVICE;
}

cl_int clReleaseDevice(cl_device_id device) { return is_device(device) ? CL_SUCCESS : CL_INVALID_DEVICE; }

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count, const cl_device_id* wanted,
                           void(CL_CALLBACK*)(const char*, const void*, size_t, void*), void*,
                           cl_int* error) {
  if (fails(check_context_request(properties, count, wanted), error)) return nullptr;
  auto* context = make<_cl_context>();
  for (cl_uint i = 0; i < count; ++i) context->members[wanted[i] - devices] = true;
  return context;
}

cl_int clReleaseContext(cl_context context) {
  return release(context, CL_INVALID_CONTEXT, [] {});
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int* error) {
  if (fails(check_queue_request(context, device, properties), error)) return nullptr;
  auto* queue = make<_cl_command_queue>();
  queue->context = retained(context);
  return queue;
}

cl_int clReleaseCommandQueue(cl_command_queue queue) {
  return release(queue, CL_INVALID_COMMAND_QUEUE, [&] { clReleaseContext(queue->context); });
}

cl_int clFlush(cl_command_queue queue) { return is_valid(queue) ? CL_SUCCESS : CL_INVALID_COMMAND_QUEUE; }
cl_int clFinish(cl_command_queue queue) { return clFlush(queue); }
