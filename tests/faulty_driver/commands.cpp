// The clEnqueue* calls, each turned into a Command.
#include "command.hpp"

namespace faulty {
namespace {

#define WAITS cl_uint count, const cl_event *waits, cl_event *event
#define PASS_WAITS c.wait_count(), c.wait_list(), c.event

cl_int enqueue(Command& command, cl_command_queue queue, WAITS, std::function<cl_int(Command&)> make) {
  command.queue = queue;
  command.waits.assign(waits, waits + count);
  command.event = event;
  command.make = std::move(make);
  return submit(command);
}

cl_int enqueue(Command&& command, cl_command_queue queue, WAITS, std::function<cl_int(Command&)> make) {
  return enqueue(command, queue, count, waits, event, std::move(make));
}

template <class Kind, auto slot, class... Args>
void hook(cl_icd_dispatch& table, Command (*)(Args...)) {
  table.*slot = [](cl_command_queue queue, Args... args, WAITS) {
    return enqueue(Kind::describe(args...), queue, count, waits, event, [](Command& c) {
      return Kind::spread(c, [&](auto... own) { return (real.*slot)(c.queue, own..., PASS_WAITS); });
    });
  };
}

#define HOOK(Kind, name) hook<Kind, &cl_icd_dispatch::name>(table, Kind::describe)

void hook_transfers(cl_icd_dispatch& table) {
  table.clEnqueueWriteBuffer = [](cl_command_queue queue, cl_mem mem, cl_bool blocking, size_t offset,
                                  size_t size, const void* host, WAITS) {
    return enqueue({"write", queue, at(mem, offset), in(host), {size, 1, 1}, blocking}, queue, count, waits,
                   event, [](Command& c) {
                     return real.clEnqueueWriteBuffer(c.queue, c.to.mem, c.blocking, c.to.origin[0],
                                                      c.region[0], address(c.from), PASS_WAITS);
                   });
  };
  table.clEnqueueReadBuffer = [](cl_command_queue queue, cl_mem mem, cl_bool blocking, size_t offset,
                                 size_t size, void* host, WAITS) {
    return enqueue({"read", queue, in(host), at(mem, offset), {size, 1, 1}, blocking}, queue, count, waits,
                   event, [](Command& c) {
                     return real.clEnqueueReadBuffer(c.queue, c.from.mem, c.blocking, c.from.origin[0],
                                                     c.region[0], address(c.to), PASS_WAITS);
                   });
  };
  table.clEnqueueWriteBufferRect = [](cl_command_queue queue, cl_mem mem, cl_bool blocking,
                                      const size_t* origin, const size_t* host_origin, const size_t* region,
                                      size_t row, size_t slice, size_t host_row, size_t host_slice,
                                      const void* host, WAITS) {
    return enqueue({"write_rect", queue, at(mem, origin, row, slice),
                    in(host, triple(host_origin), host_row, host_slice), triple(region), blocking},
                   queue, count, waits, event, [](Command& c) {
                     return real.clEnqueueWriteBufferRect(c.queue, c.to.mem, c.blocking, c.to.origin.data(),
                                                          c.from.origin.data(), c.region.data(), c.to.row,
                                                          c.to.slice, c.from.row, c.from.slice,
                                                          c.from.pointer, PASS_WAITS);
                   });
  };
  table.clEnqueueReadBufferRect = [](cl_command_queue queue, cl_mem mem, cl_bool blocking,
                                     const size_t* origin, const size_t* host_origin, const size_t* region,
                                     size_t row, size_t slice, size_t host_row, size_t host_slice, void* host,
                                     WAITS) {
    return enqueue({"read_rect", queue, in(host, triple(host_origin), host_row, host_slice),
                    at(mem, origin, row, slice), triple(region), blocking},
                   queue, count, waits, event, [](Command& c) {
                     return real.clEnqueueReadBufferRect(c.queue, c.from.mem, c.blocking,
                                                         c.from.origin.data(), c.to.origin.data(),
                                                         c.region.data(), c.from.row, c.from.slice, c.to.row,
                                                         c.to.slice, c.to.pointer, PASS_WAITS);
                   });
  };
  table.clEnqueueWriteImage = [](cl_command_queue queue, cl_mem mem, cl_bool blocking, const size_t* origin,
                                 const size_t* region, size_t row, size_t slice, const void* host, WAITS) {
    return enqueue(
        {"write_image", queue, at(mem, origin), in(host, {}, row, slice), triple(region), blocking}, queue,
        count, waits, event, [](Command& c) {
          return real.clEnqueueWriteImage(c.queue, c.to.mem, c.blocking, c.to.origin.data(), c.region.data(),
                                          c.from.row, c.from.slice, c.from.pointer, PASS_WAITS);
        });
  };
  table.clEnqueueReadImage = [](cl_command_queue queue, cl_mem mem, cl_bool blocking, const size_t* origin,
                                const size_t* region, size_t row, size_t slice, void* host, WAITS) {
    return enqueue({"read_image", queue, in(host, {}, row, slice), at(mem, origin), triple(region), blocking},
                   queue, count, waits, event, [](Command& c) {
                     return real.clEnqueueReadImage(c.queue, c.from.mem, c.blocking, c.from.origin.data(),
                                                    c.region.data(), c.to.row, c.to.slice, c.to.pointer,
                                                    PASS_WAITS);
                   });
  };
}

void hook_maps(cl_icd_dispatch& table) {
  table.clEnqueueMapBuffer = [](cl_command_queue queue, cl_mem mem, cl_bool blocking, cl_map_flags flags,
                                size_t offset, size_t size, WAITS, cl_int* error) {
    Command command{"map", queue, {}, at(mem, offset), {size, 1, 1}, blocking, flags};
    *error = enqueue(command, queue, count, waits, event, [](Command& c) {
      cl_int result = CL_SUCCESS;
      c.mapped = real.clEnqueueMapBuffer(c.queue, c.from.mem, c.blocking, c.flags, c.from.origin[0],
                                         c.region[0], PASS_WAITS, &result);
      return result;
    });
    return command.mapped;
  };
  table.clEnqueueMapImage = [](cl_command_queue queue, cl_mem mem, cl_bool blocking, cl_map_flags flags,
                               const size_t* origin, const size_t* region, size_t* row, size_t* slice, WAITS,
                               cl_int* error) {
    Command command{"map_image", queue, {}, at(mem, origin), triple(region), blocking, flags};
    *error = enqueue(command, queue, count, waits, event, [](Command& c) {
      cl_int result = CL_SUCCESS;
      c.mapped = real.clEnqueueMapImage(c.queue, c.from.mem, c.blocking, c.flags, c.from.origin.data(),
                                        c.region.data(), &c.to.row, &c.to.slice, PASS_WAITS, &result);
      return result;
    });
    *row = command.to.row;
    *slice = command.to.slice;
    return command.mapped;
  };
  table.clEnqueueUnmapMemObject = [](cl_command_queue queue, cl_mem mem, void* pointer, WAITS) {
    return enqueue({"unmap", queue, {mem}, in(pointer)}, queue, count, waits, event, [](Command& c) {
      return real.clEnqueueUnmapMemObject(c.queue, c.to.mem, c.from.pointer, PASS_WAITS);
    });
  };
  table.clEnqueueSVMMap = [](cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void* pointer,
                             size_t size, WAITS) {
    return enqueue({"svm_map", queue, {}, in_svm(pointer), {size, 1, 1}, blocking, flags}, queue, count,
                   waits, event, [](Command& c) {
                     c.mapped = address(c.from);
                     return real.clEnqueueSVMMap(c.queue, c.blocking, c.flags, c.mapped, c.region[0],
                                                 PASS_WAITS);
                   });
  };
  table.clEnqueueSVMUnmap = [](cl_command_queue queue, void* pointer, WAITS) {
    return enqueue({"svm_unmap", queue, in_svm(pointer)}, queue, count, waits, event,
                   [](Command& c) { return real.clEnqueueSVMUnmap(c.queue, address(c.to), PASS_WAITS); });
  };
}

// In PoCL a barrier with a wait list takes the place of the one before it. A marker does wait for that one.
cl_int enqueue_barrier(Command& c) {
  if (c.waits.empty() || on("barriers:only_the_last"))
    return real.clEnqueueBarrierWithWaitList(c.queue, PASS_WAITS);
  cl_event marker = nullptr;
  cl_int error = real.clEnqueueMarkerWithWaitList(c.queue, c.wait_count(), c.wait_list(), &marker);
  if (error != CL_SUCCESS) return error;
  error = real.clEnqueueBarrierWithWaitList(c.queue, 1, &marker, c.event);
  real.clReleaseEvent(marker);
  return error;
}

void hook_others(cl_icd_dispatch& table) {
  table.clEnqueueSVMMemcpy = [](cl_command_queue queue, cl_bool blocking, void* to, const void* from,
                                size_t size, WAITS) {
    Command command = SvmCopy::describe(to, from, size);
    command.blocking = blocking;
    return enqueue(command, queue, count, waits, event, [](Command& c) {
      return SvmCopy::spread(
          c, [&](auto... own) { return real.clEnqueueSVMMemcpy(c.queue, c.blocking, own..., PASS_WAITS); });
    });
  };
  table.clEnqueueMigrateMemObjects = [](cl_command_queue queue, cl_uint length, const cl_mem* list,
                                        cl_mem_migration_flags flags, WAITS) {
    Command command{"migrate", queue, {length != 0 ? list[length - 1] : nullptr}, {}, {}, CL_FALSE, flags};
    command.list.assign(list, list + length);
    command.given_list = list;
    return enqueue(command, queue, count, waits, event, [](Command& c) {
      return real.clEnqueueMigrateMemObjects(c.queue, c.list.size(), c.list.data(), c.flags, PASS_WAITS);
    });
  };
  table.clEnqueueSVMMigrateMem = [](cl_command_queue queue, cl_uint length, const void** list,
                                    const size_t* sizes, cl_mem_migration_flags flags, WAITS) {
    return enqueue({"svm_migrate", queue, in_svm(list[length - 1]), {}, {1, 1, 1}}, queue, count, waits,
                   event, [=](Command& c) {
                     return real.clEnqueueSVMMigrateMem(c.queue, length, list, sizes, flags, PASS_WAITS);
                   });
  };
  table.clEnqueueSVMFree = [](cl_command_queue queue, cl_uint length, void** list,
                              void(CL_CALLBACK * callback)(cl_command_queue, cl_uint, void**, void*),
                              void* data, WAITS) {
    return enqueue({"svm_free", queue}, queue, count, waits, event, [=](Command& c) {
      if (callback == nullptr) std::for_each(list, list + length, forget_svm);
      if (!on("svm_free:at_once") && !on("svm_free:after_1_ms"))
        return real.clEnqueueSVMFree(queue, length, list, callback, data, PASS_WAITS);
      auto* context = queue_info<cl_context>(queue, CL_QUEUE_CONTEXT);
      std::vector<void*> pointers(list, list + length);
      return do_out_of_order(c, on("svm_free:at_once") ? 0 : 1000, [=]() mutable {
        if (callback != nullptr) return callback(queue, length, pointers.data(), data);
        for (void* pointer : pointers) real.clSVMFree(context, pointer);
      });
    });
  };
  table.clEnqueueBarrierWithWaitList = [](cl_command_queue queue, WAITS) {
    return enqueue({"barrier", queue}, queue, count, waits, event, enqueue_barrier);
  };
  table.clEnqueueMarkerWithWaitList = [](cl_command_queue queue, WAITS) {
    return enqueue({"marker", queue}, queue, count, waits, event, skip);
  };
}

// The first argument of each of the program's kernels is the object that it works on.
std::map<cl_kernel, cl_mem> subjects;

void hook_kernels(cl_icd_dispatch& table) {
  table.clSetKernelArg = [](cl_kernel kernel, cl_uint index, size_t size, const void* value) {
    if (index != 0 || size != sizeof(cl_mem) || value == nullptr)
      return real.clSetKernelArg(kernel, index, size, value);
    cl_mem mem = *static_cast<const cl_mem*>(value);
    auto* parent = mem_info<cl_mem>(mem, CL_MEM_ASSOCIATED_MEMOBJECT);
    if (on("argument:parent_for_sub") && parent != nullptr) mem = parent;
    const Guard guard(lock);
    subjects[kernel] = mem;
    return real.clSetKernelArg(kernel, index, size, &mem);
  };
  table.clReleaseKernel = [](cl_kernel kernel) {
    std::unique_lock guard(lock);
    subjects.erase(kernel);
    guard.unlock();
    return real.clReleaseKernel(kernel);
  };
  table.clSetKernelArgSVMPointer = [](cl_kernel kernel, cl_uint index, const void* pointer) {
    const Guard guard(lock);
    if (index == 0) subjects[kernel] = nullptr;
    return real.clSetKernelArgSVMPointer(
        kernel, index, on("argument:svm_offset_dropped") ? in_svm(pointer).pointer : pointer);
  };
  table.clEnqueueNDRangeKernel = [](cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                    const size_t* offset, const size_t* global, const size_t* local, WAITS) {
    char name[64] = {};
    real.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, nullptr);
    const size_t group = local != nullptr ? *local : 1;
    // A mistake may name one kernel, such as fold_records_v1. The region counts work-groups along x.
    Command command{mistake_of(name).empty() ? "kernel" : name, queue, {}, {}, {*global / group, 1, 1}};
    {
      const Guard guard(lock);
      command.to.mem = subjects[kernel];
    }
    return enqueue(command, queue, count, waits, event, [=](Command& c) {
      Triple items = {};
      std::copy_n(global, dimensions, items.begin());
      items[0] = c.region[0] * group + *global % group;
      return real.clEnqueueNDRangeKernel(c.queue, kernel, dimensions, offset, items.data(), local,
                                         PASS_WAITS);
    });
  };
}

}  // namespace

void hook_commands(cl_icd_dispatch& table) {
  HOOK(Copy, clEnqueueCopyBuffer);
  HOOK(CopyRect, clEnqueueCopyBufferRect);
  HOOK(Fill, clEnqueueFillBuffer);
  HOOK(CopyImage, clEnqueueCopyImage);
  HOOK(FillImage, clEnqueueFillImage);
  HOOK(ImageToBuffer, clEnqueueCopyImageToBuffer);
  HOOK(BufferToImage, clEnqueueCopyBufferToImage);
  HOOK(SvmFill, clEnqueueSVMMemFill);
  hook_transfers(table);
  hook_maps(table);
  hook_others(table);
  hook_kernels(table);
}

}  // namespace faulty
