// Copies through a device's constant cache and its image caches, which a plain global pointer does not use.
// `offsets.x` is the destination's offset and `offsets.z` the source's, in bytes or in pixels of four 32-bit
// integers.

kernel void copy_constant(global uchar* to, constant uchar* from, uint4 range, uint4 offsets) {
  FOR_EACH_VECTOR(i, range) { to[offsets.x + i] = from[offsets.z + i]; }
}

#if defined(__IMAGE_SUPPORT__) && __OPENCL_C_VERSION__ >= 120

#define COORDINATE(image, index) (int2)((index) % get_image_width(image), (index) / get_image_width(image))

kernel void load_2d_image(global uint4* to, read_only image2d_t from, uint4 range, uint4 offsets) {
  FOR_EACH_VECTOR(i, range) { to[offsets.x + i] = read_imageui(from, COORDINATE(from, offsets.z + i)); }
}

kernel void store_2d_image(write_only image2d_t to, global const uint4* from, uint4 range, uint4 offsets) {
  FOR_EACH_VECTOR(i, range) { write_imageui(to, COORDINATE(to, offsets.x + i), from[offsets.z + i]); }
}

kernel void load_buffer_image(global uint4* to, read_only image1d_buffer_t from, uint4 range, uint4 offsets) {
  FOR_EACH_VECTOR(i, range) { to[offsets.x + i] = read_imageui(from, (int)(offsets.z + i)); }
}

kernel void store_buffer_image(write_only image1d_buffer_t to, global const uint4* from, uint4 range, uint4 offsets) {
  FOR_EACH_VECTOR(i, range) { write_imageui(to, (int)(offsets.x + i), from[offsets.z + i]); }
}

#ifndef CLMEMTEST_NO_3D_IMAGES

// Reads each pixel of a 3D image through the sampler. The range may continue beyond the last slice.
kernel void sample_volume(global float4* to, read_only image3d_t from, sampler_t sampler, uint4 range) {
  const uint width = get_image_width(from);
  const uint height = get_image_height(from);
  FOR_EACH_VECTOR(i, range) {
    to[i] = read_imagef(from, sampler, (float4)(i % width, i / width % height, i / width / height, 0) + 0.5f);
  }
}

// Stores the sizes that the image functions report.
kernel void measure_images(global uint* extents, read_only image1d_buffer_t line, read_only image2d_array_t layers,
                              read_only image3d_t volume) {
  extents[0] = get_image_width(line);
  extents[1] = get_image_width(layers);
  extents[2] = get_image_height(layers);
  extents[3] = get_image_array_size(layers);
  extents[4] = get_image_width(volume);
  extents[5] = get_image_height(volume);
  extents[6] = get_image_depth(volume);
}

#endif
#endif
