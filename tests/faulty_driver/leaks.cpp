// Leaks of other things than memory objects. CALL:leaks_heap and its relatives are in mistakes.cpp.
//   leak:busy_queues        a queue that is released before a clFinish is never freed
//   leak:event_chains       an event keeps those that it waited for, and so on, for as long as it lives
//   leak:context_threads    each context leaves a thread behind
//   leak:device_memory      each write keeps 4 KiB of device memory, as cl_amd_device_attribute_query shows
#include <unistd.h>

#include <array>
#include <set>
#include <thread>

#include "command.hpp"

namespace faulty {
namespace {

cl_icd_dispatch next;

void hook_queues(cl_icd_dispatch& table) {
  static std::set<cl_command_queue> busy;
  table.clEnqueueCopyBuffer = [](cl_command_queue queue, auto... rest) {
    const Guard guard(lock);
    busy.insert(queue);
    return next.clEnqueueCopyBuffer(queue, rest...);
  };
  table.clFinish = [](cl_command_queue queue) {
    const cl_int error = next.clFinish(queue);
    const Guard guard(lock);
    busy.erase(queue);
    return error;
  };
  table.clReleaseCommandQueue = [](cl_command_queue queue) {
    const Guard guard(lock);
    return busy.erase(queue) != 0 ? next.clFlush(queue) : next.clReleaseCommandQueue(queue);
  };
}

void hook_events(cl_icd_dispatch& table) {
  // For each event, what it keeps of its chain.
  static std::map<cl_event, std::vector<std::array<char, 64>>> kept;
  table.clEnqueueCopyBuffer = [](cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                                 size_t to_offset, size_t size, cl_uint count, const cl_event* waits,
                                 cl_event* event) {
    const cl_int error =
        next.clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, size, count, waits, event);
    const Guard guard(lock);
    if (count != 0 && event != nullptr) (kept[*event] = std::move(kept[*waits])).emplace_back();
    return error;
  };
  table.clReleaseEvent = [](cl_event event) {
    const Guard guard(lock);
    kept.erase(event);
    return next.clReleaseEvent(event);
  };
}

void hook_device_memory(cl_icd_dispatch& table) {
  static size_t kept_kib = 0;
  offer("cl_amd_device_attribute_query");
  table.clEnqueueWriteBuffer = [](auto... arguments) {
    kept_kib += 4;
    return next.clEnqueueWriteBuffer(arguments...);
  };
  table.clGetDeviceInfo = [](cl_device_id device, cl_device_info what, size_t room, void* out, size_t* size) {
    if (what != ext::device_free_memory) return next.clGetDeviceInfo(device, what, room, out, size);
    const size_t free_kib[] = {256 * KiB - kept_kib, KiB};
    return answer(free_kib, sizeof free_kib, room, out, size);
  };
}

}  // namespace

void hook_leaks(cl_icd_dispatch& table) {
  next = table;
  if (on("leak:busy_queues")) hook_queues(table);
  if (on("leak:event_chains")) hook_events(table);
  if (on("leak:device_memory")) hook_device_memory(table);
  if (on("leak:context_threads")) {
    table.clCreateContext = [](auto... arguments) {
      std::thread(pause).detach();
      return next.clCreateContext(arguments...);
    };
  }
}

}  // namespace faulty
