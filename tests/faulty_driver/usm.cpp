// Faults in PoCL's unified shared memory and buffer addresses. The commands are usm_copy, usm_fill and
// usm_migrate. The other switches:
//   usm_1_2                    claims that version, whose migrations PoCL has
//   usm_alloc:misaligned       4 bytes off, where 16 are asked for
//   usm_free:at_once           a blocking free does not wait
//   usm_query:pointer_as_base
//   usm_argument:offset_dropped, address:offset_dropped
//   indirect:not_resident      a kernel's writes are lost in what it was told to reach
#include <cstring>
#include <set>

#include "command.hpp"

namespace faulty {
namespace {

#define WAITS cl_uint count, const cl_event *waits, cl_event *event
#define PASS_WAITS c.wait_count(), c.wait_list(), c.event
#define REAL(name, Type) \
  reinterpret_cast<Type>(real.clGetExtensionFunctionAddressForPlatform(real_platform, #name))

constexpr size_t skew = 4;
cl_icd_dispatch next;

// Allocations, and buffers with an address.
std::map<char*, size_t> sizes;
std::set<void*> misaligned;

// The pointer as an allocation and an offset.
Operand in_usm(const void* pointer) {
  const Guard guard(lock);
  for (const auto& [start, size] : sizes) {
    if (pointer >= start && pointer < start + size)
      return in(start, {static_cast<size_t>(static_cast<const char*>(pointer) - start), 0, 0});
  }
  return in(pointer);
}

void* allocate(size_t size, cl_uint alignment, const std::function<void*(size_t)>& real_call) {
  const size_t shift = on("usm_alloc:misaligned") && alignment == 16 ? skew : 0;
  char* start = static_cast<char*>(real_call(size + shift));
  if (start == nullptr) return nullptr;
  const Guard guard(lock);
  sizes[start + shift] = size;
  if (shift != 0) misaligned.insert(start + shift);
  return start + shift;
}

void* allocate_on_host(cl_context context, const cl_ulong* properties, size_t size, cl_uint alignment,
                       cl_int* error) {
  return allocate(size, alignment, [&](size_t room) {
    return REAL(clHostMemAllocINTEL, ext::AllocateHostUsm)(context, properties, room, alignment, error);
  });
}

template <bool shared>
void* allocate_for(cl_context context, cl_device_id device, const cl_ulong* properties, size_t size,
                   cl_uint alignment, cl_int* error) {
  const auto call =
      shared ? REAL(clSharedMemAllocINTEL, ext::AllocateUsm) : REAL(clDeviceMemAllocINTEL, ext::AllocateUsm);
  return allocate(size, alignment,
                  [&](size_t room) { return call(context, device, properties, room, alignment, error); });
}

template <bool blocks>
cl_int free_usm(cl_context context, void* pointer) {
  {
    const Guard guard(lock);
    sizes.erase(static_cast<char*>(pointer));
    if (misaligned.erase(pointer) != 0) pointer = static_cast<char*>(pointer) - skew;
  }
  // The memory stays, so that the pending command does not crash.
  if (blocks && on("usm_free:at_once")) return CL_SUCCESS;
  return (blocks ? REAL(clMemBlockingFreeINTEL, ext::FreeUsm) : REAL(clMemFreeINTEL, ext::FreeUsm))(context,
                                                                                                    pointer);
}

cl_int get_info(cl_context context, const void* pointer, cl_uint what, size_t room, void* out, size_t* size) {
  const auto ask = REAL(clGetMemAllocInfoINTEL, ext::GetUsmInfo);
  cl_uint type = 0;
  ask(context, pointer, ext::usm_type, sizeof type, &type, nullptr);
  const void* nobody = nullptr;
  // PoCL names a device for host memory too.
  if (what == ext::usm_owner && type == ext::usm_type_host)
    return answer(&nobody, sizeof nobody, room, out, size);
  if (what == ext::usm_base && on("usm_query:pointer_as_base"))
    return answer(&pointer, sizeof pointer, room, out, size);
  return ask(context, pointer, what, room, out, size);
}

cl_int enqueue(Command command, WAITS, std::function<cl_int(Command&)> make) {
  command.waits.assign(waits, waits + count);
  command.event = event;
  command.make = std::move(make);
  return submit(command);
}

cl_int copy(cl_command_queue queue, cl_bool blocking, void* to, const void* from, size_t size, WAITS) {
  return enqueue({"usm_copy", queue, in_usm(to), in_usm(from), {size, 1, 1}, blocking}, count, waits, event,
                 [](Command& c) {
                   return REAL(clEnqueueMemcpyINTEL, decltype(real.clEnqueueSVMMemcpy))(
                       c.queue, c.blocking, address(c.to), address(c.from), c.region[0], PASS_WAITS);
                 });
}

cl_int fill(cl_command_queue queue, void* to, const void* pattern, size_t pattern_size, size_t size, WAITS) {
  return enqueue(with_pattern({"usm_fill", queue, in_usm(to), {}, {size, 1, 1}}, pattern, pattern_size),
                 count, waits, event, [](Command& c) {
                   return SvmFill::spread(c, [&](auto... own) {
                     return REAL(clEnqueueMemFillINTEL, decltype(real.clEnqueueSVMMemFill))(c.queue, own...,
                                                                                            PASS_WAITS);
                   });
                 });
}

cl_int migrate(cl_command_queue queue, const void* pointer, size_t size, cl_mem_migration_flags flags,
               WAITS) {
  return enqueue({"usm_migrate", queue, in_usm(pointer), {}, {size, 1, 1}, CL_FALSE, flags}, count, waits,
                 event, [](Command& c) {
                   return REAL(clEnqueueMigrateMemINTEL, ext::MigrateUsm)(c.queue, address(c.to), c.region[0],
                                                                          c.flags, PASS_WAITS);
                 });
}

cl_int set_pointer(cl_kernel kernel, cl_uint index, const void* pointer) {
  return REAL(clSetKernelArgMemPointerINTEL, decltype(real.clSetKernelArgSVMPointer))(
      kernel, index, on("usm_argument:offset_dropped") ? in_usm(pointer).pointer : pointer);
}

// PoCL's addresses are those of the host.
char* as_pointer(cl_ulong address) {
  return reinterpret_cast<char*>(address);  // NOLINT(performance-no-int-to-ptr)
}

cl_int set_address(cl_kernel kernel, cl_uint index, cl_ulong address) {
  if (on("address:offset_dropped")) address -= in_usm(as_pointer(address)).origin[0];
  return REAL(clSetKernelArgDevicePointerEXT, ext::SetDevicePointer)(kernel, index, address);
}

cl_mem CL_API_CALL create_buffer(cl_context context, const cl_mem_properties* properties, cl_mem_flags flags,
                                 size_t size, void* pointer, cl_int* error) {
  if (properties == nullptr || properties[0] != ext::memory_has_address)
    return next.clCreateBufferWithProperties(context, properties, flags, size, pointer, error);
  cl_mem mem = real.clCreateBufferWithProperties(context, properties, flags, size, pointer, error);
  cl_ulong addresses[16] = {};
  real.clGetMemObjectInfo(mem, ext::memory_addresses, sizeof addresses, addresses, nullptr);
  const Guard guard(lock);
  if (on("address:offset_dropped") || on("indirect:not_resident")) sizes[as_pointer(addresses[0])] = size;
  return mem;
}

// What the kernel writes to the allocations that it was told of is undone.
std::map<char*, std::vector<char>> old_contents;

cl_int CL_API_CALL set_exec_info(cl_kernel kernel, cl_kernel_exec_info what, size_t size, const void* value) {
  if (what == ext::kernel_usm_pointers || what == ext::kernel_device_pointers) {
    char* last = static_cast<char* const*>(value)[size / sizeof(char*) - 1];
    old_contents[last].assign(last, last + sizes[last]);
  }
  return next.clSetKernelExecInfo(kernel, what, size, value);
}

void lose_indirect_writes(cl_icd_dispatch& table) {
  table.clSetKernelExecInfo = set_exec_info;
  table.clEnqueueNDRangeKernel = [](cl_command_queue queue, auto... rest) {
    const cl_int error = next.clEnqueueNDRangeKernel(queue, rest...);
    real.clFinish(queue);
    for (const auto& [start, bytes] : old_contents) memcpy(start, bytes.data(), bytes.size());
    old_contents.clear();
    return error;
  };
}

}  // namespace

void hook_usm(cl_icd_dispatch& table) {
  next = table;
  if (on("usm_1_2")) offer("cl_intel_unified_shared_memory", ext::usm_migration_to_device_since);
  // That device starts from an empty list.
  if (on("no_compiler")) offer("cl_intel_unified_shared_memory");
  if (on("no_compiler")) offer("cl_ext_buffer_device_address", ext::address_by_value_since);
  table.clCreateBufferWithProperties = create_buffer;
  if (on("indirect:not_resident")) lose_indirect_writes(table);
}

void* usm_call(const std::string& name) {
  static const std::map<std::string, void*> calls = {
      {"clHostMemAllocINTEL", reinterpret_cast<void*>(allocate_on_host)},
      {"clDeviceMemAllocINTEL", reinterpret_cast<void*>(allocate_for<false>)},
      {"clSharedMemAllocINTEL", reinterpret_cast<void*>(allocate_for<true>)},
      {"clMemFreeINTEL", reinterpret_cast<void*>(free_usm<false>)},
      {"clMemBlockingFreeINTEL", reinterpret_cast<void*>(free_usm<true>)},
      {"clGetMemAllocInfoINTEL", reinterpret_cast<void*>(get_info)},
      {"clEnqueueMemcpyINTEL", reinterpret_cast<void*>(copy)},
      {"clEnqueueMemFillINTEL", reinterpret_cast<void*>(fill)},
      {"clEnqueueMigrateMemINTEL", reinterpret_cast<void*>(migrate)},
      {"clSetKernelArgMemPointerINTEL", reinterpret_cast<void*>(set_pointer)},
      {"clSetKernelArgDevicePointerEXT", reinterpret_cast<void*>(set_address)}};
  return calls.count(name) != 0 ? calls.at(name) : nullptr;
}

}  // namespace faulty
