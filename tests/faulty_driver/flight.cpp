// Faults that show only while work is under way, or with host memory of some origin.
//   finish:not_after_flush     clFinish returns at once if nothing was enqueued since a flush
//   flush:refused              clFlush returns an error, and sends nothing
//   wait:first_event_only      clWaitForEvents ignores the rest of its list
//   status:always_complete     so says every event
//   callback:at_once           an event's callback comes when it is set
//   reuse:at_release           an object's memory goes to the next of its size as soon as it is released
//   pin:loses_read_only, pin:loses_files, pin:loses_stack    transfers with such host memory do nothing
//   pin:first_mapping_only     a transfer ends where the host's mapping does
//   pin:rows_drift             a rect write from read-only pages leaves no gaps between its rows
//   CALL:waits_for_user_events_only  a wait list counts only while a user event is unset
//   late_kernels               correct, but each kernel starts 50 ms late; in simulated time, not before the
//   host waits print_user_events          prints which thread sets each user event
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <fstream>
#include <set>
#include <sstream>

#include "command.hpp"

namespace faulty {
namespace {

cl_icd_dispatch next;
std::set<cl_command_queue> flushed;
std::atomic<int> unset_user_events;

struct Block {
  void* start;
  size_t size;
};
std::map<cl_mem, Block> blocks;
std::multimap<size_t, void*> free_blocks;

cl_mem from_pool(cl_mem_flags flags, size_t size, void* pointer,
                 const std::function<cl_mem(cl_mem_flags, void*)>& create) {
  if ((flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR)) != 0) return create(flags, pointer);
  const Guard guard(lock);
  // The smallest that is free and not twice too large.
  const auto found = free_blocks.lower_bound(size);
  const bool fits = found != free_blocks.end() && found->first < 2 * size;
  const Block block = fits ? Block{found->second, found->first}
                           : Block{aligned_alloc(128, clmemtest::round_up(size, 128)), size};
  if (fits) free_blocks.erase(found);
  if (pointer != nullptr) memcpy(block.start, pointer, size);
  cl_mem mem = create((flags & ~CL_MEM_COPY_HOST_PTR) | CL_MEM_USE_HOST_PTR, block.start);
  blocks[mem] = block;
  return mem;
}

void hook_pool(cl_icd_dispatch& table) {
  table.clCreateBuffer = [](cl_context context, cl_mem_flags flags, size_t size, void* pointer,
                            cl_int* error) {
    return from_pool(flags, size, pointer, [&](cl_mem_flags own, void* start) {
      return next.clCreateBuffer(context, own, size, start, error);
    });
  };
  table.clCreateImage = [](cl_context context, cl_mem_flags flags, const cl_image_format* format,
                           const cl_image_desc* desc, void* pointer, cl_int* error) {
    return from_pool(flags, desc->image_width * desc->image_height * 16, pointer,
                     [&](cl_mem_flags own, void* start) {
                       return next.clCreateImage(context, own, format, desc, start, error);
                     });
  };
  table.clReleaseMemObject = [](cl_mem mem) {
    {
      const Guard guard(lock);
      if (const auto held = blocks.extract(mem))
        free_blocks.insert({held.mapped().size, held.mapped().start});
    }
    return next.clReleaseMemObject(mem);
  };
}

// PoCL frees an image of a buffer under a kernel that is still to use it.
std::set<cl_command_queue> kernel_queues;

void work_around_early_free(cl_icd_dispatch& table) {
  static const auto release = table.clReleaseMemObject;
  table.clReleaseMemObject = [](cl_mem mem) {
    if (mem_info<cl_mem_object_type>(mem, CL_MEM_TYPE) == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
      std::unique_lock<std::recursive_mutex> guard(lock);
      const std::set<cl_command_queue> queues = kernel_queues;
      guard.unlock();
      for (cl_command_queue queue : queues) real.clFinish(queue);
    }
    return release(mem);
  };
  table.clReleaseCommandQueue = [](cl_command_queue queue) {
    {
      const Guard guard(lock);
      kernel_queues.erase(queue);
    }
    return next.clReleaseCommandQueue(queue);
  };
}

struct HostMapping {
  uintptr_t end = 0;
  std::string access;
  unsigned long inode = 0;
  std::string name;
};

HostMapping mapping_with(uintptr_t address) {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    std::istringstream fields(line);
    HostMapping mapping;
    uintptr_t start = 0;
    char dash = 0;
    std::string ignored;
    fields >> std::hex >> start >> dash >> mapping.end >> mapping.access >> ignored >> ignored >> std::dec >>
        mapping.inode >> mapping.name;
    if (address >= start && address < mapping.end) return mapping;
  }
  return {};
}

void pin(Command& c, const std::string& mistake) {
  const auto address = reinterpret_cast<uintptr_t>(c.call == "write" ? c.from.pointer : c.to.pointer);
  const HostMapping mapping = mapping_with(address);
  if (mistake == "first_mapping_only") c.region[0] = std::min<size_t>(c.region[0], mapping.end - address);
  if ((mistake == "loses_read_only" && mapping.access[1] != 'w') ||
      (mistake == "loses_files" && mapping.inode != 0) ||
      (mistake == "loses_stack" && mapping.name == "[stack]"))
    c.make = skip;
}

void drift(Command& c) {
  if (mapping_with(reinterpret_cast<uintptr_t>(c.from.pointer)).access[1] != 'w') c.to.row = c.region[0];
}

}  // namespace

bool is_in_mapped_file(const void* pointer) {
  return mapping_with(reinterpret_cast<uintptr_t>(pointer)).inode != 0;
}

void note_in_flight(Command& command) {
  if (on(command.call + ":waits_for_user_events_only") && unset_user_events == 0) command.waits.clear();
  static const std::string pinning = mistake_of("pin");
  if (!pinning.empty() && (command.call == "write" || command.call == "read")) pin(command, pinning);
  if (pinning == "rows_drift" && command.call == "write_rect") drift(command);
  if (command.call == "kernel" && on("late_kernels")) {
    Command delay{"marker", command.queue};
    do_out_of_order(delay, 50000, [] {});
  }
  const Guard guard(lock);
  flushed.erase(command.queue);
  if (command.call == "kernel" && command.queue != nullptr) kernel_queues.insert(command.queue);
}

void hook_flight(cl_icd_dispatch& table) {
  next = table;
  if (on("reuse:at_release")) hook_pool(table);
  work_around_early_free(table);
  table.clCreateUserEvent = [](cl_context context, cl_int* error) {
    ++unset_user_events;
    return next.clCreateUserEvent(context, error);
  };
  table.clSetUserEventStatus = [](cl_event event, cl_int status) {
    static int count = 0;
    if (on("print_user_events"))
      printf("user event %d set by %s\n", ++count, gettid() == getpid() ? "the test" : "a thread");
    --unset_user_events;
    return next.clSetUserEventStatus(event, status);
  };
  if (on("finish:not_after_flush")) {
    table.clFlush = [](cl_command_queue queue) {
      const Guard guard(lock);
      flushed.insert(queue);
      return next.clFlush(queue);
    };
    table.clFinish = [](cl_command_queue queue) {
      std::unique_lock<std::recursive_mutex> guard(lock);
      if (flushed.count(queue) != 0) return CL_SUCCESS;
      guard.unlock();
      return next.clFinish(queue);
    };
  }
  if (on("flush:refused")) table.clFlush = [](cl_command_queue) { return CL_OUT_OF_RESOURCES; };
  if (on("wait:first_event_only"))
    table.clWaitForEvents = [](cl_uint, const cl_event* list) { return next.clWaitForEvents(1, list); };
  if (on("status:always_complete")) {
    table.clGetEventInfo = [](cl_event event, cl_event_info what, size_t room, void* out, size_t* size) {
      const cl_int complete = CL_COMPLETE;
      return what == CL_EVENT_COMMAND_EXECUTION_STATUS ? answer(&complete, sizeof complete, room, out, size)
                                                       : next.clGetEventInfo(event, what, room, out, size);
    };
  }
  if (on("callback:at_once")) {
    table.clSetEventCallback = [](cl_event event, cl_int status,
                                  void(CL_CALLBACK * call)(cl_event, cl_int, void*), void* data) {
      call(event, status, data);
      return CL_SUCCESS;
    };
  }
}

}  // namespace faulty
