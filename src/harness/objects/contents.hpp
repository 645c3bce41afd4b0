// Changes to what memory is expected to hold. Nothing here calls the driver.
#pragma once

#include "harness/objects/kind.hpp"

namespace clmemtest {

void track(const Case& c, const Mem& to, const Source& source);
void forget(const Case& c, const Mem& mem);
void track_copy(const Case& c, const Mem& to, const Mem& from);
void track_rect(const Case& c, const Window& to, const Window& from, const Vec3& region);
void track_pixels(const Case& c, const Window& to, const Window& from, const Vec3& region);
// Notes the path, and the latest command as the one to blame for wrong data there.
void mark_written(const Case& c, const Mem& mem, Path path);

// Where the pixels of `region` lie in the memory of `window`.
Layout host_layout(const Window& window, const Object& image, const Vec3& region);
// Visits each row of the box as a range of the image, with its y and z within the box.
void for_each_row(const Mem& image, const Box& box, Callback<void(const Mem&, u64, u64)> visit);

}  // namespace clmemtest
