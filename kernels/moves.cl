// Copies that go through the caches which a plain global pointer does not meet: those for constants and images.
// `offsets` holds the destination's and, third, the source's, in bytes or in pixels of four 32-bit integers.

kernel void copy_constant(global uchar* to, constant uchar* from, uint4 range, uint4 offsets) {
  FOR_EACH_VECTOR(i, range) { to[offsets.x + i] = from[offsets.z + i]; }
}

#if defined(__IMAGE_SUPPORT__) && __OPENCL_C_VERSION__ >= 120

#define PLACE(image, index) (int2)((index) % get_image_width(image), (index) / get_image_width(image))

kernel void load_plane(global uint4* to, read_only image2d_t from, uint4 range, uint4 offsets) {
  FOR_EACH_VECTOR(i, range) { to[offsets.x + i] = read_imageui(from, PLACE(from, offsets.z + i)); }
}

kernel void store_plane(write_only image2d_t to, global const uint4* from, uint4 range, uint4 offsets) {
  FOR_EACH_VECTOR(i, range) { write_imageui(to, PLACE(to, offsets.x + i), from[offsets.z + i]); }
}

kernel void load_line(global uint4* to, read_only image1d_buffer_t from, uint4 range, uint4 offsets) {
  FOR_EACH_VECTOR(i, range) { to[offsets.x + i] = read_imageui(from, (int)(offsets.z + i)); }
}

kernel void store_line(write_only image1d_buffer_t to, global const uint4* from, uint4 range, uint4 offsets) {
  FOR_EACH_VECTOR(i, range) { write_imageui(to, (int)(offsets.x + i), from[offsets.z + i]); }
}

#ifndef CLMEMTEST_NO_3D_IMAGES

// The range may go on beyond the last slice.
kernel void sample_volume(global float4* to, read_only image3d_t from, sampler_t sampler, uint4 range) {
  const uint width = get_image_width(from);
  const uint height = get_image_height(from);
  FOR_EACH_VECTOR(i, range) {
    to[i] = read_imagef(from, sampler, (float4)(i % width, i / width % height, i / width / height, 0) + 0.5f);
  }
}

kernel void measure_images(global uint* sides, read_only image1d_buffer_t line, read_only image2d_array_t layers,
                              read_only image3d_t volume) {
  sides[0] = get_image_width(line);
  sides[1] = get_image_width(layers);
  sides[2] = get_image_height(layers);
  sides[3] = get_image_array_size(layers);
  sides[4] = get_image_width(volume);
  sides[5] = get_image_height(volume);
  sides[6] = get_image_depth(volume);
}

#endif
#endif
