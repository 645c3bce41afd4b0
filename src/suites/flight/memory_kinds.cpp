#include "suites/flight/memory_kinds.hpp"

#include "harness/objects/svm.hpp"

namespace clmemtest {

Shape shape_2d_of(u64 size) {
  const u64 width = min(size / pixel_size, 1024);
  return {CL_MEM_OBJECT_IMAGE2D, {width, size / pixel_size / width, 1}};
}

Mem make_memory(const Case& c, MemoryKind kind, u64 size) {
  const u64 needed = kind == MemoryKind::image        ? images
                     : kind == MemoryKind::coarse_svm ? svm_coarse
                     : kind == MemoryKind::fine_svm   ? svm_fine
                                                      : u64{0};
  if (!c.device.has(needed)) c.skip("%s", missing_capability_text(needed));
  switch (kind) {
    case MemoryKind::host: return host(c, size);
    case MemoryKind::buffer: return buffer(c, size);
    case MemoryKind::use_host_buffer: return buffer(c, size, use_host);
    case MemoryKind::alloc_host_buffer: return buffer(c, size, alloc_host);
    case MemoryKind::image: return image(c, pixel_format(), shape_2d_of(size));
    case MemoryKind::coarse_svm: return filled(c, blank_svm(c, size));
    default: return filled(c, blank_svm(c, size, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER));
  }
}

Mem seen_by_host(const Case& c, const Mem& mem) {
  if (mem.on_host() || !c.ok()) return mem;
  const Mem view = add_view(c, mapping_kind, mem, 0);
  view.object->data = mem.pointer();
  view.object->written_by = c.verdict.suspect;
  return view;
}

}  // namespace clmemtest
