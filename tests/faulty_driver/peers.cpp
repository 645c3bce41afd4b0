// cl_amd_copy_buffer_p2p, by the rules and errors of AMD's runtime. The data goes through the host.
#include "command.hpp"

namespace faulty {
namespace {

cl_context context_of(cl_mem mem) { return mem_info<cl_context>(mem, CL_MEM_CONTEXT); }

// One queue is the caller's, in one of the two contexts. The other context gets one for the occasion.
cl_int move(const Operand& side, bool writes, std::vector<char>& bytes) {
  cl_device_id device = nullptr;
  real.clGetContextInfo(context_of(side.mem), CL_CONTEXT_DEVICES, sizeof(void*), &device, nullptr);
  cl_command_queue queue = real.clCreateCommandQueue(context_of(side.mem), device, 0, nullptr);
  const cl_int error = writes ? real.clEnqueueWriteBuffer(queue, side.mem, CL_TRUE, side.origin[0],
                                                          bytes.size(), bytes.data(), 0, nullptr, nullptr)
                              : real.clEnqueueReadBuffer(queue, side.mem, CL_TRUE, side.origin[0],
                                                         bytes.size(), bytes.data(), 0, nullptr, nullptr);
  real.clReleaseCommandQueue(queue);
  return error;
}

cl_int copy_between_contexts(Command& c) {
  const size_t size = c.region[0];
  const auto* own = queue_info<cl_context>(c.queue, CL_QUEUE_CONTEXT);
  for (const Operand& side : {c.to, c.from}) {
    if (mem_info<cl_mem_object_type>(side.mem, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER)
      return CL_INVALID_MEM_OBJECT;
    if (size == 0 || side.origin[0] + size > mem_info<size_t>(side.mem, CL_MEM_SIZE)) return CL_INVALID_VALUE;
  }
  if (own != context_of(c.to.mem) && own != context_of(c.from.mem)) return CL_INVALID_CONTEXT;
  if (c.to.mem == c.from.mem && c.to.origin[0] < c.from.origin[0] + size &&
      c.from.origin[0] < c.to.origin[0] + size)
    return CL_MEM_COPY_OVERLAP;

  // One by one, since they may be of any context.
  for (cl_event event : c.waits) real.clWaitForEvents(1, &event);
  c.waits.clear();
  real.clFinish(c.queue);
  std::vector<char> bytes(size);
  cl_int error = move(c.from, false, bytes);
  // Not the first copy of a test, but a timed one.
  static int copies = 0;
  if (on("peer_copy:corrupts_silently") && ++copies % 2 == 0) bytes[size / 2] ^= 1;
  if (error == CL_SUCCESS) error = move(c.to, true, bytes);
  return error != CL_SUCCESS ? error : skip(c);
}

cl_int CL_API_CALL peer_copy(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                             size_t to_offset, size_t size, cl_uint count, const cl_event* waits,
                             cl_event* event) {
  if ((count == 0) != (waits == nullptr)) return CL_INVALID_EVENT_WAIT_LIST;
  Command command = Copy::describe(from, to, from_offset, to_offset, size);
  command.call = "peer_copy";
  command.queue = queue;
  command.waits.assign(waits, waits + count);
  command.event = event;
  command.make = copy_between_contexts;
  return submit(command);
}

}  // namespace

void* peer_call(const std::string& name) {
  return on("amd") && name == "clEnqueueCopyBufferP2PAMD" ? reinterpret_cast<void*>(peer_copy) : nullptr;
}

}  // namespace faulty
