#include "harness/objects/memory_object.hpp"

#include "harness/objects/contents.hpp"
#include "harness/objects/host.hpp"
#include "harness/objects/lifetime.hpp"

namespace clmemtest {
namespace {

// Makes a buffer resident without a migration: a runtime must also move it to the device for a copy.
cl_int copy_there_and_back(const Case& c, const Mem& mem) {
  cl_int error = CL_SUCCESS;
  name_next_result(new_name("scrap"));
  cl_mem scrap = create_buffer_in(*c.queue->context, mem.object->bank, CL_MEM_READ_WRITE, 1, nullptr, &error);
  if (error != CL_SUCCESS) return error;
  error = api.clEnqueueCopyBuffer(c.queue->handle, mem.handle(), scrap, 0, 0, 1, 0, nullptr, nullptr);
  api.clFinish(c.queue->handle);
  if (error == CL_SUCCESS)
    error = api.clEnqueueCopyBuffer(c.queue->handle, scrap, mem.handle(), 0, 0, 1, 0, nullptr, nullptr);
  api.clFinish(c.queue->handle);
  api.clReleaseMemObject(scrap);
  return error;
}

cl_int move_to_device(const Case& c, const Mem& mem) {
  cl_int error = missing_call_error;
  if (c.device.version >= 120)
    error = api.clEnqueueMigrateMemObjects(c.queue->handle, 1, &mem.object->handle, 0, 0, nullptr, nullptr);
  if (error == CL_SUCCESS) error = api.clFinish(c.queue->handle);
  if (error != CL_SUCCESS && !is_out_of_memory(error) && mem.is(buffer_kind))
    error = copy_there_and_back(c, mem);
  return error;
}

}  // namespace

bool create_memory_object(const Case& c, const Mem& mem, const Refusal& refusal,
                          Callback<cl_mem(cl_int*)> create) {
  if (!may_call(c, refusal)) return false;
  Object& object = *mem.object;
  cl_int error = CL_SUCCESS;
  name_next_result(object.name);
  object.handle = create(&error);
  object.live = object.handle != nullptr && error == CL_SUCCESS;
  const bool created = check(c, error, refusal);
  if ((error == CL_SUCCESS) != (object.handle != nullptr)) {
    c.fail(Rule::call_returns_result, "%s returned %s with %s", last_call().text, error_text(error).c_str(),
           created ? "no object" : "an object");
  }
  if (mem.has_flag(CL_MEM_USE_HOST_PTR) && object.parent == nullptr) watch_destruction(c, mem);
  return created && c.ok();
}

void track_host_pointer(const Case& c, const Mem& mem, const Mem& pointer) {
  if (mem.has_flag(CL_MEM_USE_HOST_PTR)) {
    mem.object->host_pointer = pointer.pointer();
    return forget(c, pointer);
  }
  const Source other{c.new_pattern()};
  write_bytes(pointer.pointer(), pointer.size, other);
  track(c, pointer, other);
}

void make_resident(const Case& c, const Mem& mem) {
  // An object that the host cannot access has no copy on the host.
  if (!c.ok() || mem.has_flag(CL_MEM_HOST_NO_ACCESS)) return;
  cl_int error = CL_SUCCESS;
  c.try_unless_excluded([&] { error = move_to_device(c, mem); });
  if (is_out_of_memory(error)) {
    check(c, error);
  } else if (error != CL_SUCCESS) {
    c.test.note("an object could not be made resident, so its bytes may not have reached the device: %s",
                error_text(error).c_str());
  }
}

cl_mem_flags inherited(cl_mem_flags flags, cl_mem_flags parent) {
  if ((flags & kernel_access_flags) != 0) parent &= ~kernel_access_flags;
  if ((flags & host_access_flags) != 0) parent &= ~host_access_flags;
  return flags | parent;
}

cl_int release_memory_object(const Object& object) { return api.clReleaseMemObject(object.handle); }

cl_int migrate_memory_objects(const Command& command, Span<const Mem> list, cl_mem_migration_flags flags) {
  List<cl_mem, longest_migration> handles;
  for (const Mem& mem : list) handles.add(mem.handle());
  return command.enqueue(api.clEnqueueMigrateMemObjects, handles.size(), command.keep_argument(handles),
                         flags);
}

cl_int unmap_memory_object(const Command& command, const Mem& mapping) {
  return command.enqueue(api.clEnqueueUnmapMemObject, mapping.object->parent->handle, mapping.pointer());
}

cl_int bind_memory_object(cl_kernel kernel, cl_uint index, const Mem& mem) {
  return api.clSetKernelArg(kernel, index, sizeof(cl_mem), &mem.object->handle);
}

}  // namespace clmemtest
