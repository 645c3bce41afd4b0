#include "harness/objects/import.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "harness/objects/image.hpp"
#include "harness/objects/lifetime.hpp"

namespace clmemtest {
namespace {

// The properties of one import. They hold a descriptor that is the driver's if it succeeds.
class Handle : NonCopyable {
 public:
  explicit Handle(const Mem& dma_buf) : descriptor_(fcntl(dma_buf.object->descriptor, F_DUPFD_CLOEXEC, 3)) {
    properties[1] = descriptor_;
    name_handle(as_handle(), {"descriptor", dma_buf.object->name.number});
  }
  ~Handle() {
    count_reference(as_handle(), -1);
    if (!taken) close(descriptor_);
  }

  cl_mem_properties properties[3] = {ext::handle_dma_buf, 0, 0};
  bool taken = false;

 private:
  const void* as_handle() const {
    return reinterpret_cast<void*>(intptr_t{descriptor_});  // NOLINT(performance-no-int-to-ptr)
  }

  int descriptor_;
};

cl_mem import_by_khr(cl_context context, cl_mem_flags flags, const Mem& memory, cl_int* error) {
  Handle handle(memory);
  cl_mem mem = api.clCreateBufferWithProperties(context, handle.properties, flags, narrow(memory.size),
                                                nullptr, error);
  handle.taken = mem != nullptr;
  return mem;
}

cl_mem import_by_arm(cl_context context, cl_mem_flags flags, const Mem& memory, cl_int* error) {
  if (memory.on_host())
    return api.clImportMemoryARM(context, flags, nullptr, memory.pointer(), narrow(memory.size), error);
  const intptr_t properties[] = {ext::arm_import_type, ext::arm_type_dma_buf, 0};
  int descriptor = memory.object->descriptor;
  const Name name{"&descriptor", memory.object->name.number};
  name_memory(&descriptor, sizeof descriptor, name);
  cl_mem mem = api.clImportMemoryARM(context, flags, properties, &descriptor, narrow(memory.size), error);
  forget_memory(name);
  return mem;
}

}  // namespace

Mem import_buffer(const Case& c, Importer importer, const Mem& memory, cl_mem_flags flags, cl_int refusal) {
  const Mem mem = add_view(c, buffer_kind, memory, flags);
  create_memory_object(c, mem, refusal, [&](cl_int* error) {
    cl_mem handle = (importer == Importer::khr ? import_by_khr : import_by_arm)(c.queue->context->handle,
                                                                                flags, memory, error);
    // A device without an IOMMU takes only contiguous memory.
    if (is_out_of_memory(*error)) c.skip("the driver cannot map this memory: %s", error_text(*error).c_str());
    return handle;
  });
  // The memory has to outlive it.
  watch(c, mem);
  return mem;
}

Mem import_image(const Case& c, Importer importer, const Format& format, const Shape& shape,
                 const Window& rows) {
  // Khronos's extension needs no buffer, but one tells whether the driver can map the memory at all.
  const Mem buffer = import_buffer(c, importer, rows.mem);
  if (importer == Importer::arm) {
    const Mem image = create_image(c, format, shape, CL_MEM_READ_WRITE, {buffer, {}, rows.row_pitch});
    image.object->content = &image.object->own_content;
    return image;
  }
  release(c, buffer);
  Handle handle(rows.mem);
  const Mem image = create_image(c, format, shape, CL_MEM_READ_WRITE, {{}, {}, rows.row_pitch},
                                 {{}, Creation::with_properties, true, nullptr, handle.properties});
  handle.taken = image.object->live;
  return image;
}

cl_int enqueue_handover(const Command& command, Span<const Mem> list, bool acquires) {
  List<cl_mem, 4> handles;
  for (const Mem& mem : list) handles.add(mem.handle());
  return acquires ? command.enqueue(api.clEnqueueAcquireExternalMemObjectsKHR, handles.size(),
                                    command.keep_argument(handles))
                  : command.enqueue(api.clEnqueueReleaseExternalMemObjectsKHR, handles.size(),
                                    command.keep_argument(handles));
}

}  // namespace clmemtest
