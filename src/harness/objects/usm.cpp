#include "harness/objects/usm.hpp"

#include "harness/objects/host.hpp"

namespace clmemtest {
namespace {

// In the order of Usm.
constexpr struct {
  const char* name;
  Trait trait;
} usm_types[] = {
    {"host_usm", Trait::usm_host}, {"device_usm", Trait::usm_device}, {"shared_usm", Trait::usm_shared}};

Mem scratch(const Case& c, u64 size) { return blank_usm(c, Usm::device, size); }

cl_int release(const Object& object) {
  return api.clMemFreeINTEL(object.queue->context->handle, object.data);
}

cl_int copy(const Command& command, const Mem& to, const Mem& from) {
  return command.enqueue(api.clEnqueueMemcpyINTEL, command.blocks, to.pointer(), from.pointer(),
                         narrow(from.size));
}

cl_int fill(const Command& command, const Mem& to, const void* pattern, size_t pattern_size) {
  return command.enqueue(api.clEnqueueMemFillINTEL, to.pointer(), pattern, pattern_size, narrow(to.size));
}

cl_int migrate(const Command& command, Span<const Mem> list, cl_mem_migration_flags flags) {
  if (list.size() != 1) stop_with_internal_error("USM migrates one allocation at a time");
  return command.enqueue(api.clEnqueueMigrateMemINTEL, list[0].pointer(), narrow(list[0].size), flags);
}

cl_int bind(cl_kernel kernel, cl_uint index, const Mem& mem) {
  return api.clSetKernelArgMemPointerINTEL(kernel, index, mem.pointer());
}

void* allocate(const Queue& queue, Usm type, size_t size, const UsmOptions& options, cl_int* error) {
  const cl_ulong flags[] = {ext::usm_flags, options.flags, 0};
  const cl_ulong* properties = options.flags != 0 ? flags : nullptr;
  cl_context context = queue.context->handle;
  if (type == Usm::host) return api.clHostMemAllocINTEL(context, properties, size, options.alignment, error);
  if (type == Usm::device)
    return api.clDeviceMemAllocINTEL(context, queue.device, properties, size, options.alignment, error);
  return api.clSharedMemAllocINTEL(context, queue.device, properties, size, options.alignment, error);
}

Mem blank_system_usm(const Case& c, u64 size) {
  const Mem mem = blank_host(c, size);
  mem.object->kind = &usm_kind;
  return mem;
}

}  // namespace

constexpr Kind usm_kind = [] {
  Kind kind{"usm"};
  kind.scratch = scratch;
  kind.similar_object = [](const Case& c, const Mem& mem) { return scratch(c, mem.size); };
  kind.release = release;
  kind.copy = copy;
  kind.fill = fill;
  kind.migrate = migrate;
  kind.bind = bind;
  return kind;
}();

Mem blank_usm(const Case& c, Usm type, u64 size, const UsmOptions& options) {
  if (type == Usm::system) return blank_system_usm(c, size);
  const Mem mem = add_object(c, usm_kind, size, CL_MEM_READ_WRITE);
  if (!may_call(c, options.refusal)) return mem;
  Object& object = *mem.object;
  cl_int error = CL_SUCCESS;
  object.name.kind = usm_types[static_cast<size_t>(type)].name;
  name_next_result(object.name);
  object.data = static_cast<u8*>(allocate(*c.queue, type, narrow(size), options, &error));
  object.live = object.data != nullptr && error == CL_SUCCESS;
  object.host_accessible = type != Usm::device;
  if (check(c, error, options.refusal) && !object.live)
    c.fail(Rule::call_returns_result, "%s succeeded but returned NULL", last_call().text);
  Traits traits = {Trait::usm, usm_types[static_cast<size_t>(type)].trait};
  traits.add_if(size >= large_object_size, Trait::large_object);
  if (object.live) name_memory(object.data, max(1, size), object.name, traits);
  return mem;
}

void free_when_unused(const Case& c, const Mem& mem) {
  // The extension does not say that the free flushes any queue, so it could wait forever for a command that
  // was never submitted.
  for (const Queue& queue : c.resources.queues) {
    if (c.ok() && queue.last_use != 0) check(c, api.clFlush(queue.handle));
  }
  if (!c.ok()) return;
  mem.object->live = false;
  check(c, api.clMemBlockingFreeINTEL(c.queue->context->handle, mem.object->data));
}

}  // namespace clmemtest
