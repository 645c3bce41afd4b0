// Commands on a range of a buffer.
#include "driver.hpp"

using namespace host_driver;

namespace {

cl_int check_map(const Command& command, cl_mem buffer, cl_map_flags flags, size_t offset, size_t size) {
  const bool reads = (flags & CL_MAP_READ) != 0;
  const bool writes = (flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION)) != 0;
  if (flags > CL_MAP_WRITE_INVALIDATE_REGION) return CL_INVALID_VALUE;
  if (const cl_int error = command.check(buffer, (reads ? no_host_read : 0) | (writes ? no_host_write : 0)))
    return error;
  if (size == 0 || !holds(buffer, offset, size)) return CL_INVALID_VALUE;
  const Lock lock;
  for (const Mapping* other = buffer->mappings; other != nullptr; other = other->next) {
    if (writes && other->writes && overlap(other->start, other->size, buffer->data + offset, size))
      return CL_INVALID_OPERATION;
  }
  return CL_SUCCESS;
}

bool forget_mapping(cl_mem buffer, const void* start) {
  const Lock lock;
  Mapping** link = &buffer->mappings;
  while (*link != nullptr && (*link)->start != start) link = &(*link)->next;
  Mapping* mapping = *link;
  if (mapping == nullptr) return false;
  *link = mapping->next;
  free(mapping);
  return true;
}

}  // namespace

// memmove, since a buffer made with CL_MEM_USE_HOST_PTR may be read to and written from its own memory.
cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, void* host, cl_uint count, const cl_event* waits, cl_event* event) {
  const Command command{queue, CL_COMMAND_READ_BUFFER, count, waits, event, blocking};
  if (const cl_int error = command.check(buffer, no_host_read)) return error;
  if (host == nullptr || !holds(buffer, offset, size)) return CL_INVALID_VALUE;
  return command.run([&] { memmove(host, buffer->data + offset, size); });
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                            size_t size, const void* host, cl_uint count, const cl_event* waits,
                            cl_event* event) {
  const Command command{queue, CL_COMMAND_WRITE_BUFFER, count, waits, event, blocking};
  if (const cl_int error = command.check(buffer, no_host_write)) return error;
  if (host == nullptr || !holds(buffer, offset, size)) return CL_INVALID_VALUE;
  return command.run([&] { memmove(buffer->data + offset, host, size); });
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                           size_t to_offset, size_t size, cl_uint count, const cl_event* waits,
                           cl_event* event) {
  const Command command{queue, CL_COMMAND_COPY_BUFFER, count, waits, event};
  if (const cl_int error = command.check(from)) return error;
  if (const cl_int error = command.check(to)) return error;
  if (size == 0 || !holds(from, from_offset, size) || !holds(to, to_offset, size)) return CL_INVALID_VALUE;
  if (overlap(from->data + from_offset, size, to->data + to_offset, size)) return CL_MEM_COPY_OVERLAP;
  return command.run([&] { memcpy(to->data + to_offset, from->data + from_offset, size); });
}

void* clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                         size_t offset, size_t size, cl_uint count, const cl_event* waits, cl_event* event,
                         cl_int* error) {
  const Command command{queue, CL_COMMAND_MAP_BUFFER, count, waits, event, blocking};
  if (fails(check_map(command, buffer, flags, offset, size), error) || fails(command.run([] {}), error))
    return nullptr;
  const Lock lock;
  auto* mapping = make<Mapping>();
  *mapping = {buffer->mappings, buffer->data + offset, size, flags > CL_MAP_READ};
  buffer->mappings = mapping;
  return mapping->start;
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem buffer, void* start, cl_uint count,
                               const cl_event* waits, cl_event* event) {
  const Command command{queue, CL_COMMAND_UNMAP_MEM_OBJECT, count, waits, event};
  if (const cl_int error = command.check(buffer)) return error;
  return forget_mapping(buffer, start) ? command.run([] {}) : CL_INVALID_VALUE;
}
