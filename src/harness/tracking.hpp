// Changes to what memory is expected to hold. Nothing here calls the driver.
#pragma once

#include "harness/test.hpp"

namespace clmemtest {

void track(Test& t, const Mem& to, const Source& source);
void forget(Test& t, const Mem& mem);
void track_copy(Test& t, const Mem& to, const Mem& from);
void track_rect(Test& t, const Window& to, const Window& from, const Vec3& region);
void track_pixels(Test& t, const Window& to, const Window& from, const Vec3& region);

// Where the pixels of `region` lie in the memory of `window`.
Layout host_layout(const Window& window, const Object& image, const Vec3& region);
// Visits each row of the box as a range of the image, with its y and z within the box.
void for_each_row(const Mem& image, const Box& box, Callback<void(const Mem&, u64, u64)> visit);

}  // namespace clmemtest
