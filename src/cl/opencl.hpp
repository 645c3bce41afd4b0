// The types and constants of OpenCL, and their names.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include "base/text.hpp"
#include "cl/call_list.hpp"

namespace clmemtest {

// The error code that a call through `api` gives if the driver lacks the function. No driver uses this value.
constexpr cl_int missing_call_error = -0x7fffffff;
// What a call returns that was not made because it is excluded; see exclude_calls().
constexpr cl_int excluded_call_error = missing_call_error + 1;

// An error code as text, such as "CL_INVALID_VALUE (-30)".
Text<64> error_text(cl_int error);
// Memory flags as text, such as "READ_ONLY|USE_HOST_PTR".
Phrase flags_text(cl_mem_flags flags);
// The name of a memory flag, a map flag or another constant, without its prefix CL_MEM_, CL_MAP_ or CL_. Null
// if it is unknown.
const char* memory_flag_name(u32 bit);
const char* map_flag_name(u32 bit);
const char* constant_name(u64 value);

constexpr bool is_out_of_memory(cl_int error) {
  return error == CL_MEM_OBJECT_ALLOCATION_FAILURE || error == CL_OUT_OF_RESOURCES ||
         error == CL_OUT_OF_HOST_MEMORY;
}

}  // namespace clmemtest
