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
  // Opens `path` or, given null, the first usual library that has a device. Says why each one was no good.
  // A bare ICD's table is read as far as `assumed_version` goes, if that is beyond its claim.
  bool open(const char* path, u32 assumed_version, Callback<void(const Line&)> rejected);
  // Lists, after those that it has, the devices of vendors' libraries that no loader knows of.
  void add_unregistered();
  // Points the call table at this device's library and platform.
  void use(const ListedDevice& device);

  Span<const ListedDevice> devices() const { return {devices_.begin(), devices_.size()}; }
  bool opened_any() const { return opened_any_; }

 private:
  bool try_library(const char* path, Line& why);
  bool find_calls(const char* path, Line& why);
  bool use_platform(cl_platform_id platform, Line& why) const;
  void list_devices(const char* path, cl_platform_id platform, Line& why);

  using GetFunction = void*(CL_API_CALL*)(const char*);
  GetFunction icd_function_ = nullptr;
  u32 assumed_version_ = 0;
  bool opened_any_ = false;
  List<ListedDevice, 64> devices_;
};

}  // namespace clmemtest
