#include "cl/library.hpp"

#include <CL/cl_icd.h>
#include <dlfcn.h>

#include <cstring>

#include "cl/device.hpp"
#include "linked_library.hpp"

#ifdef CLMEMTEST_LINKED_LIBRARY
// A library for an earlier version lacks the later calls.
#define WEAK(name, since, signature) \
  extern "C" decltype(name) name __attribute__((weak));  // NOLINT(bugprone-macro-parentheses)
OPENCL_LATER_CALLS(WEAK)
#undef WEAK
#endif

namespace clmemtest {
namespace {

#ifdef CLMEMTEST_LINKED_LIBRARY
constexpr const char* usual_libraries[] = {CLMEMTEST_LINKED_LIBRARY};
#else
#if UINTPTR_MAX > 0xffffffff
#define LIB "lib64"
#else
#define LIB "lib"
#endif
// Loaders, then the libraries of vendors that ship none. Desktop drivers are left to the loader: picking one
// that the user did not register would test the wrong driver.
constexpr const char* usual_libraries[] = {
    "libOpenCL.so.1",
    "libOpenCL.so",
    "libMaliOpenCL.so.1",
    "libmali.so.1",
    "libmali.so",
    "libMali.so",
    "libGLES_mali.so",
    "libPVROCL.so.1",
    "libPVROCL.so",
    "libOpenCL_adreno.so",
    "libVivanteOpenCL.so",
    "/opt/rocm/lib/libOpenCL.so.1",
    "/usr/local/cuda/lib64/libOpenCL.so.1",
    "/opt/xilinx/xrt/lib/libxilinxopencl.so",
    "libxilinxopencl.so.2",
    "libalteracl.so",
    "/vendor/" LIB "/libOpenCL.so",  // NOLINT(bugprone-suspicious-missing-comma)
    "/vendor/" LIB "/egl/libGLES_mali.so",
    "/vendor/" LIB "/libPVROCL.so",
    "/system/vendor/" LIB "/libOpenCL.so",
};
#endif

template <class Function>
void assign(Function& call, void* address) {
  call = reinterpret_cast<Function>(address);
}

// A version 2 ICD has this tag in the first slot of its table, and gives its calls by name.
bool is_icd2(const cl_icd_dispatch& table) {
  constexpr auto tag = static_cast<uintptr_t>(0x4f50454e434c3331);
  return reinterpret_cast<uintptr_t>(table.clGetPlatformIDs) == tag;
}

}  // namespace

bool Library::open(const char* path, u32 assumed_version, Callback<void(const Line&)> rejected) {
  assumed_version_ = assumed_version;
  for (const char* candidate : path != nullptr ? Span<const char* const>(&path, 1) : usual_libraries) {
    // A toolkit's own loader is for a machine that has no other. As a second one it would only find the
    // drivers that the user's settings kept from the first.
    if (opened_any_ && strstr(candidate, "/libOpenCL.so.1") != nullptr) continue;
    Line why("%s: ", candidate);
    if (try_library(candidate, why)) return true;
    rejected(why);
  }
  return false;
}

void Library::add_unregistered() {
  for (const char* candidate : usual_libraries) {
    Line ignored;
    if (strstr(candidate, "libOpenCL.so") == nullptr && is_safe_to_open(candidate))
      try_library(candidate, ignored);
  }
}

void Library::use(const ListedDevice& device) {
  Line ignored;
  find_calls(device.library, ignored);
  use_platform(device.platform, ignored);
}

#ifdef CLMEMTEST_LINKED_LIBRARY
bool Library::find_calls(const char* path, Line& why) {
  if (path != usual_libraries[0]) {
    why.add("this build is linked to %s and can open no other library", usual_libraries[0]);
    return false;
  }
#define LINKED(name, since, signature) api.name.address = &::name;
  OPENCL_CALLS(LINKED)
#undef LINKED
  return true;
}
#else
bool Library::find_calls(const char* path, Line& why) {
  // Never closed: few drivers survive being unloaded.
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    const char* error = dlerror();
    const char* cause = after_prefix(error, why.c_str());
    why.add("%s", cause != nullptr ? cause : error);
    return false;
  }
  fill_api([&](const CallFacts& call) { return dlsym(library, call_name(call.id)); });
  icd_function_ = nullptr;
  if (missing_call(110) == nullptr) return true;

  assign(icd_function_, dlsym(library, "clGetExtensionFunctionAddress"));
  void* get_platforms = icd_function_ != nullptr ? icd_function_("clIcdGetPlatformIDsKHR") : nullptr;
  if (get_platforms != nullptr) {
    fill_api([&](const CallFacts& call) {
      return strcmp(call_name(call.id), "clGetPlatformIDs") == 0 ? get_platforms : nullptr;
    });
    return true;
  }
  // A library for 1.0. The tests that need one of the calls that it lacks will skip.
  icd_function_ = nullptr;
  for (const char* name : {"clGetPlatformIDs", "clGetPlatformInfo", "clGetDeviceIDs", "clGetDeviceInfo"}) {
    if (dlsym(library, name) != nullptr) continue;
    why.add("it is no ICD, and does not export %s", name);
    return false;
  }
  return true;
}
#endif

// Only a bare ICD has calls that differ by platform.
bool Library::use_platform(cl_platform_id platform, Line& why) const {
  if (icd_function_ == nullptr) return true;
  const cl_icd_dispatch& table = **reinterpret_cast<cl_icd_dispatch**>(platform);
  if (is_icd2(table)) {
    void*(CL_API_CALL * by_name)(cl_platform_id, const char*) = nullptr;
    cl_int(CL_API_CALL * set_data)(cl_platform_id, void*) = nullptr;
    assign(by_name, icd_function_("clIcdGetFunctionAddressForPlatformKHR"));
    assign(set_data, icd_function_("clIcdSetPlatformDispatchDataKHR"));
    if (by_name == nullptr || set_data == nullptr) {
      why.add("a platform is marked as of cl_khr_icd 2, but lacks its two functions; ");
      return false;
    }
    fill_api([&](const CallFacts& call) { return by_name(platform, call_name(call.id)); });
    set_data(platform, &api);
    return true;
  }
  // An old driver's table ends early, so read no slot that is newer than the platform.
  const auto* slots = reinterpret_cast<void* const*>(&table);
  const auto fill_up_to = [&](u64 version) {
    fill_api([&](const CallFacts& call) { return call.since <= version ? slots[call.icd_slot] : nullptr; });
  };
  fill_up_to(110);
  const u32 claimed = parse_version(platform_text(platform, CL_PLATFORM_VERSION).c_str());
  fill_up_to(max(max(claimed, assumed_version_), vendor_of(platform) != Vendor::other ? 120 : 110));
  return true;
}

bool Library::try_library(const char* path, Line& why) {
  if (!find_calls(path, why)) return false;
  opened_any_ = true;
  cl_platform_id platforms[32] = {};
  cl_uint count = 0;
  const cl_int error = api.clGetPlatformIDs(count_of(platforms), platforms, &count);
  if (error != CL_SUCCESS || count == 0) {
    why.add("it has no platform: clGetPlatformIDs returned %s", error_text(error).c_str());
    return false;
  }
  for (cl_platform_id platform : Span(platforms, min(count, count_of(platforms)))) {
    if (use_platform(platform, why)) list_devices(path, platform, why);
  }
  return !devices_.empty();
}

void Library::list_devices(const char* path, cl_platform_id platform, Line& why) {
  const Phrase platform_name = platform_text(platform, CL_PLATFORM_NAME);
  // One driver often has several files, and a loader may know it too.
  for (const ListedDevice& listed : devices_) {
    if (listed.library != path && strcmp(listed.platform_name.c_str(), platform_name.c_str()) == 0) return;
  }
  // CL_DEVICE_TYPE_ALL leaves custom devices out on most drivers.
  for (const cl_device_type type :
       {cl_device_type{CL_DEVICE_TYPE_ALL}, cl_device_type{CL_DEVICE_TYPE_CUSTOM}}) {
    // XRT has none, and prints an error when it is asked.
    if (type == CL_DEVICE_TYPE_CUSTOM && vendor_of(platform) == Vendor::xilinx) continue;
    cl_device_id ids[64] = {};
    cl_uint count = 0;
    const cl_int error = api.clGetDeviceIDs(platform, type, count_of(ids), ids, &count);
    if (error != CL_SUCCESS) count = 0;
    if (count == 0 && type == CL_DEVICE_TYPE_ALL) {
      why.add("platform \"%s\" has no device: clGetDeviceIDs returned %s; ", platform_name.c_str(),
              error_text(error).c_str());
    }
    for (cl_device_id id : Span(ids, min(count, count_of(ids)))) {
      bool known = false;
      for (const ListedDevice& listed : devices_) known = known || listed.id == id;
      if (known || devices_.full()) continue;
      const Phrase name = device_text(id, CL_DEVICE_NAME);
      devices_.add({path, platform, id, device_value<cl_device_type>(id, CL_DEVICE_TYPE),
                    name.empty() ? Phrase("(no name)") : name, platform_name});
    }
  }
}

}  // namespace clmemtest
