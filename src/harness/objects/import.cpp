#include "harness/objects/import.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "harness/objects/image.hpp"
#include "harness/objects/lifetime.hpp"

namespace clmemtest {
namespace {

// The property list for one import with cl_khr_external_memory. It holds a new descriptor of the dma-buf,
// since a successful import takes ownership of the descriptor.
class ImportProperties : NonCopyable {
 public:
  explicit ImportProperties(const Mem& dma_buf)
      : descriptor_(fcntl(dma_buf.object->descriptor, F_DUPFD_CLOEXEC, 3)) {
    properties[1] = descriptor_;
    name_handle(as_handle(), {"descriptor", dma_buf.object->name.number});
  }
  ~ImportProperties() {
    count_reference(as_handle(), -1);
    if (!driver_owns_descriptor) close(descriptor_);
  }

  cl_mem_properties properties[3] = {ext::handle_dma_buf, 0, 0};
  bool driver_owns_descriptor = false;

 private:
  // The descriptor is named like a handle, so that the trace shows its name and not its number.
  const void* as_handle() const { return pointer_in<void>(word_of(descriptor_)); }

  int descriptor_;
};

cl_mem import_by_khr(cl_context context, cl_mem_flags flags, const Mem& memory, cl_int* error) {
  ImportProperties list(memory);
  cl_mem mem =
      api.clCreateBufferWithProperties(context, list.properties, flags, narrow(memory.size), nullptr, error);
  list.driver_owns_descriptor = mem != nullptr;
  return mem;
}

// The import does not take ownership of `descriptor`, which refers to `dma_buf`.
cl_mem import_dma_buf_by_arm(cl_context context, cl_mem_flags flags, const Mem& dma_buf, int descriptor,
                             bool asks_consistency, cl_int* error) {
  const intptr_t plain[] = {ext::arm_import_type, ext::arm_type_dma_buf, 0};
  const intptr_t consistent[] = {ext::arm_import_type, ext::arm_type_dma_buf,
                                 ext::arm_dma_buf_host_consistency, CL_TRUE, 0};
  const Name name{"&descriptor", dma_buf.object->name.number};
  name_memory(&descriptor, sizeof descriptor, name, Trait::imported);
  cl_mem mem = api.clImportMemoryARM(context, flags, asks_consistency ? consistent : plain, &descriptor,
                                     narrow(dma_buf.size), error);
  forget_memory(name);
  return mem;
}

// A runtime that knows CL_IMPORT_DMA_BUF_DATA_CONSISTENCY_WITH_HOST_ARM keeps a dma-buf consistent with the
// CPU only if that property asks for it. A runtime for an earlier revision of the extension always does, and
// refuses the property. No query tells the two apart, so each context tries it once.
bool knows_arm_consistency(Context& context, const Mem& dma_buf) {
  if (context.arm_consistency == Context::not_probed) {
    const TimingDependent only_at_first_use;
    // A copy of the descriptor, so that a driver which wrongly closes it does not harm the case.
    const int descriptor = fcntl(dma_buf.object->descriptor, F_DUPFD_CLOEXEC, 3);
    cl_int error = CL_SUCCESS;
    cl_mem probe =
        import_dma_buf_by_arm(context.handle, CL_MEM_READ_WRITE, dma_buf, descriptor, true, &error);
    if (probe != nullptr) api.clReleaseMemObject(probe);
    close(descriptor);
    if (error == CL_SUCCESS) context.arm_consistency = Context::supported;
    if (error == CL_INVALID_PROPERTY || error == CL_INVALID_VALUE)
      context.arm_consistency = Context::unsupported;
  }
  return context.arm_consistency != Context::unsupported;
}

}  // namespace

Mem import_buffer(const Case& c, Importer importer, const Mem& memory, cl_mem_flags flags, cl_int refusal) {
  const Mem mem = add_view(c, buffer_kind, memory, flags);
  Context& context = *c.queue->context;
  const bool asks_consistency =
      c.ok() && importer == Importer::arm && !memory.on_host() && knows_arm_consistency(context, memory);
  const auto import = [&](cl_int* error) {
    if (importer == Importer::khr) return import_by_khr(context.handle, flags, memory, error);
    if (!memory.on_host())
      return import_dma_buf_by_arm(context.handle, flags, memory, memory.object->descriptor, asks_consistency,
                                   error);
    return api.clImportMemoryARM(context.handle, flags, nullptr, memory.pointer(), narrow(memory.size),
                                 error);
  };
  create_memory_object(c, mem, refusal, [&](cl_int* error) {
    cl_mem handle = import(error);
    // A device without an IOMMU can import only physically contiguous memory.
    if (is_out_of_memory(*error)) c.skip("the driver cannot map this memory: %s", error_text(*error).c_str());
    return handle;
  });
  // The scope must wait for the buffer's destruction before it frees the imported memory.
  watch_destruction(c, mem);
  return mem;
}

Mem import_image(const Case& c, Importer importer, const Format& format, const Shape& shape,
                 const Window& rows) {
  // cl_khr_external_memory creates the image without a buffer. One is imported all the same, to skip the case
  // if the driver cannot map this memory at all.
  const Mem buffer = import_buffer(c, importer, rows.mem);
  if (importer == Importer::arm) {
    const Mem image = create_image(c, format, shape, CL_MEM_READ_WRITE, {buffer, {}, rows.row_pitch});
    image.object->content = &image.object->own_content;
    return image;
  }
  release(c, buffer);
  ImportProperties list(rows.mem);
  const Mem image = create_image(c, format, shape, CL_MEM_READ_WRITE, {{}, {}, rows.row_pitch},
                                 {{}, Creation::with_properties, true, nullptr, list.properties});
  list.driver_owns_descriptor = image.object->live;
  return image;
}

cl_int enqueue_acquire_or_release(const Command& command, Span<const Mem> list, bool acquires) {
  List<cl_mem, 4> handles;
  for (const Mem& mem : list) handles.add(mem.handle());
  return acquires ? command.enqueue(api.clEnqueueAcquireExternalMemObjectsKHR, handles.size(),
                                    command.keep_argument(handles))
                  : command.enqueue(api.clEnqueueReleaseExternalMemObjectsKHR, handles.size(),
                                    command.keep_argument(handles));
}

}  // namespace clmemtest
