#include "suites/common/sites.hpp"

#include "harness/objects/svm.hpp"

namespace clmemtest {

Shape plane_of(u64 size) {
  const u64 width = min(size / pixel_size, 1024);
  return {CL_MEM_OBJECT_IMAGE2D, {width, size / pixel_size / width, 1}};
}

Mem memory_in(const Case& c, Site site, u64 size) {
  const u64 needed = site == Site::image        ? images
                     : site == Site::coarse_svm ? svm_coarse
                     : site == Site::fine_svm   ? svm_fine
                                                : u64{0};
  if (!c.device.has(needed)) c.skip("%s", lack_text(needed));
  switch (site) {
    case Site::host: return host(c, size);
    case Site::buffer: return buffer(c, size);
    case Site::use_host_buffer: return buffer(c, size, use_host);
    case Site::alloc_host_buffer: return buffer(c, size, alloc_host);
    case Site::image: return image(c, pixel_format(), plane_of(size));
    case Site::coarse_svm: return filled(c, blank_svm(c, size));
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
