// The data patterns of src/base/pattern.cpp, and the record that a checking kernel returns. This file is put
// in front of every other kernel file.
//
// The kernels that go into a saved kernel binary are OpenCL C 1.1 without 64-bit integers, atomics or
// extensions. Their names end in a version, such as _v1. Give a kernel a new version when its arguments or
// its meaning change, so that an older binary is never run with the wrong ones.

// Each pattern kernel takes the same three arguments after its object.
//   range    the first 16-byte vector (a low and a high word), how many there are, and how many per work-item
//   pattern  the two keys of the data (start, salt), a mask to AND it with (keep), and one to XOR it with (flip)
//   control  the pattern's kind, the token for the record, and whether to go downwards

// Replaces the word indices in the vector `x` by the pattern's words. `kind` is 0 for random data, 1 for
// addresses and 2 for a walking bit. The masks `keep` and `flip` are applied last.
#define PATTERN_WORDS(x, pattern, kind)          \
  if (kind == 0) {                               \
    x = x * 0x9e3779b1u + pattern.x;             \
    x ^= x >> 16;                                \
    x = (x + pattern.y) * 0xc2b2ae35u;           \
    x ^= x >> 16;                                \
  } else if (kind == 1) {                        \
    x = (x + pattern.x) ^ pattern.y;             \
  } else {                                       \
    x = (x - x + 1u) << ((x + pattern.x) & 31u); \
  }                                              \
  x = (x & pattern.z) ^ pattern.w

uint4 pattern_vector(uint4 pattern, uint kind, uint index) {
  uint4 x = (uint4)(index * 4) + (uint4)(0, 1, 2, 3);
  PATTERN_WORDS(x, pattern, kind);
  return x;
}

// Loops over this work-item's share of the range. In work-groups of one, as on a CPU, the share is
// contiguous. Otherwise the work-items interleave, so that together they go through the memory in order.
#define FOR_EACH_VECTOR(i, range)                                                                    \
  for (uint contiguous = get_local_size(0) == 1, stride = contiguous ? 1 : (uint)get_global_size(0), \
            i = (uint)get_global_id(0) * (contiguous ? range.w : 1),                                 \
            end = contiguous ? min(i + range.w, range.z) : range.z;                                  \
       i < end; i += stride)

// For a kernel that on a CPU runs in work-groups of one. The hint keeps Intel's compiler from vectorizing it across
// work-items, which would take three quarters of the time of the build.
#ifdef CLMEMTEST_CPU
#define GROUPS_OF_ONE __attribute__((vec_type_hint(uint4)))
#else
#define GROUPS_OF_ONE
#endif

// Joins two words into a size_t. It shifts twice, because size_t may have only 32 bits.
size_t wide(uint low, uint high) { return (size_t)high << 16 << 16 | low; }

// What one work-item has checked. The host poisons it before the launch, so it also proves that the kernel
// ran.
typedef struct {
  uint token;    // the token of `control`; folding the records sums it over the work-items
  uint vectors;  // how many were compared
  uint wrong;    // how many bytes were wrong
  uint bits;   // a mask of the bits that were wrong in any word
  uint first;  // the first wrong word, counted from the start of the dispatch
  uint got;    // the value of that word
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
