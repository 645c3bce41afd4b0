// Copying bytes between any two kinds of memory, by methods that use different engines and caches of a
// device.
#pragma once

#include "suites/common/suite.hpp"

namespace clmemtest {

// The images of these copies have pixels of four 32-bit integers, which can hold any bytes.
constexpr u64 pixel_size = 16;
Format pixel_format();

// Two kernels of arg_images.cpp. They are in kernels/copy_methods.cl, which saves building another program.
extern const KernelId sample_volume;
extern const KernelId measure_images;

enum class CopyMethod : u8 {
  command,          // a write, read or copy command
  rect,             // the rect form of that command, for a single row
  kernel,           // a kernel with two global pointers, or with one and an image
  constant_kernel,  // a kernel that reads through a constant pointer
};

// Whether the device can copy between these two by this method. Finding out may build a program.
bool can_copy_by(const Case& c, CopyMethod method, const Mem& to, const Mem& from);
// Copies all of `from` to the start of `to`, or skips the case if the device cannot. If one side is an image,
// both ranges must be whole pixels, and the image's range must be a box.
void copy_by(const Case& c, CopyMethod method, const Mem& to, const Mem& from, const EnqueueOptions& options);
// Fills a buffer, SVM or USM with a pattern of `pattern_size` bytes, or an image with one pixel.
void fill_any(const Case& c, const Mem& to, const Pattern& pattern, u32 pattern_size,
              const EnqueueOptions& options);

}  // namespace clmemtest
