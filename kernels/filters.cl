// Reads images that consist of 4 x 2 x 2 blocks of equal pixels, each block at its centre. The coordinates are moved by
// `shift` times the image's size, and are divided by that size if they are to be `normalized`. Work-item i stores the
// results for block i in three arrays of 16.
kernel void sample_blocks(global uchar4* to, read_only image2d_t flat, read_only image3d_t volume,
                          read_only image2d_array_t layers, sampler_t sampler, uint normalized, uint shift) {
  const uint i = get_global_id(0);
  const float4 size = (float4)(32, 16, 16, 1);
  float4 at = (float4)(i % 4, i / 4 % 2, i / 8, 0) * 8 + 4 + (float)shift * size;
  if (normalized) at /= size;
  to[i] = convert_uchar4_sat_rte(255 * read_imagef(flat, sampler, at.xy));
  to[16 + i] = convert_uchar4_sat_rte(255 * read_imagef(volume, sampler, (float4)(at.xyz, 0)));
  to[32 + i] = convert_uchar4_sat_rte(255 * read_imagef(layers, sampler, (float4)(at.xy, i / 8, 0)));
}
