#include "cl/api.hpp"

#include <CL/cl_icd.h>

namespace clmemtest {
namespace {

// A driver without images may leave out the functions for samplers. No program is released without a
// compiler.
bool is_required(CallId id, u32 version) {
  return version_of(id) <= version && id != CallId::clCreateSampler && id != CallId::clReleaseSampler &&
         id != CallId::clReleaseProgram;
}

}  // namespace

Api api;

void* find_extension_call(CallId id) {
  return api.clGetExtensionFunctionAddressForPlatform(api.platform, call_name(id));
}

void fill_api(Callback<void*(CallId, size_t)> find) {
#define FILL(name, since, signature)                               \
  api.name.address = reinterpret_cast<decltype(api.name.address)>( \
      find(CallId::name, offsetof(cl_icd_dispatch, name) / sizeof(void*)));
  OPENCL_CALLS(FILL)
#undef FILL
}

bool has_calls_of(u32 version) {
#define PRESENCE(name, since, signature) {CallId::name, api.name.address != nullptr},
  const struct {
    CallId id;
    bool present;
  } calls[] = {OPENCL_CALLS(PRESENCE)};
#undef PRESENCE
  for (const auto& call : calls) {
    if (!call.present && is_required(call.id, version)) return false;
  }
  return true;
}

}  // namespace clmemtest
