
// Inverts the byte of each work-item in a volume, whose corner has the ID `corner` in each dimension. An item
// whose IDs disagree with each other does nothing.
kernel void invert_items_v1(global uchar* volume, uint4 extent, uint4 corner) {
  const uint sides[] = {extent.x, extent.y, extent.z};
  size_t index = 0;
  for (int d = 2; d >= 0; --d) {
    const size_t within = get_group_id(d) * get_local_size(d) + get_local_id(d);
    const size_t at = get_global_id(d) - (d < get_work_dim() ? wide(corner.x, corner.y) : 0);
    if (at >= sides[d] || get_global_id(d) != get_global_offset(d) + within ||
        get_global_size(d) != get_num_groups(d) * get_local_size(d))
      return;
    index = index * sides[d] + at;
  }
  volume[index] ^= 0xff;
}

// A store between a return and a loop, both the same for all items. CPU drivers cut a kernel apart at such places.
kernel void invert_once_v1(global uint* words, global uint* row, uint stops, uint width) {
  if (stops) return;
  words[get_global_id(0)] ^= ~0u;
  for (uint i = 0; i < width; ++i) row[i] = i;
}
