
// Kernels that move the pixels of an image to or from a buffer, in the image's own encoding.
//   format  the encoding below, bytes per channel, channels, and two bits for each channel's RGBA component
//   shape   the image's width and height
#ifdef __IMAGE_SUPPORT__

constant sampler_t exact = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

#define UNSIGNED 0
#define SIGNED 1
#define UNORM 2
#define SNORM 3
#define HALF 4
#define FLOAT 5

float norm_scale(uint4 format) { return (float)((1u << (8 * format.y - (format.x == SNORM))) - 1); }

// The loops over channels are not unrolled, since that doubles the compile time. A compiler ignores a pragma
// that it does not know.

// Encodes one pixel. `rgba` has its red, green, blue and alpha, as integers or as the bits of floats.
void store_pixel(global uchar* out, uint4 format, uint4 rgba) {
  uint values[4];
  vstore4(rgba, 0, values);
#pragma unroll 1
  for (uint channel = 0; channel < format.z; ++channel, out += format.y) {
    uint value = values[format.w >> 2 * channel & 3];
    if (format.x == UNORM || format.x == SNORM) value = (int)rint(as_float(value) * norm_scale(format));
    // The test data are normal numbers, so a half is a float with fewer bits.
    if (format.x == HALF) value = (value >> 16 & 0x8000) | (((value >> 13) - (112 << 10)) & 0x7fff);
    if (format.y == 1) *out = (uchar)value;
    if (format.y == 2) *(global ushort*)out = (ushort)value;
    if (format.y == 4) *(global uint*)out = value;
  }
}

uint4 load_pixel(global const uchar* in, uint4 format) {
  uint4 rgba = (uint4)(0);
#pragma unroll 1
  for (uint channel = 0; channel < format.z; ++channel, in += format.y) {
    uint value = format.y == 1 ? *in : format.y == 2 ? *(global const ushort*)in : *(global const uint*)in;
    const uint unused = 32 - 8 * format.y;
    if (format.x == SIGNED || format.x == SNORM) value = (int)(value << unused) >> unused;
    if (format.x == UNORM || format.x == SNORM) {
      // Adding a quarter step away from zero gives the same integer whether the device rounds or truncates.
      value = as_uint(((float)(int)value + ((int)value < 0 ? -0.25f : 0.25f)) / norm_scale(format));
    }
    if (format.x == HALF) value = (value & 0x8000) << 16 | ((value & 0x7fff) + (112 << 10)) << 13;
    const uint component = format.w >> 2 * channel & 3;
    rgba |= (uint4)(component == 0 ? value : 0, component == 1 ? value : 0,
                    component == 2 ? value : 0, component == 3 ? value : 0);
  }
  return rgba;
}

int4 coordinate_of(uint4 shape, uint index) {
  return (int4)(index % shape.x, index / shape.x % shape.y, index / shape.x / shape.y, 0);
}

#define READ_KERNEL(name, type, read)                                                                    \
  GROUPS_OF_ONE kernel void name(read_only type image, global uchar* pixels,                             \
                                 uint4 range, uint4 format, uint4 shape) {                               \
    FOR_EACH_VECTOR(i, range) {                                                                          \
      const int4 at = coordinate_of(shape, i);                                                           \
      uint4 rgba;                                                                                        \
      if (format.x == UNSIGNED) rgba = read(read_imageui);                                               \
      else if (format.x == SIGNED) rgba = as_uint4(read(read_imagei));                                   \
      else rgba = as_uint4(read(read_imagef));                                                           \
      store_pixel(pixels + i * format.y * format.z, format, rgba);                                       \
    }                                                                                                    \
  }

#define WRITE_KERNEL(name, type, coordinate)                                                                    \
  GROUPS_OF_ONE kernel void name(write_only type image, global const uchar* pixels,                             \
                                 uint4 range, uint4 format, uint4 shape) {                                      \
    FOR_EACH_VECTOR(i, range) {                                                                                 \
      const int4 at = coordinate_of(shape, i);                                                                  \
      const uint4 rgba = load_pixel(pixels + i * format.y * format.z, format);                                  \
      if (format.x == UNSIGNED) write_imageui(image, coordinate, rgba);                                         \
      else if (format.x == SIGNED) write_imagei(image, coordinate, as_int4(rgba));                              \
      else write_imagef(image, coordinate, as_float4(rgba));                                                    \
    }                                                                                                           \
  }

#define AT_X(function) function(image, exact, at.x)
#define AT_XY(function) function(image, exact, at.xy)
#define AT_XYZ(function) function(image, exact, at)
#define AT_INDEX(function) function(image, at.x)

READ_KERNEL(read_2d_v1, image2d_t, AT_XY)
WRITE_KERNEL(write_2d_v1, image2d_t, at.xy)

// Writing a 3D image takes an extension, and an embedded device may have no 3D images at all.
#ifndef CLMEMTEST_NO_3D_IMAGES
READ_KERNEL(read_3d_v1, image3d_t, AT_XYZ)
#endif

#if __OPENCL_C_VERSION__ >= 120
READ_KERNEL(read_1d_v1, image1d_t, AT_X)
WRITE_KERNEL(write_1d_v1, image1d_t, at.x)
READ_KERNEL(read_1d_buffer_v1, image1d_buffer_t, AT_INDEX)
WRITE_KERNEL(write_1d_buffer_v1, image1d_buffer_t, at.x)
READ_KERNEL(read_1d_array_v1, image1d_array_t, AT_XY)
WRITE_KERNEL(write_1d_array_v1, image1d_array_t, at.xy)
READ_KERNEL(read_2d_array_v1, image2d_array_t, AT_XYZ)
#ifndef CLMEMTEST_NO_2D_ARRAY_WRITES
WRITE_KERNEL(write_2d_array_v1, image2d_array_t, at)
#endif
#endif

#endif
