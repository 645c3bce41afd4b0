// The entry point.
#include "driver.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <cstring>

namespace faulty {

cl_icd_dispatch real;
cl_platform_id real_platform;
std::recursive_mutex lock;

namespace {

cl_icd_dispatch table;
// The program finds the table through the platform. All other objects are the real driver's.
cl_icd_dispatch* platforms[] = {&table, &table};

cl_int CL_API_CALL get_devices(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* out,
                               cl_uint* count) {
  misbehave(mistake_of("devices"));
  const bool empty =
      on("devices:none") || (on("empty_platform") && platform == static_cast<void*>(platforms));
  if (empty || (on("custom") && type != CL_DEVICE_TYPE_CUSTOM)) return CL_DEVICE_NOT_FOUND;
  return real.clGetDeviceIDs(real_platform, on("custom") ? CL_DEVICE_TYPE_ALL : type, room, out, count);
}

void* CL_API_CALL find_extension(cl_platform_id /*platform*/, const char* name) {
  if (on("extensions:no_calls")) return nullptr;
  for (void* own :
       {recording_call(name), peer_call(name), usm_call(name), import_call(name), semaphore_call(name)}) {
    if (own != nullptr) return own;
  }
  return real.clGetExtensionFunctionAddressForPlatform(real_platform, name);
}

cl_int CL_API_CALL get_platforms(cl_uint room, cl_platform_id* out, cl_uint* count) {
  misbehave(mistake_of("platforms"));
  void* loader = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
#define LOAD(name, ...) real.name = reinterpret_cast<decltype(real.name)>(dlsym(loader, #name));
  OPENCL_CALLS(LOAD)
  LOAD(clGetCommandQueueInfo, 110)
  LOAD(clGetContextInfo, 110)
  LOAD(clGetKernelArgInfo, 120)
  LOAD(clEnqueueNativeKernel, 100)
#undef LOAD
  const bool gone = access(mistake_of("gone_if").c_str(), F_OK) == 0;
  if (gone || on("platforms:none") || real.clGetPlatformIDs(1, &real_platform, nullptr) != CL_SUCCESS)
    return ext::platform_not_found;
  table = real;
  table.clGetDeviceIDs = get_devices;
  table.clGetExtensionFunctionAddressForPlatform = find_extension;
  hook_device(table);
  hook_objects(table);
  hook_commands(table);
  hook_arguments(table);
  hook_compiler(table);
  hook_updates(table);
  hook_card(table);
  hook_dram(table);
  hook_usm(table);
  hook_imports(table);
  hook_immutable(table);
  hook_dependencies(table);
  hook_depth_images(table);
  hook_leaks(table);
  hook_caches(table);
  hook_flight(table);
  hook_separate_memory(table);
  hook_resources(table);
  hook_timing(table);
  hook_late_work(table);
  hook_least_device(table);
  hook_public_bugs(table);
  if (on("lacks_sub_buffers")) table.clCreateSubBuffer = nullptr;
  // The mark of cl_khr_icd 2, without the two functions that belong to it.
  if (on("platforms:half_icd2")) memcpy(&table.clGetPlatformIDs, "13LCNEPO", sizeof(void*));
  const cl_uint found = on("empty_platform") ? 2 : 1;
  if (count != nullptr) *count = found;
  for (cl_uint i = 0; i < room && i < found; ++i) out[i] = reinterpret_cast<cl_platform_id>(&platforms[i]);
  return CL_SUCCESS;
}

}  // namespace

cl_int answer(const void* value, size_t size, size_t room, void* out, size_t* size_out) {
  if (out != nullptr && room < size) return CL_INVALID_VALUE;
  if (out != nullptr) memcpy(out, value, size);
  if (size_out != nullptr) *size_out = size;
  return CL_SUCCESS;
}

}  // namespace faulty

extern "C" __attribute__((visibility("default"))) void* CL_API_CALL
clGetExtensionFunctionAddress(const char* func_name) {
  return strcmp(func_name, "clIcdGetPlatformIDsKHR") == 0 ? reinterpret_cast<void*>(faulty::get_platforms)
                                                          : nullptr;
}
