
// Each work-item inverts its byte of a 3D grid. The grid's first byte has the global ID `first_id` (a low and
// a high word) in each dimension. A work-item whose IDs and sizes contradict each other does nothing, so its
// byte stays wrong.
kernel void invert_items_v1(global uchar* grid, uint4 extent, uint4 first_id) {
  const uint extents[] = {extent.x, extent.y, extent.z};
  size_t index = 0;
  for (int d = 2; d >= 0; --d) {
    const size_t within = get_group_id(d) * get_local_size(d) + get_local_id(d);
    const size_t at = get_global_id(d) - (d < get_work_dim() ? wide(first_id.x, first_id.y) : 0);
    if (at >= extents[d] || get_global_id(d) != get_global_offset(d) + within ||
        get_global_size(d) != get_num_groups(d) * get_local_size(d))
      return;
    index = index * extents[d] + at;
  }
  grid[index] ^= 0xff;
}

// A store between an early return and a loop, whose conditions are the same for all work-items. Compilers for
// CPUs split a kernel at such places, and some then repeat or lose the store.
kernel void invert_once_v1(global uint* words, global uint* row, uint returns_early, uint width) {
  if (returns_early) return;
  words[get_global_id(0)] ^= ~0u;
  for (uint i = 0; i < width; ++i) row[i] = i;
}
