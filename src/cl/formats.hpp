// How image formats lie in memory.
#pragma once

#include "base/pattern.hpp"
#include "cl/opencl.hpp"

namespace clmemtest {

struct Format {
  // kernels/pixels.cl has the same numbers.
  enum Encoding : u8 { unsigned_int, signed_int, unorm, snorm, half, single, packed };

  cl_image_format id = {};
  Encoding encoding = unsigned_int;
  u8 pixel_bytes = 0;  // 0 for a format whose layout the core specification does not settle
  u8 channel_bytes = 0;
  u8 channels = 0;
  u8 lanes = 0;  // two bits per channel: red, green, blue or alpha

  bool srgb() const;
  Word name() const;
  // Data that every conforming device stores unchanged: no NaN, infinity, denormal or second -1.0.
  Mask mask() const;
  // The same for data that a device converts from or to floats. `choice` picks among the few exact sRGB
  // values.
  Mask converted_mask(u64 choice) const;
  // The fill colour that gives exactly this pixel.
  cl_uint4 colour_of(const u8* pixel) const;
};

Format format_of(cl_channel_order order, cl_channel_type type);
// Each format whose layout is settled.
void for_each_known_format(Callback<void(const Format&)> visit);
// Of a channel order or type, without its prefix CL_. Null if unknown.
const char* channel_name(cl_uint id);

}  // namespace clmemtest
