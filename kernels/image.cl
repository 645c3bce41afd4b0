
// The pattern kernels for 2D images of four 32-bit integers, where a pixel is one vector.
#ifdef __IMAGE_SUPPORT__

constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

// The range starts at a column and a row.
int2 place_in_rows(uint4 range, uint index, uint width) {
  return (int2)((range.x + index) % width, range.y + (range.x + index) / width);
}

kernel void image_fill_v1(write_only image2d_t image, uint4 range, uint4 pattern, uint4 control) {
  const uint width = get_image_width(image);
  FOR_EACH_VECTOR(i, range) {
    write_imageui(image, place_in_rows(range, i, width), pattern_vector(pattern, control.x, i));
  }
}

kernel void image_check_v1(read_only image2d_t image, uint4 range, uint4 pattern, uint4 control,
                           global Record* records) {
  const uint width = get_image_width(image);
  Record record;
  start_record(&record, control.y);
  FOR_EACH_VECTOR(i, range) {
    const uint4 got = read_imageui(image, nearest, place_in_rows(range, i, width));
    compare_vector(&record, i, got, pattern_vector(pattern, control.x, i));
  }
  store_record(records, &record);
}

#endif
