#include "cl/opencl.hpp"

#include "cl/extensions.hpp"
#include "cl/vendor.hpp"

namespace clmemtest {
namespace {

struct NamedValue {
  cl_int value;
  const char* name;  // without the prefix CL_
};

#define NAMED(name) \
  { CL_##name, #name }

constexpr NamedValue errors[] = {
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

// The constants that a trace or a message shows by name. Others appear in hex.
constexpr NamedValue constants[] = {
    NAMED(MEM_OBJECT_BUFFER),
    NAMED(MEM_OBJECT_IMAGE2D),
    NAMED(MEM_OBJECT_IMAGE3D),
    NAMED(MEM_OBJECT_IMAGE2D_ARRAY),
    NAMED(MEM_OBJECT_IMAGE1D),
    NAMED(MEM_OBJECT_IMAGE1D_ARRAY),
    NAMED(MEM_OBJECT_IMAGE1D_BUFFER),
    NAMED(MEM_TYPE),
    NAMED(MEM_FLAGS),
    NAMED(MEM_SIZE),
    NAMED(MEM_HOST_PTR),
    NAMED(MEM_CONTEXT),
    NAMED(MEM_ASSOCIATED_MEMOBJECT),
    NAMED(MEM_OFFSET),
    NAMED(IMAGE_FORMAT),
    NAMED(IMAGE_ELEMENT_SIZE),
    NAMED(IMAGE_WIDTH),
    NAMED(IMAGE_HEIGHT),
    NAMED(IMAGE_DEPTH),
    NAMED(IMAGE_ARRAY_SIZE),
    NAMED(BUFFER_CREATE_TYPE_REGION),
    NAMED(EVENT_COMMAND_EXECUTION_STATUS),
    NAMED(KERNEL_WORK_GROUP_SIZE),
    NAMED(KERNEL_EXEC_INFO_SVM_PTRS),
    NAMED(CONTEXT_PLATFORM),
    NAMED(QUEUE_PROPERTIES),
    NAMED(DEVICE_PARTITION_EQUALLY),
    NAMED(DEVICE_PARTITION_BY_AFFINITY_DOMAIN),
};

#undef NAMED

const char* name_in(Span<const NamedValue> table, cl_int value) {
  for (const NamedValue& entry : table) {
    if (entry.value == value) return entry.name;
  }
  return nullptr;
}

}  // namespace

Text<64> error_text(cl_int error) {
  if (error == missing_call_error) return Text<64>("nothing, as the driver lacks the call");
  if (const char* name = vendor_error_name(error)) return Text<64>("%s (%d)", name, error);
  const char* name = name_in(errors, error);
  return name != nullptr ? Text<64>("CL_%s (%d)", name, error) : Text<64>("error %d", error);
}

const char* memory_flag_name(u32 bit) {
  static constexpr const char* names[] = {"READ_WRITE",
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
  return bit < count_of(names) ? names[bit] : nullptr;
}

const char* map_flag_name(u32 bit) {
  static constexpr const char* names[] = {"READ", "WRITE", "WRITE_INVALIDATE_REGION"};
  return bit < count_of(names) ? names[bit] : nullptr;
}

const char* constant_name(u64 value) {
  return value <= 0xffff ? name_in(constants, static_cast<cl_int>(value)) : nullptr;
}

Phrase flags_text(cl_mem_flags flags) {
  Phrase text;
  for (u32 bit = 0; bit < 32; ++bit) {
    if (memory_flag_name(bit) == nullptr || (flags >> bit & 1) == 0) continue;
    text.add("%s%s", text.empty() ? "" : "|", memory_flag_name(bit));
    flags ^= 1U << bit;
  }
  if (flags != 0 || text.empty()) text.add("%s%#llx", text.empty() ? "" : "|", static_cast<u64>(flags));
  return text;
}

}  // namespace clmemtest
