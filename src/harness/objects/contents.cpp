#include "harness/objects/contents.hpp"

namespace clmemtest {
namespace {

// A range that goes beyond its object is a bug in the test. It is reported as such, or the driver would get
// the blame.
bool trackable(const Case& c, const Mem& mem) {
  if (c.ok() && mem.offset + mem.size > mem.object->size)
    c.fail(Rule::test_can_run, "the test itself overruns %s", mem.description().c_str());
  return c.ok();
}

void check_room(const Case& c, bool had_room) {
  if (!had_room)
    c.fail(Rule::test_can_run, "the test's data is in more than %zu pieces, which the harness cannot track",
           Content::most_ranges);
}

void track_rows(const Case& c, const Mem& to, Layout to_layout, const Mem& from, Layout from_layout,
                const Vec3& bytes) {
  for (u64 z = 0; z < bytes.z; ++z) {
    for (u64 y = 0; y < bytes.y; ++y) {
      track_copy(c, {to.object, to_layout.at(y, z) - to.object->base, bytes.x},
                 {from.object, from_layout.at(y, z) - from.object->base, bytes.x});
    }
  }
}

}  // namespace

void track(const Case& c, const Mem& to, const Source& source) {
  if (trackable(c, to)) check_room(c, to.object->content->set(to.position(), to.size, source));
}

void forget(const Case& c, const Mem& mem) {
  if (trackable(c, mem)) check_room(c, mem.object->content->forget(mem.position(), mem.size));
}

void track_copy(const Case& c, const Mem& to, const Mem& from) {
  if (!trackable(c, to.part(0, from.size)) || !trackable(c, from)) return;
  check_room(c, to.object->content->copy(to.position(), *from.object->content, from.position(), from.size));
  mark_written(c, to, from.on_host() ? Path::transfer : Path::copy);
}

void mark_written(const Case& c, const Mem& mem, Path path) {
  mem.object->write_path = path;
  mem.root().object->written_by = c.verdict.suspect;
}

void track_rect(const Case& c, const Window& to, const Window& from, const Vec3& region) {
  track_rows(c, to.mem, to.layout(region), from.mem, from.layout(region), region);
}

Layout host_layout(const Window& window, const Object& image, const Vec3& region) {
  Layout layout = window.layout({region.x * image.format.pixel_bytes, region.y, region.z});
  // We count the layers of a 1D array as rows, but OpenCL steps through them by the slice pitch.
  if (image.shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY && window.slice_pitch != 0)
    layout.row = window.slice_pitch;
  return layout;
}

void track_pixels(const Case& c, const Window& to, const Window& from, const Vec3& region) {
  const Object& image = *(to.mem.is(image_kind) ? to : from).mem.object;
  track_rows(c, to.mem, host_layout(to, image, region), from.mem, host_layout(from, image, region),
             {region.x * image.format.pixel_bytes, region.y, region.z});
}

void for_each_row(const Mem& image, const Box& box, Callback<void(const Mem&, u64, u64)> visit) {
  const Layout layout = image.object->pixel_layout(box.origin);
  for (u64 z = 0; z < box.region.z; ++z) {
    for (u64 y = 0; y < box.region.y; ++y) {
      visit({image.object, layout.at(y, z) - image.object->base,
             box.region.x * image.object->format.pixel_bytes},
            y, z);
    }
  }
}

}  // namespace clmemtest
