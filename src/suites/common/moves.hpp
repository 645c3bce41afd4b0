// Moving bytes between memory of any two kinds, by each of a device's engines and through each of its caches.
#pragma once

#include "suites/common/suite.hpp"

namespace clmemtest {

// All images here have pixels of four 32-bit integers, which hold any bytes.
constexpr u64 pixel_size = 16;
Format pixel_format();

// In the file of the kernels that move() runs.
extern const KernelId sample_volume;
extern const KernelId measure_images;

enum class Way : u8 {
  copy,      // a write, read or copy
  rect,      // the same as a rectangle of one row
  kernel,    // with global pointers, or with an image on one side
  constant,  // a kernel whose source is a constant pointer
};

// Whether the device has that way between these two. It may build a kernel.
bool can_move(const Case& c, Way way, const Mem& to, const Mem& from);
// All of `from` to the start of `to`, or a skip. With an image, both are whole pixels, and a box in the
// image.
void move(const Case& c, Way way, const Mem& to, const Mem& from, const EnqueueOptions& options);
// Fills linear memory with a pattern of `pattern_size` bytes, and an image with a pixel.
void fill_any(const Case& c, const Mem& to, const Pattern& pattern, u32 pattern_size,
              const EnqueueOptions& options);

}  // namespace clmemtest
