
// The pattern kernels for 2D images of four 32-bit integers, where a pixel is one vector.
#ifdef __IMAGE_SUPPORT__

constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

// The range starts at a column and a row. Within the row of the `last` place, a CPU is spared the division.
int2 next_place(int2 last, uint stride, uint4 range, uint index, uint width) {
  if (last.x + stride < width) return (int2)(last.x + stride, last.y);
  return (int2)((range.x + index) % width, range.y + (range.x + index) / width);
}

kernel void image_fill_v1(write_only image2d_t image, uint4 range, uint4 pattern, uint4 control) {
  const uint width = get_image_width(image);
  int2 place = (int2)(width, 0);
  FOR_EACH_VECTOR(i, range) {
    place = next_place(place, stride, range, i, width);
    write_imageui(image, place, pattern_vector(pattern, control.x, i));
  }
}

kernel void image_check_v1(read_only image2d_t image, uint4 range, uint4 pattern, uint4 control,
                           global Record* records) {
  const uint width = get_image_width(image);
  Record record;
  start_record(&record, control.y);
  int2 place = (int2)(width, 0);
  FOR_EACH_VECTOR(i, range) {
    place = next_place(place, stride, range, i, width);
    const uint4 got = read_imageui(image, nearest, place);
    compare_vector(&record, i, got, pattern_vector(pattern, control.x, i));
  }
  store_record(records, &record);
}

#endif
