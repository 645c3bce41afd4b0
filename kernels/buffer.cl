
// Kernels for buffers and shared virtual memory.

// On a CPU a work-item has a contiguous run of vectors. It takes them a cache line (four vectors) at a time,
// which fills the widest registers.
#ifdef CLMEMTEST_CPU
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma clang diagnostic ignored "-Wpsabi"
#define TAKES_CACHE_LINE(i) (stride == 1 && i + 4 <= end)
#else
#define TAKES_CACHE_LINE(i) false
#endif

// A CPU's hardware prefetcher stops at the end of each page, so the next page is prefetched explicitly.
#if defined(CLMEMTEST_CPU) && (defined(__x86_64__) || defined(__aarch64__))
#define PREFETCH(line, direction) __builtin_prefetch((const void*)((size_t)(line) + (direction) * 4096), 0, 2)
#else
#define PREFETCH(line, direction)
#endif

uint16 pattern_line(uint4 pattern, uint kind, uint index) {
  uint16 x = (uint16)(index * 4) + (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  PATTERN_WORDS(x, pattern, kind);
  return x;
}

// vstore16 and vload16 are avoided here and below, because Clover's compiler aborts on them.
void store_line(global uint4* line, uint16 words) {
  line[0] = words.s0123;
  line[1] = words.s4567;
  line[2] = words.s89ab;
  line[3] = words.scdef;
}

void compare_line(Record* record, uint index, global const uint4* line, uint16 expected) {
  const uint16 got = (uint16)(line[0], line[1], line[2], line[3]);
  const uint16 bits = got ^ expected;
  const uint8 halves = bits.lo | bits.hi;
  const uint4 quarters = halves.lo | halves.hi;
  record->vectors += 4;
  if ((quarters.x | quarters.y | quarters.z | quarters.w) == 0) return;
  union {
    uint16 lines[2];
    uint words[32];
  } seen;
  seen.lines[0] = got;
  seen.lines[1] = bits;
  for (uint i = 0; i < 16; ++i) compare_word(record, index * 4 + i, seen.words[i], seen.words[16 + i]);
}

GROUPS_OF_ONE
kernel void pattern_fill_v1(global uint4* data, uint4 range, uint4 pattern, uint4 control) {
  data += wide(range.x, range.y);
  FOR_EACH_VECTOR(i, range) {
    if (TAKES_CACHE_LINE(i)) {
      PREFETCH(data + i, 1);
      store_line(data + i, pattern_line(pattern, control.x, i));
      i += 3;
    } else {
      data[i] = pattern_vector(pattern, control.x, i);
    }
  }
}

GROUPS_OF_ONE
kernel void pattern_check_v1(global const uint4* data, uint4 range, uint4 pattern, uint4 control,
                             global Record* records) {
  Record record;
  start_record(&record, control.y);
  data += wide(range.x, range.y);
  FOR_EACH_VECTOR(i, range) {
    if (TAKES_CACHE_LINE(i)) {
      PREFETCH(data + i, 1);
      compare_line(&record, i, data + i, pattern_line(pattern, control.x, i));
      i += 3;
    } else {
      compare_vector(&record, i, data[i], pattern_vector(pattern, control.x, i));
    }
  }
  store_record(records, &record);
}

// Checks the range `control.w` times. It is for timing a device on which one pass takes little longer than
// the launch.
GROUPS_OF_ONE
kernel void pattern_recheck_v1(global const uint4* data, uint4 range, uint4 pattern, uint4 control,
                               global Record* records) {
  Record record;
  start_record(&record, control.y);
  data += wide(range.x, range.y);
  for (uint pass = 0; pass < control.w; ++pass) {
    FOR_EACH_VECTOR(i, range) { compare_vector(&record, i, data[i], pattern_vector(pattern, control.x, i)); }
  }
  store_record(records, &record);
}

// Checks each vector and at once writes its complement. If `control.z` is set, it goes from the last vector
// to the first.
GROUPS_OF_ONE
kernel void pattern_invert_v1(global uint4* data, uint4 range, uint4 pattern, uint4 control,
                              global Record* records) {
  Record record;
  start_record(&record, control.y);
  data += wide(range.x, range.y);
  FOR_EACH_VECTOR(turn, range) {
    if (TAKES_CACHE_LINE(turn)) {
      const uint i = control.z != 0 ? range.z - 4 - turn : turn;
      PREFETCH(data + i, control.z != 0 ? -1 : 1);
      const uint16 expected = pattern_line(pattern, control.x, i);
      compare_line(&record, i, data + i, expected);
      store_line(data + i, ~expected);
      turn += 3;
    } else {
      const uint i = control.z != 0 ? range.z - 1 - turn : turn;
      const uint4 expected = pattern_vector(pattern, control.x, i);
      compare_vector(&record, i, data[i], expected);
      data[i] = ~expected;
    }
  }
  store_record(records, &record);
}

// Merges the records of many work-items into few, so that little goes back to the host.
kernel void fold_records_v1(global const Record* items, uint count, global Record* records) {
  Record record;
  start_record(&record, 0);
  for (uint i = get_global_id(0); i < count; i += get_global_size(0)) {
    record.token += items[i].token;
    record.vectors += items[i].vectors;
    record.wrong = add_sat(record.wrong, items[i].wrong);
    record.bits |= items[i].bits;
    if (items[i].first < record.first) {
      record.first = items[i].first;
      record.got = items[i].got;
    }
  }
  store_record(records, &record);
}

// `offsets` is the destination's offset and then the source's, each as a low and a high word.
kernel void copy_bytes_v1(global uchar* to, global const uchar* from, uint4 range, uint4 offsets) {
  to += wide(offsets.x, offsets.y);
  from += wide(offsets.z, offsets.w);
  FOR_EACH_VECTOR(i, range) { to[i] = from[i]; }
}

kernel void add_words_v1(global uint* sum, global const uint* a, global const uint* b, uint4 range, uint value) {
  FOR_EACH_VECTOR(i, range) { sum[i] = a[i] + b[i] + value; }
}

typedef struct Node {
  global struct Node* next;
  global uint* payload;
} Node;

// Walks a list that the host linked, and swaps each node's payload with a word of `words`.
kernel void follow_pointers_v1(global void* head, global uint* words, uint count) {
  if (get_global_id(0) != 0) return;
  global Node* node = (global Node*)head;
  for (uint i = 0; i < count; ++i, node = node->next) {
    const uint word = *node->payload;
    *node->payload = words[i];
    words[i] = word;
  }
}
