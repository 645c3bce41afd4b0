// The memory commands. Each picks the OpenCL call by the kinds of its operands, and updates what the
// destination should hold. All go to Test::queue.
#pragma once

#include "harness/how.hpp"
#include "harness/tracking.hpp"

namespace clmemtest {

// Write, read, copy or SVM copy of all of `from` to the start of `to`. In an image, a range must be a box.
void copy(Test& t, const Mem& to, const Mem& from, const How& how = plainly);
// The same by cl_amd_copy_buffer_p2p.
void copy_to_peer(Test& t, const Mem& to, const Mem& from, const How& how = plainly);
// Write, read or copy of a rectangle of bytes.
void copy_rect(Test& t, const Window& to, const Window& from, const Vec3& region, const How& how = plainly);
// Write, read or copy of pixels, or a copy between an image and a buffer.
void copy_pixels(Test& t, const Window& to, const Window& from, const Vec3& region, const How& how = plainly);

// Fills a buffer or SVM with the first `pattern_size` bytes of `pattern`.
void fill(Test& t, const Mem& to, const Pattern& pattern, u32 pattern_size, const How& how = plainly);
// Fills with the first pixel of `pattern`, which must have the format's converted mask.
void fill_pixels(Test& t, const Mem& image, const Box& box, const Pattern& pattern, const How& how = plainly);

// Memory objects, or ranges of SVM.
void migrate(Test& t, Span<const Mem> list, cl_mem_migration_flags flags, const How& how = plainly);
void migrate(Test& t, const Mem& mem, cl_mem_migration_flags flags, const How& how = plainly);

}  // namespace clmemtest
