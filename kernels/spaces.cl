
// Data that passes through local, constant and private memory.
#ifndef DECLARED_WORDS
#define DECLARED_WORDS 16
#endif
#define FOR_EACH_SHARE(i, turn, count) \
  for (uint i = (get_local_id(0) + turn) % get_local_size(0); i < count; i += get_local_size(0))

// A group's words go into a local array and on into a local argument. Each word is loaded, inverted and stored
// by three different work-items.
kernel void through_local_v1(global uint* to, global const uint* from, uint words, local uint* given) {
  local uint declared[DECLARED_WORDS];
#define CELL(i) *(i < DECLARED_WORDS ? declared + i : given + (i - DECLARED_WORDS))
  const size_t start = get_group_id(0) * words;
  FOR_EACH_SHARE(i, 0, words) CELL(i) = from[start + i];
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_EACH_SHARE(i, get_local_size(0) / 2, words) CELL(i) ^= ~0u;
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_EACH_SHARE(i, 1, words) to[start + i] = CELL(i);
}

// No compiler can keep the array in registers, or do without it.
kernel void through_private_v1(global uint* to, global const uint* from, uint turn) {
  uint cells[512];
  const size_t start = get_global_id(0) * 512;
  for (uint i = 0; i < 512; ++i) cells[i ^ turn] = from[start + (i ^ turn)];
  barrier(CLK_GLOBAL_MEM_FENCE);
  for (uint i = 0; i < 512; ++i) to[start + i] = ~cells[i];
}

#define COUNT4(n) n, n + 1, n + 2, n + 3
#define COUNT16(n) COUNT4(n), COUNT4(n + 4), COUNT4(n + 8), COUNT4(n + 12)
constant uint counting[64] = {COUNT16(0), COUNT16(16), COUNT16(32), COUNT16(48)};

// The first words come from the program's own table.
kernel void from_constant_v1(global uint* to, constant uint* from, uint4 range, uint own) {
  FOR_EACH_VECTOR(i, range) to[i] = i < own ? counting[i] : from[i];
}
