
// The pattern kernels for 2D images of four 32-bit integers, where a pixel is one vector.
#ifdef __IMAGE_SUPPORT__

constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

// The coordinate of pixel `index` of the range, which starts at column range.x of row range.y. While the
// pixel is in the same row as the `last` one, this needs no division, which is slow on a CPU.
int2 next_coordinate(int2 last, uint stride, uint4 range, uint index, uint width) {
  if (last.x + stride < width) return (int2)(last.x + stride, last.y);
  return (int2)((range.x + index) % width, range.y + (range.x + index) / width);
}

kernel void image_fill_v1(write_only image2d_t image, uint4 range, uint4 pattern, uint4 control) {
  const uint width = get_image_width(image);
  int2 coordinate = (int2)(width, 0);
  FOR_EACH_VECTOR(i, range) {
    coordinate = next_coordinate(coordinate, stride, range, i, width);
    write_imageui(image, coordinate, pattern_vector(pattern, control.x, i));
  }
}

kernel void image_check_v1(read_only image2d_t image, uint4 range, uint4 pattern, uint4 control,
                           global Record* records) {
  const uint width = get_image_width(image);
  Record record;
  start_record(&record, control.y);
  int2 coordinate = (int2)(width, 0);
  FOR_EACH_VECTOR(i, range) {
    coordinate = next_coordinate(coordinate, stride, range, i, width);
    const uint4 got = read_imageui(image, nearest, coordinate);
    compare_vector(&record, i, got, pattern_vector(pattern, control.x, i));
  }
  store_record(records, &record);
}

#endif
