#include "harness/enqueue/mapping.hpp"

#include "harness/enqueue/submit.hpp"
#include "harness/objects/contents.hpp"
#include "harness/objects/host.hpp"

namespace clmemtest {
namespace {

// If the driver returns a mapping, it is unmapped at the end of the scope, even if the call should have
// failed.
bool enqueue_map(const Case& c, const Mem& mem, const Mem& mapping, const EnqueueOptions& options) {
  Object& object = *mapping.object;
  const bool done = submit(c, options, [&](const Command& command) {
    // SVM is mapped at its own address, and keeps its name.
    if (mem.handle() != nullptr) name_next_result(object.name);
    const cl_int error = mem.kind().map(command, mem, object);
    object.live = object.data != nullptr && error == CL_SUCCESS;
    mem.object->was_mapped = true;
    return error;
  });
  object.host_accessible = true;
  object.written_by = c.verdict.suspect;
  if (done && object.data == nullptr)
    c.fail(Rule::call_returns_result, "mapping %s succeeded but returned NULL", mem.description().c_str());
  return done && c.ok();
}

// Names the mapping and, for an object with CL_MEM_USE_HOST_PTR, checks that it starts `offset` bytes after
// the host pointer. `extent` is the distance from its first byte to its end.
void check_and_name(const Case& c, const Mem& mem, const Mem& mapping, u64 offset, u64 extent) {
  if (const u8* host_pointer = mem.object->host_pointer) {
    trace("same %s %s", mapping.name().c_str(), place_of(host_pointer + offset).c_str());
    if (mapping.pointer() != host_pointer + offset) {
      c.fail(Rule::map_gives_host_pointer,
             "mapping %s returned %p, which is not its host pointer plus %llu (%p)",
             mem.description().c_str(), static_cast<void*>(mapping.pointer()), offset,
             static_cast<const void*>(host_pointer + offset));
    }
  }
  if (mem.handle() != nullptr)
    name_memory(mapping.pointer(), extent, mapping.object->name, Trait::mapped_pointer);
}

}  // namespace

// Before OpenCL 1.2, the contents of a mapping for CL_MAP_WRITE alone are undefined.
bool shows_contents(const Case& c, cl_map_flags flags) {
  return (flags & CL_MAP_READ) != 0 || (flags == CL_MAP_WRITE && c.device.claimed_version >= 120);
}

Mem map(const Case& c, const Mem& mem, cl_map_flags flags, const EnqueueOptions& options) {
  if (c.ok() && mem.is(image_kind)) return map_pixels(c, mem.whole(), box_of(mem), flags, options);
  const Mem mapping = add_view(c, mapping_kind, mem, flags);
  if (!enqueue_map(c, mem, mapping, options)) return mapping;
  check_and_name(c, mem, mapping, mem.offset, mem.size);
  if (!shows_contents(c, flags)) forget(c, mem);
  return mapping;
}

Mem map_pixels(const Case& c, const Mem& image, const Box& box, cl_map_flags flags,
               const EnqueueOptions& options) {
  const Object& object = *image.object;
  const Vec3& region = box.region;
  const Mem mapping =
      add_view(c, mapping_kind, image.part(0, region.volume() * object.format.pixel_bytes), flags);
  mapping.object->box = box;
  if (!enqueue_map(c, image, mapping, options)) return mapping;

  const Layout& layout = mapping.object->host_layout;
  const u64 width = region.x * object.format.pixel_bytes;
  trace("pitches mapping%u %llu %llu", mapping.object->name.number, layout.row, layout.slice);
  check_and_name(c, image, mapping,
                 object.host_layout.at(box.origin.y, box.origin.z) + box.origin.x * object.format.pixel_bytes,
                 layout.at(region.y - 1, region.z - 1) + width);
  if ((region.y > 1 && layout.row < width) ||
      (region.z > 1 && layout.slice < layout.row * (region.y - 1) + width)) {
    c.fail(Rule::map_gives_room, "mapping %s returned pitches %llu/%llu, too small for the region",
           image.description().c_str(), layout.row, layout.slice);
  }
  if (!shows_contents(c, flags))
    for_each_row(image, box, [&](const Mem& pixels, u64, u64) { forget(c, pixels); });
  return mapping;
}

void unmap(const Case& c, const Mem& mapping, const EnqueueOptions& options) {
  if (!c.ok()) return;
  Object& object = *mapping.object;
  submit(c, options, [&](const Command& command) {
    const cl_int error = object.parent->kind->unmap(command, mapping);
    object.live = error != CL_SUCCESS;
    if (!object.live) forget_memory(object.name);
    return error;
  });
  if (object.flags != CL_MAP_READ) mark_written(c, {object.parent}, Path::map);
}

void for_each_host_range(const Mem& mem, Callback<void(u8*, const Mem&)> visit) {
  const Object& object = *mem.object;
  if (!mem.is(mapping_kind) || object.parent->kind != &image_kind) return visit(mem.pointer(), mem);
  for_each_row({object.parent}, object.box,
               [&](const Mem& row, u64 y, u64 z) { visit(object.data + object.host_layout.at(y, z), row); });
}

}  // namespace clmemtest
