// Images. As a Mem an image is its pixels, packed; a range of it must be a box.
#pragma once

#include "harness/objects/memory_object.hpp"

namespace clmemtest {

// The call just as given. `source` is host memory with its pitches, the buffer of a buffer image, or {}.
Mem create_image(const Case& c, const Format& format, const Shape& shape, cl_mem_flags flags,
                 const Window& source, const Creation& creation = {});
Mem blank_image(const Case& c, const Format& format, const Shape& shape,
                cl_mem_flags flags = CL_MEM_READ_WRITE);

// Each format that the device lists and whose layout is known, in an order that is the same on every device.
// A note names the others.
void for_each_image_format(Test& test, cl_mem_object_type type, cl_mem_flags access,
                           Callback<void(const Format&)> visit);

// Write, read or copy of pixels, or a copy between an image and a buffer.
cl_int enqueue_pixels(const Command& command, const Window& to, const Window& from, const Vec3& region);

}  // namespace clmemtest
