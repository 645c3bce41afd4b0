// Images. A Mem addresses an image as if its pixels were tightly packed, and a range of it must be a box; see
// box_of().
#pragma once

#include "harness/objects/memory_object.hpp"

namespace clmemtest {

// Creates an image with exactly these arguments. `source` is the host_ptr with its pitches, or the buffer
// that the image is created from, or {} for neither.
Mem create_image(const Case& c, const Format& format, const Shape& shape, cl_mem_flags flags,
                 const Window& source, const Creation& creation = {});
Mem blank_image(const Case& c, const Format& format, const Shape& shape,
                cl_mem_flags flags = CL_MEM_READ_WRITE);

bool lists_format(const Context& context, cl_mem_object_type type, cl_mem_flags access, const Format& format);
// Visits each format that the device supports and whose layout we know, in an order that is the same on every
// device. The formats that are left out are named in a note.
void for_each_image_format(Test& test, cl_mem_object_type type, cl_mem_flags access,
                           Callback<void(const Format&)> visit);

// Makes the driver call that writes, reads or copies pixels, or copies between an image and a buffer. Tests
// use copy_pixels().
cl_int enqueue_pixels(const Command& command, const Window& to, const Window& from, const Vec3& region);

}  // namespace clmemtest
