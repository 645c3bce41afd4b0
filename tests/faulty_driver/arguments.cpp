// What goes wrong between clSetKernelArg and a launch.
//   argument:no_way_back      a value equal to the last but one is taken for unchanged
//   argument:local_size_lost  setting a value after a launch shrinks the local arguments
//   argument:read_late        a launch that waits for an event takes its arguments when a user event is set
//   argument:null_ignored     the buffer from before stays
//   argument:bound_once       a buffer that is two arguments is null as the second
//   argument:shared           all objects of the logging kernel have the arguments that any was last given
//   argument:64_bytes_only    the rest of a value is zeros
//   argument:64_only          later values of four bytes are zeros
//   sampler:normalized        so are the coordinates of every sampler
//   sampler:first_stays       a sampler argument cannot be changed
//   sampler:mirror_repeats    CL_ADDRESS_MIRRORED_REPEAT does not mirror
//   clone:nulls_lost          in a clone, a null argument is the buffer that it was before, as in PoCL 7.1
//   image:as_wide_as_buffer   a 1D image takes all of its buffer
//   clone:arguments_lost, range:offset_dropped, range:sizes_16_bits
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <set>
#include <utility>
#include <vector>

#include "driver.hpp"

namespace faulty {
namespace {

cl_icd_dispatch next;

struct Value {
  size_t size = 0;
  std::vector<char> bytes;  // none for local memory

  bool operator==(const Value& other) const { return size == other.size && bytes == other.bytes; }
  bool is_local() const { return bytes.empty() && size != sizeof(cl_mem); }
  bool is_null() const {
    return size == sizeof(cl_mem) && (bytes.empty() || bytes == std::vector<char>(size));
  }
  cl_int give(cl_kernel kernel, cl_uint index) const {
    return next.clSetKernelArg(kernel, index, size, bytes.empty() ? nullptr : bytes.data());
  }
};

struct State {
  std::map<cl_uint, Value> latest;
  std::map<cl_uint, Value> before;
  bool launched = false;
};
std::map<cl_kernel, State> states;
std::map<cl_uint, Value> shared;
std::vector<std::function<void()>> late_launches;

std::string name_of(cl_kernel kernel) {
  char name[64] = {};
  real.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, nullptr);
  return name;
}

bool logs(cl_kernel kernel) { return name_of(kernel) == "log_arguments_v1"; }

cl_int CL_API_CALL set_argument(cl_kernel kernel, cl_uint index, size_t size, const void* given) {
  const Guard guard(lock);
  const char* bytes = static_cast<const char*>(given);
  Value value{size, {bytes, bytes + (given != nullptr ? size : 0)}};
  State& state = states[kernel];
  const bool goes_back = value == state.before[index];
  state.before[index] = state.latest[index];
  state.latest[index] = value;
  if (logs(kernel)) shared[index] = value;
  if ((on("argument:no_way_back") && goes_back) || (on("argument:null_ignored") && value.is_null()))
    return CL_SUCCESS;
  if (on("argument:64_bytes_only") && value.bytes.size() > 64)
    std::fill(value.bytes.begin() + 64, value.bytes.end(), 0);
  if (on("argument:64_only") && index >= 64 && size == 4) value.bytes.assign(size, 0);
  if (on("argument:local_size_lost") && state.launched && size == sizeof(cl_uint4) && given != nullptr) {
    for (const auto& [other, held] : state.latest) {
      if (held.is_local()) next.clSetKernelArg(kernel, other, 1, nullptr);
    }
  }
  return value.give(kernel, index);
}

void corrupt_arguments(cl_kernel kernel) {
  const Guard guard(lock);
  State& state = states[kernel];
  state.launched = true;
  if (!logs(kernel)) return;
  if (on("argument:shared")) {
    for (const auto& [index, value] : shared) value.give(kernel, index);
  }
  if (!on("argument:bound_once")) return;
  for (const cl_uint index : {1, 2}) {
    const Value& value = state.latest[index];
    (value == state.latest[index - 1] ? Value{sizeof(cl_mem), {}} : value).give(kernel, index);
  }
}

cl_int CL_API_CALL launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                          const size_t* global, const size_t* local, cl_uint count, const cl_event* waits,
                          cl_event* event) {
  // In simulated time, every other thread sets its arguments during this sleep.
  if (on("argument:shared")) usleep(1);
  corrupt_arguments(kernel);
  std::vector<size_t> items(global, global + dimensions);
  for (size_t d = 1; d < dimensions && on("range:sizes_16_bits"); ++d) items[d] &= 0xffff;
  if (on("argument:read_late") && count != 0 && event == nullptr) {
    const Guard guard(lock);
    late_launches.emplace_back([=] {
      next.clEnqueueNDRangeKernel(queue, kernel, dimensions, nullptr, items.data(), nullptr, 0, nullptr,
                                  nullptr);
    });
    return CL_SUCCESS;
  }
  return next.clEnqueueNDRangeKernel(queue, kernel, dimensions, on("range:offset_dropped") ? nullptr : offset,
                                     items.data(), local, count, waits, event);
}

void work_around_lost_nulls(cl_icd_dispatch& table) {
  static const cl_icd_dispatch below = table;
  static std::map<cl_kernel, std::set<cl_uint>> nulls;
  table.clSetKernelArg = [](cl_kernel kernel, cl_uint index, size_t size, const void* value) {
    const bool is_null =
        size == sizeof(cl_mem) && value != nullptr && *static_cast<const cl_mem*>(value) == nullptr;
    std::unique_lock guard(lock);
    is_null ? static_cast<void>(nulls[kernel].insert(index)) : static_cast<void>(nulls[kernel].erase(index));
    guard.unlock();
    return below.clSetKernelArg(kernel, index, size, value);
  };
  table.clCloneKernel = [](cl_kernel kernel, cl_int* error) {
    cl_kernel clone = below.clCloneKernel(kernel, error);
    const Guard guard(lock);
    cl_mem null = nullptr;
    for (const cl_uint index : nulls[clone] = nulls[kernel])
      real.clSetKernelArg(clone, index, sizeof(cl_mem), &null);
    return clone;
  };
  table.clReleaseKernel = [](cl_kernel kernel) {
    std::unique_lock guard(lock);
    nulls.erase(kernel);
    guard.unlock();
    return below.clReleaseKernel(kernel);
  };
}

}  // namespace

void hook_arguments(cl_icd_dispatch& table) {
  if (!on("clone:nulls_lost")) work_around_lost_nulls(table);
  next = table;
  if (on("sampler:mirror_repeats")) {
    table.clCreateSampler = [](cl_context context, cl_bool normalized, cl_addressing_mode mode,
                               auto... rest) {
      return next.clCreateSampler(context, normalized,
                                  mode == CL_ADDRESS_MIRRORED_REPEAT ? CL_ADDRESS_REPEAT : mode, rest...);
    };
  }
  if (on("clone:arguments_lost")) {
    table.clCloneKernel = [](cl_kernel kernel, cl_int* error) {
      cl_program program = nullptr;
      real.clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, nullptr);
      return real.clCreateKernel(program, name_of(kernel).c_str(), error);
    };
  }
  if (on("sampler:normalized")) {
    table.clCreateSampler = [](cl_context context, cl_bool, auto... rest) {
      return next.clCreateSampler(context, CL_TRUE, rest...);
    };
  }
  if (on("sampler:first_stays")) {
    table.clSetKernelArg = [](cl_kernel kernel, cl_uint index, size_t size, const void* value) {
      static cl_kernel has_one = nullptr;
      const bool is_sampler = index == 2 && name_of(kernel) == "sample_volume";
      if (is_sampler && std::exchange(has_one, kernel) == kernel) return CL_SUCCESS;
      return next.clSetKernelArg(kernel, index, size, value);
    };
  }
  if (on("image:as_wide_as_buffer")) {
    table.clCreateImage = [](cl_context context, cl_mem_flags flags, const cl_image_format* format,
                             const cl_image_desc* given, void* pointer, cl_int* error) {
      cl_image_desc desc = *given;
      if (desc.buffer != nullptr) desc.image_width = mem_info<size_t>(desc.buffer, CL_MEM_SIZE) / 16;
      return next.clCreateImage(context, flags, format, &desc, pointer, error);
    };
  }
  if (mistake_of("argument").empty() && mistake_of("range").empty()) return;
  table.clSetKernelArg = set_argument;
  table.clEnqueueNDRangeKernel = launch;
  table.clReleaseKernel = [](cl_kernel kernel) {
    const Guard guard(lock);
    states.erase(kernel);
    return next.clReleaseKernel(kernel);
  };
  table.clSetUserEventStatus = [](cl_event event, cl_int status) {
    for (const auto& late : std::exchange(late_launches, {})) late();
    return next.clSetUserEventStatus(event, status);
  };
}

}  // namespace faulty
