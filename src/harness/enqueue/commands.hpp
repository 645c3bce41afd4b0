// The commands that copy, fill and migrate memory. Each function chooses the OpenCL call by the kinds of its
// operands, and updates the expected contents of the destination.
#pragma once

#include "harness/enqueue/options.hpp"
#include "harness/objects/contents.hpp"

namespace clmemtest {

// Writes, reads or copies all of `from` to the start of `to`. A range of an image must be a box; see
// box_of().
void copy(const Case& c, const Mem& to, const Mem& from, const EnqueueOptions& options = default_options);
// Like copy(), but with clEnqueueCopyBufferP2PAMD.
void copy_to_peer(const Case& c, const Mem& to, const Mem& from,
                  const EnqueueOptions& options = default_options);
// Writes, reads or copies a rectangle of bytes.
void copy_rect(const Case& c, const Window& to, const Window& from, const Vec3& region,
               const EnqueueOptions& options = default_options);
// Writes, reads or copies pixels, or copies between an image and a buffer.
void copy_pixels(const Case& c, const Window& to, const Window& from, const Vec3& region,
                 const EnqueueOptions& options = default_options);

// Fills a buffer, SVM or USM with the first `pattern_size` bytes of `pattern`.
void fill(const Case& c, const Mem& to, const Pattern& pattern, u32 pattern_size,
          const EnqueueOptions& options = default_options);
// Fills a box of an image with the first pixel of `pattern`, whose mask must be the format's
// converted_mask().
void fill_pixels(const Case& c, const Mem& image, const Box& box, const Pattern& pattern,
                 const EnqueueOptions& options = default_options);

// The entries of the list must all be memory objects, or all SVM, or be a single USM allocation.
void migrate(const Case& c, Span<const Mem> list, cl_mem_migration_flags flags,
             const EnqueueOptions& options = default_options);
void migrate(const Case& c, const Mem& mem, cl_mem_migration_flags flags,
             const EnqueueOptions& options = default_options);

}  // namespace clmemtest
