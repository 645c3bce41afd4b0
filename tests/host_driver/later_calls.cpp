// Commands that came with OpenCL 1.2. In the archive they are a member that only weak references name.
#include "driver.hpp"

using namespace host_driver;

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void* pattern, size_t pattern_size,
                           size_t offset, size_t size, cl_uint count, const cl_event* waits,
                           cl_event* event) {
  const Command command{queue, CL_COMMAND_FILL_BUFFER, count, waits, event};
  if (const cl_int error = command.check(buffer)) return error;
  if (pattern == nullptr || pattern_size > sizeof(cl_long16) || __builtin_popcountll(pattern_size) != 1 ||
      offset % pattern_size != 0 || size % pattern_size != 0 || !holds(buffer, offset, size)) {
    return CL_INVALID_VALUE;
  }
  return command.run([&] {
    char* start = buffer->data + offset;
    if (size != 0) memcpy(start, pattern, pattern_size);
    for (size_t done = pattern_size, step = 0; done < size; done += step) {
      step = done < size - done ? done : size - done;
      memcpy(start + done, start, step);
    }
  });
}

cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint buffer_count, const cl_mem* buffers,
                                  cl_mem_migration_flags flags, cl_uint count, const cl_event* waits,
                                  cl_event* event) {
  const Command command{queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, count, waits, event};
  if (buffer_count == 0 || buffers == nullptr ||
      flags > (CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)) {
    return CL_INVALID_VALUE;
  }
  for (cl_uint i = 0; i < buffer_count; ++i) {
    if (const cl_int error = command.check(buffers[i])) return error;
  }
  return command.run([] {});
}
