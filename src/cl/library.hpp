// Opening an OpenCL library and listing its devices.
#pragma once

#include "cl/api.hpp"

namespace clmemtest {

struct ListedDevice {
  cl_platform_id platform;
  cl_device_id id;
  cl_device_type type;
  Phrase name;
  Phrase platform_name;
};

class Library {
 public:
  // Opens `path` or, given null, the first usual library that has a device. Says why each one was no good.
  bool open(const char* path, Callback<void(const Line&)> rejected);
  // Points the call table at this platform. Only a bare ICD has calls that differ by platform.
  void use(cl_platform_id platform) const;

  const char* name() const { return name_; }
  Span<const ListedDevice> devices() const { return {devices_.begin(), devices_.size()}; }

 private:
  bool try_library(const char* path, Line& why);
  bool find_calls(const char* path, Line& why);
  void list_devices(cl_platform_id platform, Line& why);

  using GetFunction = void*(CL_API_CALL*)(const char*);
  GetFunction icd_function_ = nullptr;
  const char* name_ = nullptr;
  bool opened_any_ = false;
  List<ListedDevice, 64> devices_;
};

}  // namespace clmemtest
