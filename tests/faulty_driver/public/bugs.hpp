// Bugs that real drivers had, each under the condition that set it off there. The switch is public:NAME.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "../driver.hpp"

namespace faulty::bugs {

// An object that the program holds, directly or through one that was made from it.
struct Handle {
  enum Kind { context, queue, memory, kernel, other };
  Kind kind = other;
  int count = 1;
  void* owner = nullptr;  // a view's buffer, or a kernel's program
  void* in_context = nullptr;
  std::map<cl_uint, cl_mem> arguments = {};
};
// Read under the lock.
const std::map<void*, Handle>& handles();
size_t count_handles(const std::function<bool(const Handle&)>& counts);
// Called after the release of an object's last handle.
extern std::function<void(void*, const Handle&)> after_last_release;

struct Use {
  cl_mem mem;
  bool writes;
};

// Any enqueue call.
struct Enqueue {
  std::string call;  // such as "FillBuffer"
  cl_command_queue queue = nullptr;
  bool blocking = false;
  bool discards = false;  // a migration with undefined contents
  std::vector<Use> uses = {};
  std::vector<cl_event> waits = {};
  cl_event* event = nullptr;
  // Makes the call, with `waits` and `event` as they are by then.
  std::function<cl_int()> make = {};
};
// Stands in for each enqueue call, and has to make it.
extern std::function<cl_int(Enqueue&)> on_enqueue;

// The table as it was before the bug was planted.
extern cl_icd_dispatch next;
// Calls of the real driver that `real` may lack.
extern decltype(real.clRetainContext) retain_context;

void track_handles(cl_icd_dispatch& table);
void plant_in_buffers(const std::string& name, cl_icd_dispatch& table);
void plant_in_images(const std::string& name, cl_icd_dispatch& table);
void plant_in_arguments(const std::string& name, cl_icd_dispatch& table);
void plant_in_queues(const std::string& name, cl_icd_dispatch& table);
void plant_in_contexts(const std::string& name, cl_icd_dispatch& table);

inline cl_context context_of(cl_command_queue queue) {
  return queue_info<cl_context>(queue, CL_QUEUE_CONTEXT);
}

template <class T>
T event_info(cl_event event, cl_event_info what) {
  T value{};
  real.clGetEventInfo(event, what, sizeof(T), &value, nullptr);  // NOLINT(bugprone-sizeof-expression)
  return value;
}
inline cl_command_queue queue_of(cl_event event) {
  return event_info<cl_command_queue>(event, CL_EVENT_COMMAND_QUEUE);
}
inline bool is_unfinished(cl_event event) {
  return event_info<cl_int>(event, CL_EVENT_COMMAND_EXECUTION_STATUS) > CL_COMPLETE;
}

// Has `after` see each image that is made, in whichever way.
void watch_new_images(cl_icd_dispatch& table, void (*after)(cl_mem, cl_mem_flags, const cl_image_desc&));
// A 2D or 3D image of more than 128 MiB, which Beignet reaches only through kernels of its own.
bool is_huge_image(cl_mem mem);
// Takes that much of the host's memory for good, and of the simulated device's.
void lose_memory(size_t bytes);
[[noreturn]] void segfault();

}  // namespace faulty::bugs
