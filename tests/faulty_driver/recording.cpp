// Command buffers, with the signatures of cl_khr_command_buffer 0.9.5 and later. A recorded copy is
// "recorded_copy".
#include <set>

#include "command.hpp"

namespace faulty {
namespace {

template <class Function>
Function real_call(const std::string& name) {
  return reinterpret_cast<Function>(
      real.clGetExtensionFunctionAddressForPlatform(real_platform, name.c_str()));
}

#define POINTS cl_uint count, const ext::SyncPoint *points, ext::SyncPoint *point, void *handle

// Those that have no command yet, barriers aside.
std::set<ext::CommandBuffer> empty_ones;

template <class... Args>
cl_int record_as(const char* name, ext::CommandBuffer buffer, cl_command_queue queue, POINTS, Args... args) {
  return real_call<ext::RecordCommand<const cl_ulong*, Args...>>(name)(buffer, queue, nullptr, args..., count,
                                                                       points, point, handle);
}

// Turns an image of a buffer into those bytes of the buffer. Returns the size of its pixels, or 0 for another
// side.
size_t to_bytes(Operand& side) {
  if (mem_info<cl_mem_object_type>(side.mem, CL_MEM_TYPE) != CL_MEM_OBJECT_IMAGE1D_BUFFER) return 0;
  const size_t pixel = image_info(side.mem, CL_IMAGE_ELEMENT_SIZE);
  cl_mem buffer = nullptr;
  real.clGetImageInfo(side.mem, CL_IMAGE_BUFFER, sizeof(cl_mem), &buffer, nullptr);
  side = at(buffer, side.origin[0] * pixel);
  return pixel;
}

// The bytes of a pixel that is filled with the command's colour.
std::vector<char> pixel_of(const Command& c) {
  auto* context = mem_info<cl_context>(c.to.mem, CL_MEM_CONTEXT);
  cl_device_id devices[16] = {};
  real.clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, devices, nullptr);
  cl_image_format format = {};
  real.clGetImageInfo(c.to.mem, CL_IMAGE_FORMAT, sizeof format, &format, nullptr);
  cl_mem image = real.clCreateImage2D(context, 0, &format, 1, 1, 0, nullptr, nullptr);
  cl_command_queue queue = real.clCreateCommandQueue(context, devices[0], 0, nullptr);
  const Triple origin = {};
  const Triple region = {1, 1, 1};
  std::vector<char> pixel(16);
  real.clEnqueueFillImage(queue, image, c.pattern.data(), origin.data(), region.data(), 0, nullptr, nullptr);
  real.clEnqueueReadImage(queue, image, CL_TRUE, origin.data(), region.data(), 0, 0, pixel.data(), 0, nullptr,
                          nullptr);
  real.clReleaseCommandQueue(queue);
  real.clReleaseMemObject(image);
  return pixel;
}

// PoCL crashes on any recorded command with an image of a buffer.
cl_int record_on_bytes(const Command& c, size_t pixel, ext::CommandBuffer buffer, cl_command_queue queue,
                       POINTS) {
  const auto is_image = [](cl_mem mem) {
    return mem_info<cl_mem_object_type>(mem, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER;
  };
  const auto record = [&](const char* name, auto... args) {
    return record_as(name, buffer, queue, count, points, point, handle, args...);
  };
  const size_t to = c.to.origin[0];
  const size_t from = c.from.origin[0];
  if (c.from.mem == nullptr)
    return record("clCommandFillBufferKHR", c.to.mem, c.pattern.data(), pixel, to, c.region[0] * pixel);
  if (is_image(c.to.mem))
    return record("clCommandCopyBufferToImageKHR", c.from.mem, c.to.mem, from, c.to.origin.data(),
                  c.region.data());
  if (is_image(c.from.mem))
    return record("clCommandCopyImageToBufferKHR", c.from.mem, c.to.mem, c.from.origin.data(),
                  c.region.data(), to);
  return record("clCommandCopyBufferKHR", c.from.mem, c.to.mem, from, to, c.region[0] * pixel);
}

template <class Kind, class... Args>
void* recorder(const std::string& name, Command (*)(Args...)) {
  using Function = ext::RecordCommand<const cl_ulong*, Args...>;
  static std::string real_name;
  real_name = name;
  const Function own = [](ext::CommandBuffer buffer, cl_command_queue queue, const cl_ulong* properties,
                          Args... args, POINTS) {
    Command command = Kind::describe(args...);
    command.call = "recorded_" + command.call;
    command.make = [=](Command& c) {
      empty_ones.erase(buffer);
      if (c.call == "recorded_fill_image" &&
          mem_info<cl_mem_object_type>(c.to.mem, CL_MEM_TYPE) == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        c.pattern = pixel_of(c);
      if (const size_t pixel = std::max(to_bytes(c.to), to_bytes(c.from)))
        return record_on_bytes(c, pixel, buffer, queue, count, points, point, handle);
      return Kind::spread(c, [&](auto... rest) {
        return real_call<Function>(real_name)(buffer, queue, properties, rest..., count, points, point,
                                              handle);
      });
    };
    return submit(command);
  };
  return reinterpret_cast<void*>(own);
}

cl_kernel last_kernel = nullptr;

cl_int CL_API_CALL record_kernel(ext::CommandBuffer buffer, cl_command_queue queue,
                                 const cl_ulong* properties, cl_kernel kernel, cl_uint dimensions,
                                 const size_t* offset, const size_t* global, const size_t* local, POINTS) {
  last_kernel = kernel;
  empty_ones.erase(buffer);
  // A barrier in its place still gives the sync point.
  if (on("recorded_kernel:lost")) {
    return real_call<ext::RecordCommand<const cl_ulong*>>("clCommandBarrierWithWaitListKHR")(
        buffer, queue, properties, count, points, point, handle);
  }
  return real_call<decltype(&record_kernel)>("clCommandNDRangeKernelKHR")(
      buffer, queue, properties, kernel, dimensions, offset, global, local, count, points, point, handle);
}

std::map<ext::CommandBuffer, cl_command_queue> first_queues;

ext::CommandBuffer CL_API_CALL create(cl_uint count, const cl_command_queue* queues,
                                      const cl_ulong* properties, cl_int* error) {
  ext::CommandBuffer buffer =
      real_call<ext::CreateCommandBuffer>("clCreateCommandBufferKHR")(count, queues, properties, error);
  first_queues[buffer] = queues[0];
  empty_ones.insert(buffer);
  return buffer;
}

cl_int CL_API_CALL release(ext::CommandBuffer buffer) {
  first_queues.erase(buffer);
  empty_ones.erase(buffer);
  return real_call<ext::ChangeCommandBuffer>("clReleaseCommandBufferKHR")(buffer);
}

cl_int CL_API_CALL finalize(ext::CommandBuffer buffer) {
  // As if the arguments were read only now: the kernel runs once more, with those that it has by then.
  const size_t one = 1;
  if (on("recorded_kernel:late_arguments"))
    record_kernel(buffer, nullptr, nullptr, last_kernel, 1, nullptr, &one, &one, 0, nullptr, nullptr,
                  nullptr);
  // PoCL hands a replay's wait list to the recorded commands, so there has to be one.
  if (empty_ones.erase(buffer) != 0)
    record_as("clCommandBarrierWithWaitListKHR", buffer, first_queues[buffer], 0, nullptr, nullptr, nullptr);
  return on("finalize:lost") ? CL_SUCCESS
                             : real_call<ext::ChangeCommandBuffer>("clFinalizeCommandBufferKHR")(buffer);
}

cl_int CL_API_CALL replay(cl_uint queue_count, cl_command_queue* queues, ext::CommandBuffer buffer,
                          cl_uint count, const cl_event* waits, cl_event* event) {
  Command command{"replay", queue_count != 0 ? queues[0] : first_queues[buffer]};
  command.waits.assign(waits, waits + count);
  command.event = event;
  command.make = [=](Command& c) {
    return real_call<ext::EnqueueCommandBuffer>("clEnqueueCommandBufferKHR")(
        queue_count, queues, buffer, c.wait_count(), c.wait_list(), c.event);
  };
  return submit(command);
}

ext::CommandBuffer CL_API_CALL remap(ext::CommandBuffer buffer, cl_bool automatic, cl_uint count,
                                     const cl_command_queue* queues, cl_uint handle_count,
                                     const void* handles, void* handles_out, cl_int* error) {
  if (on("remap:commands_lost")) {
    ext::CommandBuffer empty = create(count, queues, nullptr, error);
    finalize(empty);
    return empty;
  }
  ext::CommandBuffer copy = real_call<ext::RemapCommandBuffer>("clRemapCommandBufferKHR")(
      buffer, automatic, count, queues, handle_count, handles, handles_out, error);
  first_queues[copy] = queues[0];
  return copy;
}

}  // namespace

void* recording_call(const std::string& name) {
  if (name == "clCommandCopyBufferKHR") return recorder<Copy>(name, Copy::describe);
  if (name == "clCommandCopyBufferRectKHR") return recorder<CopyRect>(name, CopyRect::describe);
  if (name == "clCommandFillBufferKHR") return recorder<Fill>(name, Fill::describe);
  if (name == "clCommandCopyImageKHR") return recorder<CopyImage>(name, CopyImage::describe);
  if (name == "clCommandFillImageKHR") return recorder<FillImage>(name, FillImage::describe);
  if (name == "clCommandCopyImageToBufferKHR") return recorder<ImageToBuffer>(name, ImageToBuffer::describe);
  if (name == "clCommandCopyBufferToImageKHR") return recorder<BufferToImage>(name, BufferToImage::describe);
  if (name == "clCommandSVMMemcpyKHR") return recorder<SvmCopy>(name, SvmCopy::describe);
  if (name == "clCommandSVMMemFillKHR") return recorder<SvmFill>(name, SvmFill::describe);
  if (name == "clCommandNDRangeKernelKHR") return reinterpret_cast<void*>(record_kernel);
  if (name == "clCreateCommandBufferKHR") return reinterpret_cast<void*>(create);
  if (name == "clReleaseCommandBufferKHR") return reinterpret_cast<void*>(release);
  if (name == "clFinalizeCommandBufferKHR") return reinterpret_cast<void*>(finalize);
  if (name == "clEnqueueCommandBufferKHR") return reinterpret_cast<void*>(replay);
  return name == "clRemapCommandBufferKHR" ? reinterpret_cast<void*>(remap) : nullptr;
}

}  // namespace faulty
