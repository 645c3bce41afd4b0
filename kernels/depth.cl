// Like the kernels of pixels.cl, for depth images, whose one channel is a float or has 16 normalized bits.
#pragma OPENCL EXTENSION cl_khr_depth_images : enable

constant sampler_t exact = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

void store_depth(global uchar* pixels, uint index, uint bytes, float depth) {
  if (bytes == 4) ((global float*)pixels)[index] = depth;
  else ((global ushort*)pixels)[index] = (ushort)rint(depth * 65535.0f);
}

// Adding a quarter step gives the same integer whether the device rounds or truncates.
float load_depth(global const uchar* pixels, uint index, uint bytes) {
  return bytes == 4 ? ((global const float*)pixels)[index] : (((global const ushort*)pixels)[index] + 0.25f) / 65535.0f;
}

int4 place_of(uint4 shape, uint index) {
  return (int4)(index % shape.x, index / shape.x % shape.y, index / shape.x / shape.y, 0);
}

kernel void read_depth(read_only image2d_depth_t image, global uchar* pixels, uint4 range, uint4 format, uint4 shape) {
  FOR_EACH_VECTOR(i, range) { store_depth(pixels, i, format.y, read_imagef(image, exact, place_of(shape, i).xy)); }
}

kernel void write_depth(write_only image2d_depth_t image, global const uchar* pixels, uint4 range, uint4 format,
                        uint4 shape) {
  FOR_EACH_VECTOR(i, range) { write_imagef(image, place_of(shape, i).xy, load_depth(pixels, i, format.y)); }
}

kernel void read_depth_array(read_only image2d_array_depth_t image, global uchar* pixels, uint4 range, uint4 format,
                             uint4 shape) {
  FOR_EACH_VECTOR(i, range) { store_depth(pixels, i, format.y, read_imagef(image, exact, place_of(shape, i))); }
}

kernel void write_depth_array(write_only image2d_array_depth_t image, global const uchar* pixels, uint4 range,
                              uint4 format, uint4 shape) {
  FOR_EACH_VECTOR(i, range) { write_imagef(image, place_of(shape, i), load_depth(pixels, i, format.y)); }
}
