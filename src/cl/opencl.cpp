#include "cl/opencl.hpp"

#include "base/packed.hpp"
#include "cl/extensions.hpp"
#include "cl/vendor.hpp"

namespace clmemtest {
namespace {

#define ERRORS(X, OTHER)                                                       \
  X(SUCCESS)                                                                   \
  X(DEVICE_NOT_FOUND)                                                          \
  X(DEVICE_NOT_AVAILABLE)                                                      \
  X(COMPILER_NOT_AVAILABLE)                                                    \
  X(MEM_OBJECT_ALLOCATION_FAILURE)                                             \
  X(OUT_OF_RESOURCES)                                                          \
  X(OUT_OF_HOST_MEMORY)                                                        \
  X(MEM_COPY_OVERLAP)                                                          \
  X(IMAGE_FORMAT_MISMATCH)                                                     \
  X(IMAGE_FORMAT_NOT_SUPPORTED)                                                \
  X(BUILD_PROGRAM_FAILURE)                                                     \
  X(MAP_FAILURE)                                                               \
  X(MISALIGNED_SUB_BUFFER_OFFSET)                                              \
  X(EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)                                 \
  X(DEVICE_PARTITION_FAILED)                                                   \
  X(INVALID_VALUE)                                                             \
  X(INVALID_DEVICE_TYPE)                                                       \
  X(INVALID_PLATFORM)                                                          \
  X(INVALID_DEVICE)                                                            \
  X(INVALID_CONTEXT)                                                           \
  X(INVALID_QUEUE_PROPERTIES)                                                  \
  X(INVALID_COMMAND_QUEUE)                                                     \
  X(INVALID_HOST_PTR)                                                          \
  X(INVALID_MEM_OBJECT)                                                        \
  X(INVALID_IMAGE_FORMAT_DESCRIPTOR)                                           \
  X(INVALID_IMAGE_SIZE)                                                        \
  X(INVALID_SAMPLER)                                                           \
  X(INVALID_BINARY)                                                            \
  X(INVALID_BUILD_OPTIONS)                                                     \
  X(INVALID_PROGRAM)                                                           \
  X(INVALID_PROGRAM_EXECUTABLE)                                                \
  X(INVALID_KERNEL_NAME)                                                       \
  X(INVALID_KERNEL_DEFINITION)                                                 \
  X(INVALID_KERNEL)                                                            \
  X(INVALID_ARG_INDEX)                                                         \
  X(INVALID_ARG_VALUE)                                                         \
  X(INVALID_ARG_SIZE)                                                          \
  X(INVALID_KERNEL_ARGS)                                                       \
  X(INVALID_WORK_DIMENSION)                                                    \
  X(INVALID_WORK_GROUP_SIZE)                                                   \
  X(INVALID_WORK_ITEM_SIZE)                                                    \
  X(INVALID_GLOBAL_OFFSET)                                                     \
  X(INVALID_EVENT_WAIT_LIST)                                                   \
  X(INVALID_EVENT)                                                             \
  X(INVALID_OPERATION)                                                         \
  X(INVALID_BUFFER_SIZE)                                                       \
  X(INVALID_GLOBAL_WORK_SIZE)                                                  \
  X(INVALID_PROPERTY)                                                          \
  X(INVALID_IMAGE_DESCRIPTOR)                                                  \
  X(INVALID_DEVICE_PARTITION_COUNT)                                            \
  OTHER(ext::platform_not_found, "PLATFORM_NOT_FOUND_KHR")                     \
  OTHER(ext::invalid_command_buffer, "INVALID_COMMAND_BUFFER_KHR")             \
  OTHER(ext::invalid_sync_point_wait_list, "INVALID_SYNC_POINT_WAIT_LIST_KHR") \
  OTHER(ext::incompatible_command_queue, "INCOMPATIBLE_COMMAND_QUEUE_KHR")

#define CONSTANTS(X)                \
  X(MEM_OBJECT_BUFFER)              \
  X(MEM_OBJECT_IMAGE2D)             \
  X(MEM_OBJECT_IMAGE3D)             \
  X(MEM_OBJECT_IMAGE2D_ARRAY)       \
  X(MEM_OBJECT_IMAGE1D)             \
  X(MEM_OBJECT_IMAGE1D_ARRAY)       \
  X(MEM_OBJECT_IMAGE1D_BUFFER)      \
  X(MEM_TYPE)                       \
  X(MEM_FLAGS)                      \
  X(MEM_SIZE)                       \
  X(MEM_HOST_PTR)                   \
  X(MEM_CONTEXT)                    \
  X(MEM_ASSOCIATED_MEMOBJECT)       \
  X(MEM_OFFSET)                     \
  X(IMAGE_FORMAT)                   \
  X(IMAGE_ELEMENT_SIZE)             \
  X(IMAGE_WIDTH)                    \
  X(IMAGE_HEIGHT)                   \
  X(IMAGE_DEPTH)                    \
  X(IMAGE_ARRAY_SIZE)               \
  X(BUFFER_CREATE_TYPE_REGION)      \
  X(EVENT_COMMAND_EXECUTION_STATUS) \
  X(KERNEL_WORK_GROUP_SIZE)         \
  X(KERNEL_EXEC_INFO_SVM_PTRS)      \
  X(CONTEXT_PLATFORM)               \
  X(DEVICE_PARTITION_EQUALLY)       \
  X(DEVICE_PARTITION_BY_AFFINITY_DOMAIN)

#define VALUE(name) CL_##name,
#define NAME(name) #name "\0"
#define OTHER_VALUE(value, name) value,
#define OTHER_NAME(value, name) name "\0"
constexpr int16_t errors[] = {ERRORS(VALUE, OTHER_VALUE)};
constexpr char error_names[] = ERRORS(NAME, OTHER_NAME);
constexpr int16_t constants[] = {CONSTANTS(VALUE)};
constexpr char constant_names[] = CONSTANTS(NAME);

template <const auto& names>
const char* name_in(Span<const int16_t> values, cl_int value) {
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i] == value) return packed_entry<names>(i);
  }
  return nullptr;
}

}  // namespace

Text<64> error_text(cl_int error) {
  if (error == missing_call_error) return Text<64>("nothing, as the driver lacks the call");
  if (const char* name = vendor_error_name(error)) return Text<64>("%s (%d)", name, error);
  const char* name = name_in<error_names>(errors, error);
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
  return value <= 0xffff ? name_in<constant_names>(constants, static_cast<cl_int>(value)) : nullptr;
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
