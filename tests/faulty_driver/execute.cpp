// Carrying a command out correctly: on the simulated device, and around the known faults of PoCL 7.1.
#include <algorithm>
#include <cstring>

#include "command.hpp"

namespace faulty {
namespace {

struct Mapping {
  cl_mem mem;
  void* pointer;
  size_t offset;
  size_t size;
  bool writes;
};
std::vector<Mapping> mappings;

bool uses_failed_object(const Command& c) {
  const auto failed = [](cl_event event) {
    cl_int status = 0;
    real.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
    return status < 0;
  };
  return state_of(c.to.mem).over_limit || state_of(c.from.mem).over_limit ||
         std::any_of(c.waits.begin(), c.waits.end(), failed);
}

cl_int run_out_of_memory(Command& c) {
  if (!on("fails_in_event") || c.event == nullptr || c.blocking != CL_FALSE)
    return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  *c.event = real.clCreateUserEvent(queue_info<cl_context>(c.queue, CL_QUEUE_CONTEXT), nullptr);
  return real.clSetUserEventStatus(*c.event, CL_MEM_OBJECT_ALLOCATION_FAILURE);
}

cl_int map(Command& c) {
  const Mapping wanted{c.from.mem, nullptr, c.from.origin[0], c.region[0], c.flags != CL_MAP_READ};
  if (c.flags > CL_MAP_WRITE_INVALIDATE_REGION) return CL_INVALID_VALUE;
  {
    const Guard guard(lock);
    for (const Mapping& other : mappings) {
      const bool overlap = other.mem == wanted.mem && other.offset < wanted.offset + wanted.size &&
                           wanted.offset < other.offset + other.size;
      if (overlap && other.writes && wanted.writes) return CL_INVALID_OPERATION;
    }
  }
  join_pool(wanted.mem);
  cl_int error = CL_SUCCESS;
  if (char* host = state_of(wanted.mem).shadowed) {
    c.mapped = host + wanted.offset;
    error = on("shadows:stale_at_map")
                ? skip(c)
                : real.clEnqueueReadBuffer(c.queue, wanted.mem, c.blocking, wanted.offset, wanted.size,
                                           c.mapped, c.wait_count(), c.wait_list(), c.event);
  } else {
    error = c.make(c);
  }
  const Guard guard(lock);
  if (error == CL_SUCCESS)
    mappings.push_back({wanted.mem, c.mapped, wanted.offset, wanted.size, wanted.writes});
  return error;
}

cl_int unmap(Command& c) {
  Mapping ended{};
  {
    const Guard guard(lock);
    const auto found = std::find_if(mappings.begin(), mappings.end(), [&](const Mapping& m) {
      return m.mem == c.to.mem && m.pointer == c.from.pointer;
    });
    if (found != mappings.end()) {
      ended = *found;
      mappings.erase(found);
    }
  }
  if (state_of(c.to.mem).shadowed == nullptr) return c.make(c);
  if (!ended.writes || on("shadows:stale_at_unmap")) return skip(c);
  return real.clEnqueueWriteBuffer(c.queue, ended.mem, CL_FALSE, ended.offset, ended.size, ended.pointer,
                                   c.wait_count(), c.wait_list(), c.event);
}

// PoCL crashes on a fill of system memory, and gives no event for a map of it.
cl_int on_system_memory(Command& c) {
  c.mapped = address(c.from);
  if (c.call != "svm_fill") return skip(c);
  real.clFinish(c.queue);
  for (size_t i = 0; i < c.region[0]; ++i) c.to.pointer[i] = c.pattern[i % c.pattern.size()];
  return skip(c);
}

// PoCL takes the row pitch as the distance between the layers of a 1D array.
void work_around_layer_pitch(const Operand& image, Operand& host) {
  if (host.slice == 0 || mem_info<cl_mem_object_type>(image.mem, CL_MEM_TYPE) != CL_MEM_OBJECT_IMAGE1D_ARRAY)
    return;
  host.row = host.slice;
}

}  // namespace

cl_int skip(Command& c) {
  if (c.queue == nullptr) return CL_SUCCESS;
  const cl_int error = real.clEnqueueMarkerWithWaitList(c.queue, c.wait_count(), c.wait_list(), c.event);
  return c.blocking != CL_FALSE ? real.clFinish(c.queue) : error;
}

cl_int execute(Command& c) {
  if (uses_failed_object(c)) return run_out_of_memory(c);
  if (changes_immutable(c) || misuses_import(c)) return CL_INVALID_OPERATION;
  const bool has_region =
      c.call.find("rect") != std::string::npos || c.call.find("image") != std::string::npos;
  if (has_region && c.region[0] * c.region[1] * c.region[2] == 0) return CL_INVALID_VALUE;
  if (c.call == "write_image") work_around_layer_pitch(c.to, c.from);
  if (c.call == "read_image") work_around_layer_pitch(c.from, c.to);
  if (c.call == "map") return map(c);
  if (c.call == "unmap") return unmap(c);
  if (c.call == "migrate" && on("migrates_nothing") && c.flags <= 3 && c.to.mem != nullptr) return skip(c);
  const bool may_be_system = c.call == "svm_fill" || c.call == "svm_map" || c.call == "svm_unmap";
  return may_be_system && svm_start(c.call == "svm_map" ? c.from.pointer : c.to.pointer) == nullptr
             ? on_system_memory(c)
             : c.make(c);
}

}  // namespace faulty
