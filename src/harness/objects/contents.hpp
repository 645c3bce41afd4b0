// Updating the expected contents of memory. Nothing here calls the driver.
#pragma once

#include "harness/objects/kind.hpp"

namespace clmemtest {

// From now on `to` is expected to hold the bytes of `source`.
void track(const Case& c, const Mem& to, const Source& source);
// From now on the contents of `mem` are unknown.
void forget(const Case& c, const Mem& mem);
// These three give the destination the expected contents of the source, as the command of that name would.
void track_copy(const Case& c, const Mem& to, const Mem& from);
void track_rect(const Case& c, const Window& to, const Window& from, const Vec3& region);
void track_pixels(const Case& c, const Window& to, const Window& from, const Vec3& region);
// Notes by which path `mem` was written, so that it is checked by another. The latest command gets the blame
// if wrong data is found there.
void mark_written(const Case& c, const Mem& mem, Path path);

// Where the pixels of `region` lie in `window`, which may be an image, a buffer or host memory. `image` gives
// the pixel size and the image type.
Layout host_layout(const Window& window, const Object& image, const Vec3& region);
// Visits each row of the box as a range of the image, with its y and z within the box.
void for_each_row(const Mem& image, const Box& box, Callback<void(const Mem&, u64, u64)> visit);

}  // namespace clmemtest
