#include "cl/api.hpp"

#include <CL/cl_icd.h>

#include <cstring>

namespace clmemtest {
namespace {

// In the order of the members of Api.
#define FACTS(name, since, signature) {CallId::name, since, offsetof(cl_icd_dispatch, name) / sizeof(void*)},
constexpr CallFacts core_calls[] = {OPENCL_CALLS(FACTS)};
#undef FACTS

using Addresses = void * [count_of(core_calls)];
static_assert(sizeof(Api) == static_cast<size_t>(CallId::none) * sizeof(void*));
static_assert(count_of(core_calls) == static_cast<size_t>(first_extension_call));

cl_platform_id extended_platform = nullptr;

}  // namespace

Api api;

void use_extensions_of(cl_platform_id platform) { extended_platform = platform; }

void* find_extension_call(CallId id) {
  return api.clGetExtensionFunctionAddressForPlatform(extended_platform, call_name(id));
}

u64 make_recorded_call(CallId id, const u64* words, Invoker invoker, cl_int if_missing) {
  u8* slot = reinterpret_cast<u8*>(&api) + static_cast<size_t>(id) * sizeof(void*);
  void* function = nullptr;
  memcpy(&function, slot, sizeof function);
  if (function == nullptr && id >= first_extension_call) {
    function = find_extension_call(id);
    memcpy(slot, &function, sizeof function);
  }
  CallRecord record(id, words);
  const u64 result = function != nullptr ? invoker(function, words) : word_of(if_missing);
  function != nullptr ? record.end(result) : record.end_as_missing();
  return result;
}

void fill_api(Callback<void*(const CallFacts&)> find) {
  Addresses addresses;
  for (size_t i = 0; i < count_of(core_calls); ++i) addresses[i] = find(core_calls[i]);
  memcpy(&api, addresses, sizeof addresses);
}

const char* missing_call(u32 version) {
  Addresses addresses;
  memcpy(addresses, &api, sizeof addresses);
  for (size_t i = 0; i < count_of(core_calls); ++i) {
    const CallId id = core_calls[i].id;
    if (id == CallId::clCreateSampler || id == CallId::clReleaseSampler) continue;
    if (core_calls[i].since <= version && addresses[i] == nullptr) return call_name(id);
  }
  return nullptr;
}

u32 version_of(CallId id) {
  return id < first_extension_call ? core_calls[static_cast<size_t>(id)].since : 0;
}

}  // namespace clmemtest
