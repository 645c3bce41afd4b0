#include "harness/objects/import_qcom.hpp"

#include "harness/objects/lifetime.hpp"

namespace clmemtest {
namespace {

// Lets `create` make the call, with the flags and the host_ptr that describe `memory`.
void import_into(const Case& c, const Mem& mem, const Mem& memory, const QcomImport& import,
                 Callback<cl_mem(cl_mem_flags, void*, cl_int*)> create) {
  if (!c.ok()) return;
  const u64 page = max(1, device_value<size_t>(c.queue->device, ext::device_qcom_page_size));
  if (word_of(memory.pointer()) % page != 0) c.skip("the device's pages are larger than the host's");
  // Aligned, so that the call's traits do not depend on where the stack happens to be.
  alignas(16) ext::DmaBufPointer pointer{import.allocation_type, import.cache_policy,
                                         memory.object->descriptor, memory.pointer()};
  create_memory_object(c, mem, import.refusal, [&](cl_int* error) {
    cl_mem handle =
        create(CL_MEM_READ_WRITE | import.placement | ext::qcom_external_pointer, &pointer, error);
    if (is_out_of_memory(*error)) c.skip("the driver cannot map this memory: %s", error_text(*error).c_str());
    return handle;
  });
  // The scope must wait for the object's destruction before it frees the dma-buf.
  watch_destruction(c, mem);
}

}  // namespace

u64 qcom_padding(const Case& c) {
  size_t padding = 0;
  if (c.ok())
    check(c,
          api.clGetDeviceInfo(c.queue->device, ext::device_qcom_padding, sizeof padding, &padding, nullptr));
  return padding;
}

QcomPitches qcom_pitches(const Case& c, const Format& format, const Shape& shape) {
  const auto query = [&](cl_uint what) {
    // The extension's table gives the answer the type cl_uint, and its sample code size_t. On these
    // little-endian devices a size_t takes either.
    size_t value = 0;
    if (c.ok()) {
      check(c, api.clGetDeviceImageInfoQCOM(c.queue->device, narrow(shape.extent.x), narrow(shape.extent.y),
                                            &format.id, what, sizeof value, &value, nullptr));
    }
    return value;
  };
  const u64 least = max(query(CL_IMAGE_ROW_PITCH), shape.extent.x * format.pixel_bytes);
  const u64 alignment = max(query(ext::qcom_row_alignment), 1);
  return {round_up(least, alignment), alignment};
}

Mem import_qcom_buffer(const Case& c, const Mem& memory, const QcomImport& import) {
  const Mem mem = add_view(c, buffer_kind, memory, CL_MEM_READ_WRITE);
  import_into(c, mem, memory, import, [&](cl_mem_flags flags, void* pointer, cl_int* error) {
    return api.clCreateBuffer(c.queue->context->handle, flags, narrow(memory.size), pointer, error);
  });
  return mem;
}

Mem import_qcom_image(const Case& c, const Format& format, const Shape& shape, const Window& rows,
                      const QcomImport& import) {
  const Mem image = add_object(c, image_kind, shape.extent.volume() * format.pixel_bytes, CL_MEM_READ_WRITE);
  image.object->format = format;
  image.object->shape = shape;
  // The extension names this function, and not clCreateImage.
  import_into(c, image, rows.mem, import, [&](cl_mem_flags flags, void* pointer, cl_int* error) {
    return api.clCreateImage2D(c.queue->context->handle, flags, &format.id, narrow(shape.extent.x),
                               narrow(shape.extent.y), narrow(rows.row_pitch), pointer, error);
  });
  return image;
}

}  // namespace clmemtest
