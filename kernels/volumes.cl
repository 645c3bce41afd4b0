
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable

// Writes packed pixels of four unsigned channels into a box. `origin.w` is the size of a channel.
kernel void write_volume(write_only image3d_t image, global const uchar* pixels, uint4 range, uint4 origin,
                         uint4 box) {
  FOR_EACH_VECTOR(i, range) {
    const uint4 at = origin + (uint4)(i % box.x, i / box.x % box.y, i / box.x / box.y, 0);
    write_imageui(image, (int4)(as_int4(at).xyz, 0),
                  origin.w == 1   ? convert_uint4(vload4(i, pixels))
                  : origin.w == 2 ? convert_uint4(vload4(i, (global const ushort*)pixels))
                                  : vload4(i, (global const uint*)pixels));
  }
}
