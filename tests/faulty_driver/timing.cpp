// The slow board, and work that comes late.
#include <unistd.h>

#include <thread>

#include "command.hpp"

namespace faulty {
namespace {

constexpr unsigned slow_microseconds = 25000;

template <auto slot>
void slow_down(cl_icd_dispatch& table) {
  static const auto fast = table.*slot;
  table.*slot = [](auto... args) {
    usleep(slow_microseconds);
    return fast(args...);
  };
}

// Adds to the command's wait list an event that another thread completes after `work`.
void wait_for(Command& c, const std::function<void()>& work) {
  cl_event done = real.clCreateUserEvent(queue_info<cl_context>(c.queue, CL_QUEUE_CONTEXT), nullptr);
  real.clRetainEvent(done);
  c.waits.push_back(done);
  c.own_events.emplace_back(done, real.clReleaseEvent);
  std::thread([=] {
    work();
    real.clSetUserEventStatus(done, CL_COMPLETE);
    real.clReleaseEvent(done);
  }).detach();
}

bool waits_for_nothing(const Command& c) {
  const auto properties = queue_info<cl_command_queue_properties>(c.queue, CL_QUEUE_PROPERTIES);
  return (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0 && c.waits.empty() &&
         c.call != "marker" && c.call != "barrier";
}

}  // namespace

void delay_on_slow_board(Command& c) {
  if (!on("slow_board") || c.queue == nullptr) return;
  // A marker tells when the command could start. With no list it would wait for the whole queue.
  cl_event ready = nullptr;
  if (!waits_for_nothing(c) &&
      real.clEnqueueMarkerWithWaitList(c.queue, c.wait_count(), c.wait_list(), &ready) != CL_SUCCESS)
    return;
  if (ready != nullptr && c.waits.empty()) {
    real.clRetainEvent(ready);
    c.waits.push_back(ready);
    c.own_events.emplace_back(ready, real.clReleaseEvent);
  }
  wait_for(c, [ready] {
    if (ready != nullptr) {
      real.clWaitForEvents(1, &ready);
      real.clReleaseEvent(ready);
    }
    usleep(slow_microseconds);
  });
}

cl_int do_out_of_order(Command& c, unsigned microseconds, const std::function<void()>& work) {
  if (on("slow_board")) microseconds += slow_microseconds;
  if (microseconds == 0) {
    work();
    return skip(c);
  }
  wait_for(c, [=] {
    usleep(microseconds);
    work();
  });
  return skip(c);
}

void hook_timing(cl_icd_dispatch& table) {
  if (!on("slow_board")) return;
  slow_down<&cl_icd_dispatch::clCreateCommandQueue>(table);
  slow_down<&cl_icd_dispatch::clCreateBuffer>(table);
  slow_down<&cl_icd_dispatch::clCreateImage>(table);
  slow_down<&cl_icd_dispatch::clSVMAlloc>(table);
  slow_down<&cl_icd_dispatch::clCreateUserEvent>(table);
  slow_down<&cl_icd_dispatch::clFlush>(table);
}

}  // namespace faulty
