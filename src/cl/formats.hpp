// The memory layout of image formats, and the pixel values that each can hold exactly.
#pragma once

#include "base/pattern.hpp"
#include "cl/opencl.hpp"

namespace clmemtest {

struct Format {
  // How a channel is stored. kernels/pixels.cl uses the same numbers.
  enum Encoding : u8 { unsigned_int, signed_int, unorm, snorm, half, single, packed };

  cl_image_format id = {};
  Encoding encoding = unsigned_int;
  u8 pixel_bytes = 0;  // 0 if the core specification does not define the layout
  u8 channel_bytes = 0;
  u8 channels = 0;
  u8 lanes = 0;  // two bits for each channel in memory order: 0 is red, 1 green, 2 blue and 3 alpha

  bool srgb() const;
  Word name() const;
  // Restricts test data to values that every conforming device stores unchanged. That excludes NaN, infinity,
  // denormals, and the second encoding of -1.0 in the SNORM types.
  Mask mask() const;
  // Like mask(), for data that the device converts from or to floats. Only a few sRGB pixels survive that
  // exactly, and `choice` picks one of them.
  Mask converted_mask(u64 choice) const;
  // The fill colour that gives exactly this pixel.
  cl_uint4 colour_of(const u8* pixel) const;
};

Format format_of(cl_channel_order order, cl_channel_type type);
// Visits each format whose layout the core specification defines.
void for_each_known_format(Callback<void(const Format&)> visit);
// The name of a channel order or channel type, without its prefix CL_. Null if it is unknown.
const char* channel_name(cl_uint id);

}  // namespace clmemtest
