#include "harness/mapping.hpp"

#include "harness/issue.hpp"
#include "harness/tracking.hpp"

namespace clmemtest {
namespace {

Phrase map_text(const char* place, const Word& amount, cl_map_flags flags, const Mem& mapping,
                const How& how) {
  constexpr const char* names[] = {"no flags", "READ", "WRITE", "READ|WRITE", "WRITE_INVALIDATE_REGION"};
  return Phrase("%s, %s, %s, %s, as %s", place, amount.c_str(),
                flags < count_of(names) ? names[flags] : Word("flags %#llx", static_cast<u64>(flags)).c_str(),
                blocking_text(how), mapping.name().c_str());
}

// Takes over the mapping even where the call was to fail.
cl_int adopt(const Mem& mapping, void* pointer, cl_int error) {
  mapping.object->data = static_cast<u8*>(pointer);
  mapping.object->live = pointer != nullptr && error == CL_SUCCESS;
  mapping.object->parent->was_mapped = true;
  return error;
}

void check_pointer(Test& t, const Mem& mapping, const Mem& mem, u64 offset) {
  const u8* host_pointer = mem.object->host_pointer;
  if (mapping.pointer() == nullptr)
    t.fail("mapping %s succeeded but returned NULL", mem.description().c_str());
  if (host_pointer != nullptr && mapping.pointer() != host_pointer + offset) {
    t.fail("mapping %s returned %p, which is not its host pointer plus %llu (%p)", mem.description().c_str(),
           static_cast<void*>(mapping.pointer()), offset, static_cast<const void*>(host_pointer + offset));
  }
}

void check_pitches(Test& t, const Mem& image, const Vec3& region, u64 row, u64 slice) {
  const Object& object = *image.object;
  const u64 width = region.x * object.format.pixel_bytes;
  const bool row_array = object.shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
  const bool overlap =
      row_array ? region.y > 1 && slice < width
                : (region.y > 1 && row < width) || (region.z > 1 && slice < row * (region.y - 1) + width);
  if (overlap)
    t.fail("mapping %s returned pitches %llu/%llu, too small for the region", image.description().c_str(),
           row, slice);
}

}  // namespace

Mem map(Test& t, const Mem& mem, cl_map_flags flags, const How& how) {
  if (t.ok() && mem.is(Object::image)) return map_pixels(t, mem.whole(), box_of(mem), flags, how);
  const Mem mapping = add_view(t, Object::mapping, mem, flags);
  const Phrase text = map_text(mem.name().c_str(), Word("%llu bytes", mem.size), flags, mapping, how);
  const size_t offset = t.narrow(mem.offset);
  const size_t size = t.narrow(mem.size);
  const bool done = submit(t, how, mem.is(Object::svm) ? "SVMMap" : "MapBuffer", text, [&](const Enqueue& e) {
    if (mem.is(Object::svm)) {
      return adopt(mapping, mem.pointer(),
                   api.clEnqueueSVMMap(e.queue, blocks(how), flags, mem.pointer(), size, e.wait_count,
                                       e.waits, e.event));
    }
    cl_int error = CL_SUCCESS;
    void* pointer = api.clEnqueueMapBuffer(e.queue, mem.handle(), blocks(how), flags, offset, size,
                                           e.wait_count, e.waits, e.event, &error);
    return adopt(mapping, pointer, error);
  });
  if (!done) return mapping;
  check_pointer(t, mapping, mem, mem.offset);
  if (flags == CL_MAP_WRITE_INVALIDATE_REGION) forget(t, mem);
  return mapping;
}

Mem map_pixels(Test& t, const Mem& image, const Box& box, cl_map_flags flags, const How& how) {
  const Mem mapping = add_view(t, Object::mapping,
                               image.part(0, box.region.volume() * image.object->format.pixel_bytes), flags);
  const Phrase text = map_text(Window{image, box.origin}.name().c_str(),
                               Word("region %s", vec_text(box.region).c_str()), flags, mapping, how);
  const Sizes origin(t, box.origin);
  const Sizes region(t, box.region);
  size_t row = 0;
  size_t slice = 0;
  const bool done = submit(t, how, "MapImage", text, [&](const Enqueue& e) {
    cl_int error = CL_SUCCESS;
    void* pointer = api.clEnqueueMapImage(e.queue, image.handle(), blocks(how), flags, origin.get(),
                                          region.get(), &row, &slice, e.wait_count, e.waits, e.event, &error);
    return adopt(mapping, pointer, error);
  });
  if (!done) return mapping;
  const Object& object = *image.object;
  check_pointer(t, mapping, image,
                object.host_layout.at(box.origin.y, box.origin.z) + box.origin.x * object.format.pixel_bytes);
  check_pitches(t, image, box.region, row, slice);
  mapping.object->box = box;
  mapping.object->host_layout = {0, object.shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? slice : row, slice};
  if (flags == CL_MAP_WRITE_INVALIDATE_REGION)
    for_each_row(image, box, [&](const Mem& pixels, u64, u64) { forget(t, pixels); });
  return mapping;
}

void unmap(Test& t, const Mem& mapping, const How& how) {
  if (!t.ok()) return;
  const Mem mem{mapping.object->parent};
  const Phrase text("%s", mapping.name().c_str());
  submit(t, how, mem.is(Object::svm) ? "SVMUnmap" : "UnmapMemObject", text, [&](const Enqueue& e) {
    const cl_int error =
        mem.is(Object::svm)
            ? api.clEnqueueSVMUnmap(e.queue, mapping.pointer(), e.wait_count, e.waits, e.event)
            : api.clEnqueueUnmapMemObject(e.queue, mem.handle(), mapping.pointer(), e.wait_count, e.waits,
                                          e.event);
    if (error == CL_SUCCESS) mapping.object->live = false;
    return error;
  });
  if (mapping.object->flags != CL_MAP_READ) mem.object->came_by = Route::map;
}

void for_each_stretch(const Mem& mem, Callback<void(u8*, const Mem&)> visit) {
  const Object& object = *mem.object;
  if (object.kind != Object::mapping || object.parent->kind != Object::image)
    return visit(mem.pointer(), mem);
  for_each_row({object.parent}, object.box,
               [&](const Mem& row, u64 y, u64 z) { visit(object.data + object.host_layout.at(y, z), row); });
}

}  // namespace clmemtest
