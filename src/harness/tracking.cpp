#include "harness/tracking.hpp"

namespace clmemtest {
namespace {

// A range that leaves its object is a mistake in the test, and would otherwise blame the driver.
bool trackable(Test& t, const Mem& mem) {
  if (t.ok() && mem.offset + mem.size > mem.object->size)
    t.fail("the test itself overruns %s", mem.description().c_str());
  return t.ok();
}

void account(Test& t, bool had_room) {
  if (!had_room)
    t.fail("the test's data is in more than %zu pieces, which the harness cannot track",
           Content::most_ranges);
}

void track_rows(Test& t, const Mem& to, Layout to_layout, const Mem& from, Layout from_layout,
                const Vec3& bytes) {
  for (u64 z = 0; z < bytes.z; ++z) {
    for (u64 y = 0; y < bytes.y; ++y) {
      track_copy(t, {to.object, to_layout.at(y, z) - to.object->base, bytes.x},
                 {from.object, from_layout.at(y, z) - from.object->base, bytes.x});
    }
  }
}

}  // namespace

void track(Test& t, const Mem& to, const Source& source) {
  if (trackable(t, to)) account(t, to.object->content->set(to.position(), to.size, source));
}

void forget(Test& t, const Mem& mem) {
  if (trackable(t, mem)) account(t, mem.object->content->forget(mem.position(), mem.size));
}

void track_copy(Test& t, const Mem& to, const Mem& from) {
  if (!trackable(t, to.part(0, from.size)) || !trackable(t, from)) return;
  account(t, to.object->content->copy(to.position(), *from.object->content, from.position(), from.size));
  to.object->came_by = from.on_host() ? Route::transfer : Route::copy;
}

void track_rect(Test& t, const Window& to, const Window& from, const Vec3& region) {
  track_rows(t, to.mem, to.layout(region), from.mem, from.layout(region), region);
}

Layout host_layout(const Window& window, const Object& image, const Vec3& region) {
  Layout layout = window.layout({region.x * image.format.pixel_bytes, region.y, region.z});
  // The rows of a 1D array are its slices.
  if (image.shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY && window.slice_pitch != 0)
    layout.row = window.slice_pitch;
  return layout;
}

void track_pixels(Test& t, const Window& to, const Window& from, const Vec3& region) {
  const Object& image = *(to.mem.is(Object::image) ? to : from).mem.object;
  track_rows(t, to.mem, host_layout(to, image, region), from.mem, host_layout(from, image, region),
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
