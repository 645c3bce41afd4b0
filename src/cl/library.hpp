// Opening an OpenCL library and listing its devices.
#pragma once

#include "cl/api.hpp"

namespace clmemtest {

struct ListedDevice {
  const char* library;
  cl_platform_id platform;
  cl_device_id id;
  cl_device_type type;
  Phrase name;
  Phrase platform_name;
};

class Library {
 public:
  // Opens the library at `path`. If that is null, it opens the first of the known libraries that has a
  // device. `rejected` is told why each library that was tried could not be used. `assumed_version` comes
  // from
  // --opencl-version: the dispatch table of an ICD is read up to that version even if it claims an earlier
  // one.
  bool open(const char* path, u32 assumed_version, Callback<void(const Line&)> rejected);
  // Appends to devices() those of vendors' libraries that are installed but not registered with a loader.
  void add_unregistered();
  // Fills in `api` with the functions of this device's library and platform.
  void use(const ListedDevice& device);

  Span<const ListedDevice> devices() const { return {devices_.begin(), devices_.size()}; }
  bool opened_any() const { return opened_any_; }

 private:
  bool try_library(const char* path, Line& why);
  bool find_calls(const char* path, Line& why);
  bool use_platform(cl_platform_id platform, Line& why) const;
  void list_devices(const char* path, cl_platform_id platform, Line& why);

  using GetFunction = void*(CL_API_CALL*)(const char*);
  GetFunction icd_function_ = nullptr;  // set only for an ICD that is used without a loader
  u32 assumed_version_ = 0;
  bool opened_any_ = false;
  List<ListedDevice, 64> devices_;
};

}  // namespace clmemtest
