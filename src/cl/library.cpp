#include "cl/library.hpp"

#include <CL/cl_icd.h>
#include <dlfcn.h>

#include <cstring>

#include "cl/device.hpp"
#include "linked_library.hpp"

#ifdef CLMEMTEST_LINKED_LIBRARY
// A library for an earlier version lacks the later functions. As weak symbols they are then null.
#define WEAK(name, since, signature) \
  extern "C" decltype(name) name __attribute__((weak));  // NOLINT(bugprone-macro-parentheses)
OPENCL_LATER_CALLS(WEAK)
#undef WEAK
#endif

namespace clmemtest {
namespace {

struct KnownLibrary {
  enum Kind : u8 {
    loader,          // the system's way to OpenCL, which may also be a vendor's library under the usual name
    toolkit_loader,  // a loader that comes with a vendor's toolkit
    vendor,
    xrt,  // Xilinx's runtime
  };

  Kind kind;
  const char* path;
};

#ifdef CLMEMTEST_LINKED_LIBRARY
constexpr KnownLibrary known_libraries[] = {{KnownLibrary::loader, CLMEMTEST_LINKED_LIBRARY}};
#else
#if UINTPTR_MAX > 0xffffffff
#define LIB "lib64"
#else
#define LIB "lib"
#endif
// In the order in which they are tried: loaders, then the libraries of vendors that ship no loader. Desktop
// drivers are left to the loader, since picking one that the user did not register would test the wrong
// driver.
constexpr KnownLibrary known_libraries[] = {
    {KnownLibrary::loader, "libOpenCL.so.1"},
    {KnownLibrary::loader, "libOpenCL.so"},
    {KnownLibrary::vendor, "libMaliOpenCL.so.1"},
    {KnownLibrary::vendor, "libmali.so.1"},
    {KnownLibrary::vendor, "libmali.so"},
    {KnownLibrary::vendor, "libMali.so"},
    {KnownLibrary::vendor, "libGLES_mali.so"},
    {KnownLibrary::vendor, "libPVROCL.so.1"},
    {KnownLibrary::vendor, "libPVROCL.so"},
    {KnownLibrary::vendor, "libOpenCL_adreno.so.1"},
    {KnownLibrary::vendor, "libOpenCL_adreno.so"},
    {KnownLibrary::vendor, "libOpenCL_VSI.so.3"},
    {KnownLibrary::vendor, "libOpenCL_VSI.so.1"},
    {KnownLibrary::vendor, "libVivanteOpenCL.so"},
    {KnownLibrary::toolkit_loader, "/opt/rocm/lib/libOpenCL.so.1"},
    {KnownLibrary::toolkit_loader, "/usr/local/cuda/lib64/libOpenCL.so.1"},
    {KnownLibrary::xrt, "/opt/xilinx/xrt/lib/libxilinxopencl.so"},
    {KnownLibrary::xrt, "libxilinxopencl.so.2"},
    {KnownLibrary::vendor, "libalteracl.so"},
    // Android. Before version 8 the vendor's folder was under /system.
    {KnownLibrary::loader, "/vendor/" LIB "/libOpenCL.so"},
    {KnownLibrary::vendor, "/vendor/" LIB "/egl/libGLES_mali.so"},
    {KnownLibrary::vendor, "/vendor/" LIB "/libPVROCL.so"},
    {KnownLibrary::vendor, "/vendor/" LIB "/libOpenCL_adreno.so"},
    {KnownLibrary::loader, "/system/vendor/" LIB "/libOpenCL.so"},
    {KnownLibrary::vendor, "/system/vendor/" LIB "/egl/libGLES_mali.so"},
    {KnownLibrary::vendor, "/system/vendor/" LIB "/libPVROCL.so"},
};
#endif

template <class Function>
void assign(Function& call, void* address) {
  call = reinterpret_cast<Function>(address);
}

// An ICD for version 2 of cl_khr_icd has this tag in the first slot of its dispatch table, and hands out its
// functions by name.
bool is_icd2(const cl_icd_dispatch& table) {
  constexpr auto tag = static_cast<uintptr_t>(0x4f50454e434c3331);
  return reinterpret_cast<uintptr_t>(table.clGetPlatformIDs) == tag;
}

}  // namespace

bool Library::open(const char* path, u32 assumed_version, Callback<void(const Line&)> rejected) {
  assumed_version_ = assumed_version;
  const KnownLibrary given[] = {{KnownLibrary::vendor, path}};
  for (const KnownLibrary& candidate : path != nullptr ? Span<const KnownLibrary>(given) : known_libraries) {
    // A toolkit's loader is for a machine that has no other. As a second loader it would only find the
    // drivers that the user's settings hid from the first.
    if (opened_any_ && candidate.kind == KnownLibrary::toolkit_loader) continue;
    Line why("%s: ", candidate.path);
    if (try_library(candidate.path, why)) return true;
    rejected(why);
  }
  return false;
}

void Library::add_unregistered() {
  for (const KnownLibrary& candidate : known_libraries) {
    Line ignored;
    if (candidate.kind == KnownLibrary::vendor || (candidate.kind == KnownLibrary::xrt && can_load_xrt()))
      try_library(candidate.path, ignored);
  }
}

void Library::use(const ListedDevice& device) {
  Line ignored;
  find_calls(device.library, ignored);
  use_platform(device.platform, ignored);
}

#ifdef CLMEMTEST_LINKED_LIBRARY
bool Library::find_calls(const char* path, Line& why) {
  if (path != known_libraries[0].path) {
    why.add("this build is linked to %s and can open no other library", known_libraries[0].path);
    return false;
  }
#define LINKED(name, since, signature) api.name.address = &::name;
  OPENCL_CALLS(LINKED)
#undef LINKED
  return true;
}
#else
bool Library::find_calls(const char* path, Line& why) {
  // The library is never closed, because few drivers survive being unloaded.
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    const char* error = dlerror();
    const char* cause = after_prefix(error, why.c_str());
    why.add("%s", cause != nullptr ? cause : error);
    return false;
  }
  fill_api([&](CallId id, size_t /*icd_slot*/) { return dlsym(library, call_name(id)); });
  icd_function_ = nullptr;
  if (has_calls_of(110)) return true;

  // It may be an ICD, which need export only this function. use_platform() finds the rest.
  assign(icd_function_, dlsym(library, "clGetExtensionFunctionAddress"));
  void* get_platforms = icd_function_ != nullptr ? icd_function_("clIcdGetPlatformIDsKHR") : nullptr;
  if (get_platforms != nullptr) {
    fill_api([&](CallId id, size_t /*icd_slot*/) {
      return id == CallId::clGetPlatformIDs ? get_platforms : nullptr;
    });
    return true;
  }
  // Otherwise it may be a library for OpenCL 1.0. Cases that need a function which it lacks are skipped.
  icd_function_ = nullptr;
  for (const char* name : {"clGetPlatformIDs", "clGetPlatformInfo", "clGetDeviceIDs", "clGetDeviceInfo"}) {
    if (dlsym(library, name) != nullptr) continue;
    why.add("it is no ICD, and does not export %s", name);
    return false;
  }
  return true;
}
#endif

// If an ICD is used without a loader, this fills in `api` from the platform's dispatch table. Any other
// library has the same functions for all platforms.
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
    fill_api([&](CallId id, size_t /*icd_slot*/) { return by_name(platform, call_name(id)); });
    set_data(platform, &api);
    return true;
  }
  // An old driver has a shorter table, so only the slots up to the platform's version are read. FPGA runtimes
  // claim 1.0 and have the table of 1.2.
  const auto* slots = reinterpret_cast<void* const*>(&table);
  const auto fill_up_to = [&](u64 version) {
    fill_api(
        [&](CallId id, size_t icd_slot) { return version_of(id) <= version ? slots[icd_slot] : nullptr; });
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
  // Skip a platform that is listed already: a driver often has several file names, and a loader may know it
  // too.
  for (const ListedDevice& listed : devices_) {
    if (listed.library != path && strcmp(listed.platform_name.c_str(), platform_name.c_str()) == 0) return;
  }
  // CL_DEVICE_TYPE_ALL leaves custom devices out on most drivers.
  for (const cl_device_type type :
       {cl_device_type{CL_DEVICE_TYPE_ALL}, cl_device_type{CL_DEVICE_TYPE_CUSTOM}}) {
    // XRT has no custom devices, and prints an error when it is asked for them.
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
