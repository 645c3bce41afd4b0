// Commands on a rectangular region of a buffer.
#include <cstdint>

#include "driver.hpp"

using namespace host_driver;

namespace {

// One side of a copy.
struct Rect {
  char* base;
  size_t room;
  const size_t* origin;
  size_t row_pitch;
  size_t slice_pitch;

  // Fills in the pitches that were given as 0, and says whether the region is legal and within the room.
  bool settle(const size_t* region) {
    if (base == nullptr || origin == nullptr || region == nullptr) return false;
    if (region[0] == 0 || region[1] == 0 || region[2] == 0) return false;
    if (row_pitch == 0) row_pitch = region[0];
    size_t packed_slice = 0;
    if (row_pitch < region[0] || __builtin_mul_overflow(row_pitch, region[1], &packed_slice)) return false;
    if (slice_pitch == 0) slice_pitch = packed_slice;
    if (slice_pitch < packed_slice || slice_pitch % row_pitch != 0) return false;

    const size_t pitches[] = {1, row_pitch, slice_pitch};
    size_t last = 0;
    for (int axis = 0; axis < 3; ++axis) {
      size_t reach = 0;
      if (__builtin_add_overflow(origin[axis], region[axis] - 1, &reach) ||
          __builtin_mul_overflow(reach, pitches[axis], &reach) || __builtin_add_overflow(last, reach, &last))
        return false;
    }
    return last < room;
  }

  // Rows are counted through all slices, and rise in address.
  char* row(const size_t* region, size_t index) const {
    return base + origin[0] + (origin[1] + index % region[1]) * row_pitch +
           (origin[2] + index / region[1]) * slice_pitch;
  }
};

Rect on_host(const void* host, const size_t* origin, size_t row_pitch, size_t slice_pitch) {
  return {static_cast<char*>(const_cast<void*>(host)), SIZE_MAX, origin, row_pitch, slice_pitch};
}

bool rows_overlap(const Rect& a, const Rect& b, const size_t* region) {
  const size_t rows = region[1] * region[2];
  for (size_t i = 0, k = 0; i < rows && k < rows;) {
    if (overlap(a.row(region, i), region[0], b.row(region, k), region[0])) return true;
    ++(a.row(region, i) < b.row(region, k) ? i : k);
  }
  return false;
}

cl_int copy(const Command& command, Rect from, Rect to, const size_t* region,
            bool within_one_buffer = false) {
  if (!from.settle(region) || !to.settle(region)) return CL_INVALID_VALUE;
  if (within_one_buffer && from.row_pitch != to.row_pitch && from.slice_pitch != to.slice_pitch)
    return CL_INVALID_VALUE;
  if (command.type == CL_COMMAND_COPY_BUFFER_RECT && rows_overlap(from, to, region))
    return CL_MEM_COPY_OVERLAP;
  return command.run([&] {
    for (size_t i = 0; i < region[1] * region[2]; ++i)
      memmove(to.row(region, i), from.row(region, i), region[0]);
  });
}

}  // namespace

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t* origin,
                               const size_t* host_origin, const size_t* region, size_t row_pitch,
                               size_t slice_pitch, size_t host_row_pitch, size_t host_slice_pitch, void* host,
                               cl_uint count, const cl_event* waits, cl_event* event) {
  const Command command{queue, CL_COMMAND_READ_BUFFER_RECT, count, waits, event, blocking};
  if (const cl_int error = command.check(buffer, no_host_read)) return error;
  return copy(command, {buffer->data, buffer->size, origin, row_pitch, slice_pitch},
              on_host(host, host_origin, host_row_pitch, host_slice_pitch), region);
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t* origin,
                                const size_t* host_origin, const size_t* region, size_t row_pitch,
                                size_t slice_pitch, size_t host_row_pitch, size_t host_slice_pitch,
                                const void* host, cl_uint count, const cl_event* waits, cl_event* event) {
  const Command command{queue, CL_COMMAND_WRITE_BUFFER_RECT, count, waits, event, blocking};
  if (const cl_int error = command.check(buffer, no_host_write)) return error;
  return copy(command, on_host(host, host_origin, host_row_pitch, host_slice_pitch),
              {buffer->data, buffer->size, origin, row_pitch, slice_pitch}, region);
}

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem from, cl_mem to, const size_t* from_origin,
                               const size_t* to_origin, const size_t* region, size_t from_row_pitch,
                               size_t from_slice_pitch, size_t to_row_pitch, size_t to_slice_pitch,
                               cl_uint count, const cl_event* waits, cl_event* event) {
  const Command command{queue, CL_COMMAND_COPY_BUFFER_RECT, count, waits, event};
  if (const cl_int error = command.check(from)) return error;
  if (const cl_int error = command.check(to)) return error;
  return copy(command, {from->data, from->size, from_origin, from_row_pitch, from_slice_pitch},
              {to->data, to->size, to_origin, to_row_pitch, to_slice_pitch}, region, from == to);
}
