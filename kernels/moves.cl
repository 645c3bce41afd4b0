// Copies that go through the caches which a plain global pointer does not meet: those for constants and images.
// `offsets` holds the destination's and, third, the source's, in bytes or in pixels of four 32-bit integers.

kernel void copy_constant_v1(global uchar* to, constant uchar* from, uint4 range, uint4 offsets) {
  FOR_EACH_VECTOR(i, range) { to[offsets.x + i] = from[offsets.z + i]; }
}

#if defined(__IMAGE_SUPPORT__) && __OPENCL_C_VERSION__ >= 120

#define PLACE(image, index) (int2)((index) % get_image_width(image), (index) / get_image_width(image))

kernel void load_plane_v1(global uint4* to, read_only image2d_t from, uint4 range, uint4 offsets) {
  FOR_EACH_VECTOR(i, range) { to[offsets.x + i] = read_imageui(from, PLACE(from, offsets.z + i)); }
}

kernel void store_plane_v1(write_only image2d_t to, global const uint4* from, uint4 range, uint4 offsets) {
  FOR_EACH_VECTOR(i, range) { write_imageui(to, PLACE(to, offsets.x + i), from[offsets.z + i]); }
}

kernel void load_line_v1(global uint4* to, read_only image1d_buffer_t from, uint4 range, uint4 offsets) {
  FOR_EACH_VECTOR(i, range) { to[offsets.x + i] = read_imageui(from, (int)(offsets.z + i)); }
}

kernel void store_line_v1(write_only image1d_buffer_t to, global const uint4* from, uint4 range, uint4 offsets) {
  FOR_EACH_VECTOR(i, range) { write_imageui(to, (int)(offsets.x + i), from[offsets.z + i]); }
}

#endif
