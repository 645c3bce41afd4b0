#include "harness/objects/buffer.hpp"

#include "harness/objects/contents.hpp"

namespace clmemtest {
namespace {

cl_int copy(const Command& command, const Mem& to, const Mem& from) {
  const size_t to_offset = narrow(to.offset);
  const size_t from_offset = narrow(from.offset);
  const size_t size = narrow(from.size);
  if (from.on_host())
    return command.enqueue(api.clEnqueueWriteBuffer, to.handle(), command.blocks, to_offset, size,
                           from.pointer());
  if (to.on_host())
    return command.enqueue(api.clEnqueueReadBuffer, from.handle(), command.blocks, from_offset, size,
                           to.pointer());
  return command.enqueue_or_record(api.clEnqueueCopyBuffer, api.clCommandCopyBufferKHR, from.handle(),
                                   to.handle(), from_offset, to_offset, size);
}

cl_int fill(const Command& command, const Mem& to, const void* pattern, size_t pattern_size) {
  return command.enqueue_or_record(api.clEnqueueFillBuffer, api.clCommandFillBufferKHR, to.handle(), pattern,
                                   pattern_size, narrow(to.offset), narrow(to.size));
}

cl_int map(const Command& command, const Mem& mem, Object& mapping) {
  cl_int error = CL_SUCCESS;
  mapping.data = static_cast<u8*>(
      api.clEnqueueMapBuffer(command.queue, mem.handle(), command.blocks, mapping.flags, narrow(mem.offset),
                             narrow(mem.size), command.wait_count, command.waits, command.event, &error));
  return error;
}

}  // namespace

constexpr Kind buffer_kind = [] {
  Kind kind{"buffer"};
  kind.scratch = [](const Case& c, u64 size) { return blank_buffer(c, size); };
  kind.similar_object = [](const Case& c, const Mem& mem) { return blank_buffer(c, mem.size); };
  kind.release = release_memory_object;
  kind.copy = copy;
  kind.fill = fill;
  kind.migrate = migrate_memory_objects;
  kind.map = map;
  kind.unmap = unmap_memory_object;
  kind.bind = bind_memory_object;
  return kind;
}();

Mem create_buffer(const Case& c, u64 size, cl_mem_flags flags, const Mem& pointer, const Creation& creation) {
  const Mem mem = add_object(c, buffer_kind, size, flags);
  const Context& context = *c.queue->context;
  void* data = pointer.object != nullptr ? pointer.pointer() : nullptr;
  mem.object->bank =
      creation.bank != nullptr || context.banks.empty() ? creation.bank : context.banks.begin();
  const bool created = create_memory_object(c, mem, creation.refusal, [&](cl_int* error) {
    return creation.call == Creation::with_properties
               ? api.clCreateBufferWithProperties(context.handle, creation.properties, flags, narrow(size),
                                                  data, error)
               : create_buffer_in(context, creation.bank, flags, narrow(size), data, error);
  });
  if (!created) return mem;
  if (data != nullptr) {
    c.verdict.suspect = CallId::clCreateBuffer;
    track_copy(c, mem, pointer.part(0, size));
    track_host_pointer(c, mem, pointer.part(0, size));
  }
  if (c.device.keeps_host_copy && !creation.untouched) make_resident(c, mem);
  return mem;
}

Mem blank_buffer(const Case& c, u64 size, cl_mem_flags flags, const Bank* bank) {
  Creation creation;
  creation.bank = bank;
  return create_buffer(c, size, flags, {}, creation);
}

Mem sub_buffer(const Case& c, const Mem& part, cl_mem_flags flags, cl_int refusal) {
  const Mem mem = add_view(c, buffer_kind, part, inherited(flags, part.object->flags));
  const cl_buffer_region region{narrow(part.offset), narrow(part.size)};
  mem.object->name.kind = "sub";
  const bool created = create_memory_object(c, mem, refusal, [&](cl_int* error) {
    return api.clCreateSubBuffer(part.handle(), flags, CL_BUFFER_CREATE_TYPE_REGION, &region, error);
  });
  if (created && part.object->host_pointer != nullptr)
    mem.object->host_pointer = part.object->host_pointer + part.offset;
  return mem;
}

cl_int enqueue_rect(const Command& command, const Window& to, const Window& from, const Vec3& region) {
  const size_t* to_origin = command.keep_argument(to.origin);
  const size_t* from_origin = command.keep_argument(from.origin);
  const size_t* size = command.keep_argument(region);
  const size_t to_row = narrow(to.row_pitch);
  const size_t to_slice = narrow(to.slice_pitch);
  const size_t from_row = narrow(from.row_pitch);
  const size_t from_slice = narrow(from.slice_pitch);
  if (from.mem.on_host()) {
    return command.enqueue(api.clEnqueueWriteBufferRect, to.mem.handle(), command.blocks, to_origin,
                           from_origin, size, to_row, to_slice, from_row, from_slice, from.mem.pointer());
  }
  if (to.mem.on_host()) {
    return command.enqueue(api.clEnqueueReadBufferRect, from.mem.handle(), command.blocks, from_origin,
                           to_origin, size, from_row, from_slice, to_row, to_slice, to.mem.pointer());
  }
  return command.enqueue_or_record(api.clEnqueueCopyBufferRect, api.clCommandCopyBufferRectKHR,
                                   from.mem.handle(), to.mem.handle(), from_origin, to_origin, size, from_row,
                                   from_slice, to_row, to_slice);
}

}  // namespace clmemtest
