// The memory commands. Each picks the OpenCL call by the kinds of its operands, and updates what the
// destination should hold.
#pragma once

#include "harness/enqueue/options.hpp"
#include "harness/objects/contents.hpp"

namespace clmemtest {

// Write, read or copy of all of `from` to the start of `to`. In an image, a range must be a box.
void copy(const Case& c, const Mem& to, const Mem& from, const EnqueueOptions& options = default_options);
// The same by cl_amd_copy_buffer_p2p.
void copy_to_peer(const Case& c, const Mem& to, const Mem& from,
                  const EnqueueOptions& options = default_options);
// Write, read or copy of a rectangle of bytes.
void copy_rect(const Case& c, const Window& to, const Window& from, const Vec3& region,
               const EnqueueOptions& options = default_options);
// Write, read or copy of pixels, or a copy between an image and a buffer.
void copy_pixels(const Case& c, const Window& to, const Window& from, const Vec3& region,
                 const EnqueueOptions& options = default_options);

// Fills linear memory with the first `pattern_size` bytes of `pattern`.
void fill(const Case& c, const Mem& to, const Pattern& pattern, u32 pattern_size,
          const EnqueueOptions& options = default_options);
// Fills with the first pixel of `pattern`, which must have the format's converted mask.
void fill_pixels(const Case& c, const Mem& image, const Box& box, const Pattern& pattern,
                 const EnqueueOptions& options = default_options);

// All of the list are memory objects, or of one other kind.
void migrate(const Case& c, Span<const Mem> list, cl_mem_migration_flags flags,
             const EnqueueOptions& options = default_options);
void migrate(const Case& c, const Mem& mem, cl_mem_migration_flags flags,
             const EnqueueOptions& options = default_options);

}  // namespace clmemtest
