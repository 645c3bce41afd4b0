
// Data that passes through local, constant and private memory.
#ifndef DECLARED_WORDS
#define DECLARED_WORDS 16
#endif
// Loops over this work-item's share of `count` words. Another `turn` gives each word to another work-item.
#define FOR_EACH_SHARE(i, turn, count) \
  for (uint i = (get_local_id(0) + turn) % get_local_size(0); i < count; i += get_local_size(0))

// A work-group's words fill a declared local array, and continue in a local argument. Each word is loaded,
// inverted and stored by three different work-items, with barriers in between.
kernel void through_local_v1(global uint* to, global const uint* from, uint words, local uint* argument) {
  local uint declared[DECLARED_WORDS];
#define LOCAL_WORD(i) *(i < DECLARED_WORDS ? declared + i : argument + (i - DECLARED_WORDS))
  const size_t start = get_group_id(0) * words;
  FOR_EACH_SHARE(i, 0, words) LOCAL_WORD(i) = from[start + i];
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_EACH_SHARE(i, get_local_size(0) / 2, words) LOCAL_WORD(i) ^= ~0u;
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_EACH_SHARE(i, 1, words) to[start + i] = LOCAL_WORD(i);
}

// The array is indexed by an argument and read after a barrier, so a compiler can neither keep it in
// registers nor remove it.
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

// Copies from constant memory. The first `table_words` come from the program's own table instead.
kernel void from_constant_v1(global uint* to, constant uint* from, uint4 range, uint table_words) {
  FOR_EACH_VECTOR(i, range) to[i] = i < table_words ? counting[i] : from[i];
}
