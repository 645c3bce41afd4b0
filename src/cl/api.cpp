#include "cl/api.hpp"

#include <CL/cl_icd.h>

#include <cstring>

#include "cl/extensions.hpp"

namespace clmemtest {
namespace {

// In the order of the members of Api.
#define FACTS(name, since) {#name, since, offsetof(cl_icd_dispatch, name) / sizeof(void*)},
constexpr CallFacts calls[] = {OPENCL_CALLS(FACTS)};
#undef FACTS

using Addresses = void * [count_of(calls)];
static_assert(sizeof(Addresses) == sizeof(Api));

}  // namespace

Api api;

void fill_api(Callback<void*(const CallFacts&)> find) {
  Addresses addresses;
  for (size_t i = 0; i < count_of(calls); ++i) addresses[i] = find(calls[i]);
  memcpy(&api, addresses, sizeof api);
}

const char* missing_call(u32 version) {
  Addresses addresses;
  memcpy(addresses, &api, sizeof api);
  for (size_t i = 0; i < count_of(calls); ++i) {
    if (calls[i].since <= version && addresses[i] == nullptr) return calls[i].name;
  }
  return nullptr;
}

Text<64> error_text(cl_int error) {
#define NAMED(name) \
  { CL_##name, #name }
  static constexpr struct {
    cl_int code;
    const char* name;
  } errors[] = {
      NAMED(SUCCESS),
      NAMED(DEVICE_NOT_FOUND),
      NAMED(DEVICE_NOT_AVAILABLE),
      NAMED(COMPILER_NOT_AVAILABLE),
      NAMED(MEM_OBJECT_ALLOCATION_FAILURE),
      NAMED(OUT_OF_RESOURCES),
      NAMED(OUT_OF_HOST_MEMORY),
      NAMED(MEM_COPY_OVERLAP),
      NAMED(IMAGE_FORMAT_MISMATCH),
      NAMED(IMAGE_FORMAT_NOT_SUPPORTED),
      NAMED(BUILD_PROGRAM_FAILURE),
      NAMED(MAP_FAILURE),
      NAMED(MISALIGNED_SUB_BUFFER_OFFSET),
      NAMED(EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
      NAMED(DEVICE_PARTITION_FAILED),
      NAMED(INVALID_VALUE),
      NAMED(INVALID_DEVICE_TYPE),
      NAMED(INVALID_PLATFORM),
      NAMED(INVALID_DEVICE),
      NAMED(INVALID_CONTEXT),
      NAMED(INVALID_QUEUE_PROPERTIES),
      NAMED(INVALID_COMMAND_QUEUE),
      NAMED(INVALID_HOST_PTR),
      NAMED(INVALID_MEM_OBJECT),
      NAMED(INVALID_IMAGE_FORMAT_DESCRIPTOR),
      NAMED(INVALID_IMAGE_SIZE),
      NAMED(INVALID_SAMPLER),
      NAMED(INVALID_BINARY),
      NAMED(INVALID_BUILD_OPTIONS),
      NAMED(INVALID_PROGRAM),
      NAMED(INVALID_PROGRAM_EXECUTABLE),
      NAMED(INVALID_KERNEL_NAME),
      NAMED(INVALID_KERNEL_DEFINITION),
      NAMED(INVALID_KERNEL),
      NAMED(INVALID_ARG_INDEX),
      NAMED(INVALID_ARG_VALUE),
      NAMED(INVALID_ARG_SIZE),
      NAMED(INVALID_KERNEL_ARGS),
      NAMED(INVALID_WORK_DIMENSION),
      NAMED(INVALID_WORK_GROUP_SIZE),
      NAMED(INVALID_WORK_ITEM_SIZE),
      NAMED(INVALID_GLOBAL_OFFSET),
      NAMED(INVALID_EVENT_WAIT_LIST),
      NAMED(INVALID_EVENT),
      NAMED(INVALID_OPERATION),
      NAMED(INVALID_BUFFER_SIZE),
      NAMED(INVALID_GLOBAL_WORK_SIZE),
      NAMED(INVALID_PROPERTY),
      NAMED(INVALID_IMAGE_DESCRIPTOR),
      NAMED(INVALID_DEVICE_PARTITION_COUNT),
      {ext::platform_not_found, "PLATFORM_NOT_FOUND_KHR"},
      {ext::invalid_command_buffer, "INVALID_COMMAND_BUFFER_KHR"},
      {ext::invalid_sync_point_wait_list, "INVALID_SYNC_POINT_WAIT_LIST_KHR"},
      {ext::incompatible_command_queue, "INCOMPATIBLE_COMMAND_QUEUE_KHR"},
  };
#undef NAMED
  for (const auto& known : errors) {
    if (known.code == error) return Text<64>("CL_%s (%d)", known.name, error);
  }
  return Text<64>("error %d", error);
}

Phrase flags_text(cl_mem_flags flags) {
  constexpr const char* names[] = {"READ_WRITE",
                                   "WRITE_ONLY",
                                   "READ_ONLY",
                                   "USE_HOST_PTR",
                                   "ALLOC_HOST_PTR",
                                   "COPY_HOST_PTR",
                                   nullptr,
                                   "HOST_WRITE_ONLY",
                                   "HOST_READ_ONLY",
                                   "HOST_NO_ACCESS",
                                   "SVM_FINE_GRAIN_BUFFER",
                                   "SVM_ATOMICS"};
  Phrase text;
  for (size_t bit = 0; bit < count_of(names); ++bit) {
    if (names[bit] == nullptr || (flags >> bit & 1) == 0) continue;
    text.add("%s%s", text.empty() ? "" : "|", names[bit]);
    flags ^= 1U << bit;
  }
  if (flags != 0 || text.empty()) text.add("%s%#llx", text.empty() ? "" : "|", static_cast<u64>(flags));
  return text;
}

}  // namespace clmemtest
