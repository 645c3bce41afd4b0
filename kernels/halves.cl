// Copies 16-bit floats, converting them on one side with vload_half or vstore_half and on the other with integer
// arithmetic, so that two mistakes cannot cancel. The test data are normal numbers, so a half is a float with fewer bits.
#ifdef CLMEMTEST_CPU
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma clang diagnostic ignored "-Wpsabi"
#endif

ushort narrowed(float value) { return (as_uint(value) >> 16 & 0x8000) | (((as_uint(value) >> 13) - (112 << 10)) & 0x7fff); }
float widened(uint bits) { return as_float((bits & 0x8000) << 16 | ((bits & 0x7fff) + (112 << 10)) << 13); }

#define WIDTH(n)                                                                                   \
  case n:                                                                                          \
    if (stores && aligned) vstorea_half##n(vload##n(0, lanes), index, (global half*)to);           \
    else if (stores) vstore_half##n(vload##n(0, lanes), index, (global half*)to);                  \
    else if (aligned) vstore##n(vloada_half##n(index, (global const half*)from), 0, lanes);        \
    else vstore##n(vload_half##n(index, (global const half*)from), 0, lanes);                      \
    break;

// Copies vector `index` of `width` halves, from `skip` halves into the buffers. Vectors are `stride` halves apart.
kernel void convert_halves(global ushort* to, global const ushort* from, uint4 form, uint skip, uint index) {
  const uint width = form.x, stride = form.y, aligned = form.z, stores = form.w;
  float lanes[16];
  to += skip;
  from += skip;
  for (uint i = 0; i < width && stores; ++i) lanes[i] = widened(from[index * stride + i]);
  switch (width) {
    case 1:
      if (stores) vstore_half(lanes[0], index, (global half*)to);
      else lanes[0] = vload_half(index, (global const half*)from);
      break;
    WIDTH(2) WIDTH(3) WIDTH(4) WIDTH(8) WIDTH(16)
  }
  for (uint i = 0; i < width && !stores; ++i) to[index * stride + i] = narrowed(lanes[i]);
}
