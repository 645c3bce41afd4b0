// The data patterns of src/base/pattern.cpp, and the record that a checking kernel returns.
//
// All kernels are OpenCL C 1.1 without 64-bit integers, atomics, barriers or extensions. A kernel's name ends
// in the version of its arguments and meaning, so that a saved binary is never run under another contract.

// Each pattern kernel takes the same three arguments after its object.
//   range    where the dispatch starts (two words), its 16-byte vectors, and the vectors per work-item
//   pattern  start, salt, keep, flip
//   control  the pattern's kind, the token for the record, and whether to go downwards

// Turns the indices of words into their values, in a vector of any width.
#define SHAPE_WORDS(x, pattern, kind)    \
  if (kind == 0) {                       \
    x = x * 0x9e3779b1u + pattern.x;     \
    x ^= x >> 16;                        \
    x = (x + pattern.y) * 0xc2b2ae35u;   \
    x ^= x >> 16;                        \
  } else if (kind == 1) {                \
    x = (x + pattern.x) ^ pattern.y;     \
  } else {                               \
    x = (x - x + 1u) << ((x + pattern.x) & 31u); \
  }                                      \
  x = (x & pattern.z) ^ pattern.w

uint4 pattern_vector(uint4 pattern, uint kind, uint index) {
  uint4 x = (uint4)(index * 4) + (uint4)(0, 1, 2, 3);
  SHAPE_WORDS(x, pattern, kind);
  return x;
}

// On a CPU a group has one work-item, which takes one stretch. On a GPU all items take turns, so that together
// they go through the memory in order.
#define FOR_EACH_VECTOR(i, range)                                                          \
  for (uint alone = get_local_size(0) == 1, stride = alone ? 1 : (uint)get_global_size(0), \
            i = (uint)get_global_id(0) * (alone ? range.w : 1),                            \
            end = alone ? min(i + range.w, range.z) : range.z;                             \
       i < end; i += stride)

// Two shifts, because size_t may have only 32 bits.
size_t wide(uint low, uint high) { return (size_t)high << 16 << 16 | low; }

typedef struct {
  uint token;    // summed over the work-items
  uint vectors;  // how many were compared
  uint wrong;    // bytes
  uint bits;
  uint first;  // the first wrong word, counted from the start of the dispatch
  uint got;
} Record;

void start_record(Record* record, uint token) {
  record->token = token;
  record->vectors = 0;
  record->wrong = 0;
  record->bits = 0;
  record->first = 0xffffffffu;
  record->got = 0;
}

void compare_word(Record* record, uint index, uint got, uint bits) {
  if (bits == 0) return;
  record->wrong += ((bits & 0xff) != 0) + ((bits & 0xff00) != 0) + ((bits & 0xff0000) != 0) + (bits >> 24 != 0);
  record->bits |= bits;
  if (index < record->first) {
    record->first = index;
    record->got = got;
  }
}

void compare_vector(Record* record, uint index, uint4 got, uint4 expected) {
  const uint4 bits = got ^ expected;
  record->vectors += 1;
  if ((bits.x | bits.y | bits.z | bits.w) == 0) return;
  compare_word(record, index * 4, got.x, bits.x);
  compare_word(record, index * 4 + 1, got.y, bits.y);
  compare_word(record, index * 4 + 2, got.z, bits.z);
  compare_word(record, index * 4 + 3, got.w, bits.w);
}

void store_record(global Record* records, const Record* record) {
  global Record* out = records + get_global_id(0);
  out->token = record->token;
  out->vectors = record->vectors;
  out->wrong = record->wrong;
  out->bits = record->bits;
  out->first = record->first;
  out->got = record->got;
}
