// Memory that fails only under some load or after some time. A fault is applied just before a kernel runs.
//   dram:fades           a bit that is 1 becomes 0 if no kernel has run for 60 ms
//   dram:droops          a kernel that inverts misreads if none has run for 20 ms
//   dram:host_disturbs   it misreads while the host has a buffer mapped for writing
//   dram:dma_disturbs    it misreads while other queues have both a write and a read under way
//   dram:flickers        every fourth one misreads two words far apart
//   dram:crumbles        every one misreads another word
//   dram:shrinks         half of each buffer of a mebibyte or more is leaked when it is released
#include <chrono>

#include "driver.hpp"

namespace faulty {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

cl_icd_dispatch next;
std::map<cl_kernel, cl_mem> subjects;
Clock::time_point last_kernel;
int write_mappings = 0;
cl_command_queue writing = nullptr;
cl_command_queue reading = nullptr;
size_t inversions = 0;

void change_byte(cl_command_queue queue, cl_mem mem, size_t offset, char keep, char flip) {
  char byte = 0;
  real.clEnqueueReadBuffer(queue, mem, CL_TRUE, offset, 1, &byte, 0, nullptr, nullptr);
  byte = static_cast<char>((byte & keep) ^ flip);
  real.clEnqueueWriteBuffer(queue, mem, CL_TRUE, offset, 1, &byte, 0, nullptr, nullptr);
}

void apply_faults(cl_command_queue queue, cl_kernel kernel) {
  char name[64] = {};
  real.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, nullptr);
  const bool inverts = std::string(name) == "pattern_invert_v1";
  const auto idle = Clock::now() - last_kernel;
  cl_mem mem = subjects[kernel];
  const auto flip = [&](size_t offset, char bits) { change_byte(queue, mem, offset, ~0, bits); };
  if (on("dram:fades") && idle >= milliseconds(60)) change_byte(queue, mem, 0x1231, ~0x10, 0);
  if (!inverts) return;
  ++inversions;
  const bool dma = writing != nullptr && writing != queue && reading != nullptr && reading != queue;
  if ((on("dram:droops") && idle >= milliseconds(20)) || (on("dram:host_disturbs") && write_mappings > 0) ||
      (on("dram:dma_disturbs") && dma))
    flip(0x1231, 0x10);
  if (on("dram:flickers") && inversions % 4 == 0) {
    flip(0x1231, 0x10);
    flip(0x9003, 0x01);
  }
  if (on("dram:crumbles")) flip(inversions * 0x2345 % mem_info<size_t>(mem, CL_MEM_SIZE), 0x01);
}

}  // namespace

void hook_dram(cl_icd_dispatch& table) {
  if (mistake_of("dram").empty()) return;
  next = table;
  table.clSetKernelArg = [](cl_kernel kernel, cl_uint index, size_t size, const void* value) {
    if (index == 0) subjects[kernel] = *static_cast<const cl_mem*>(value);
    return next.clSetKernelArg(kernel, index, size, value);
  };
  table.clEnqueueNDRangeKernel = [](cl_command_queue queue, cl_kernel kernel, auto... rest) {
    apply_faults(queue, kernel);
    last_kernel = Clock::now();
    return next.clEnqueueNDRangeKernel(queue, kernel, rest...);
  };
  table.clEnqueueMapBuffer = [](cl_command_queue queue, cl_mem mem, cl_bool blocks, cl_map_flags flags,
                                auto... rest) {
    write_mappings += (flags & CL_MAP_WRITE) != 0 ? 1 : 0;
    return next.clEnqueueMapBuffer(queue, mem, blocks, flags, rest...);
  };
  table.clEnqueueUnmapMemObject = [](auto... args) {
    write_mappings -= write_mappings > 0 ? 1 : 0;
    return next.clEnqueueUnmapMemObject(args...);
  };
  table.clEnqueueWriteBuffer = [](cl_command_queue queue, cl_mem mem, cl_bool blocks, auto... rest) {
    if (blocks == CL_FALSE) writing = queue;
    return next.clEnqueueWriteBuffer(queue, mem, blocks, rest...);
  };
  table.clEnqueueReadBuffer = [](cl_command_queue queue, cl_mem mem, cl_bool blocks, auto... rest) {
    if (blocks == CL_FALSE) reading = queue;
    return next.clEnqueueReadBuffer(queue, mem, blocks, rest...);
  };
  table.clReleaseMemObject = [](cl_mem mem) {
    const auto size = mem_info<size_t>(mem, CL_MEM_SIZE);
    if (on("dram:shrinks") && size >= MiB) leak(size / 2);
    return next.clReleaseMemObject(mem);
  };
  table.clWaitForEvents = [](auto... args) {
    writing = reading = nullptr;
    return next.clWaitForEvents(args...);
  };
}

}  // namespace faulty
