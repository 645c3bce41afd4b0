#include "harness/objects/svm.hpp"

#include "harness/objects/host.hpp"

namespace clmemtest {
namespace {

Mem scratch(const Case& c, u64 size) {
  return c.device.has(svm_coarse) ? blank_svm(c, size) : blank_system_svm(c, size);
}

cl_int release(const Object& object) {
  api.clSVMFree(object.queue->context->handle, object.data);
  return CL_SUCCESS;
}

cl_int copy(const Command& command, const Mem& to, const Mem& from) {
  if (command.recorded != nullptr)
    return api.clCommandSVMMemcpyKHR(*command.recorded, to.pointer(), from.pointer(), narrow(from.size));
  return command.enqueue(api.clEnqueueSVMMemcpy, command.blocks, to.pointer(), from.pointer(),
                         narrow(from.size));
}

cl_int fill(const Command& command, const Mem& to, const void* pattern, size_t pattern_size) {
  return command.enqueue_or_record(api.clEnqueueSVMMemFill, api.clCommandSVMMemFillKHR, to.pointer(), pattern,
                                   pattern_size, narrow(to.size));
}

cl_int migrate(const Command& command, Span<const Mem> list, cl_mem_migration_flags flags) {
  List<const void*, longest_migration> pointers;
  List<size_t, longest_migration> sizes;
  for (const Mem& mem : list) {
    pointers.add(mem.pointer());
    sizes.add(narrow(mem.size));
  }
  return command.enqueue(api.clEnqueueSVMMigrateMem, list.size(), command.keep_argument(pointers),
                         command.keep_argument(sizes), flags);
}

cl_int map(const Command& command, const Mem& mem, Object& mapping) {
  mapping.data = mem.pointer();
  return command.enqueue(api.clEnqueueSVMMap, command.blocks, mapping.flags, mem.pointer(), narrow(mem.size));
}

cl_int unmap(const Command& command, const Mem& mapping) {
  return command.enqueue(api.clEnqueueSVMUnmap, mapping.pointer());
}

cl_int bind(cl_kernel kernel, cl_uint index, const Mem& mem) {
  return api.clSetKernelArgSVMPointer(kernel, index, mem.pointer());
}

}  // namespace

constexpr Kind svm_kind = [] {
  Kind kind{"svm"};
  kind.scratch = scratch;
  kind.similar_object = [](const Case& c, const Mem& mem) { return scratch(c, mem.size); };
  kind.release = release;
  kind.copy = copy;
  kind.fill = fill;
  kind.migrate = migrate;
  kind.map = map;
  kind.unmap = unmap;
  kind.bind = bind;
  return kind;
}();

Mem blank_svm(const Case& c, u64 size, cl_mem_flags flags, u32 alignment) {
  const Mem mem = add_object(c, svm_kind, size, flags);
  if (!c.ok()) return mem;
  Object& object = *mem.object;
  name_next_result(object.name);
  object.data = static_cast<u8*>(api.clSVMAlloc(c.queue->context->handle, flags, narrow(size), alignment));
  object.live = check(c, object.data != nullptr ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE);
  object.host_accessible = mem.has_flag(CL_MEM_SVM_FINE_GRAIN_BUFFER);
  Traits traits = Trait::svm;
  traits.add_if(object.host_accessible, Trait::fine_grain);
  traits.add_if(size >= large_object_size, Trait::large_object);
  if (object.live) name_memory(object.data, size, object.name, traits);
  return mem;
}

Mem blank_system_svm(const Case& c, u64 size) {
  const Mem mem = blank_host(c, size);
  mem.object->kind = &svm_kind;
  return mem;
}

}  // namespace clmemtest
