
// Each work-item moves one value. A type's number is its lanes, plus 100 times the size of a lane.
#define MARGIN 128
#ifdef LOOSELY
// The offset is 1, for which all memory has a margin.
#define VECTOR(n, T, to, from) \
  case sizeof(T) * 100 + n: vstore##n(vload##n(1, (from T*)source - n), 1, (to T*)target - n); break;
#define ODD(T, to, from) VECTOR(3, T, to, from)
#else
#define PLAIN(n, T, V, to, from) case sizeof(T) * 100 + n: *(to V*)target = *(from V*)source; break;
#define VECTOR(n, T, to, from) PLAIN(n, T, T##n, to, from)
#define ODD(T, to, from) PLAIN(1, T, T, to, from)
#endif
#define TYPES(T, to, from) \
  ODD(T, to, from) VECTOR(2, T, to, from) VECTOR(4, T, to, from) VECTOR(8, T, to, from) VECTOR(16, T, to, from)

#ifdef LONG
#define LONGS TYPES
typedef long16 Widest;
#else
#define LONGS(T, to, from)
typedef int16 Widest;
#endif

#define MOVE(to, into, from, out_of) {                                                              \
  to uchar* target = into;                                                                        \
  from const uchar* source = out_of;                                                              \
  switch (type) { TYPES(char, to, from) TYPES(short, to, from) TYPES(int, to, from) LONGS(long, to, from) } \
}
#define COPY(to, from) for (uint i = 0; i < stride; ++i) (to)[i] = (from)[i];

enum { GLOBAL, CONSTANT, LOCAL, PRIVATE };

// In local and private memory the item's `stride` bytes are copied in before, and out afterwards.
kernel void move_values(global uchar* to, global const uchar* from, constant uchar* table, local Widest* shared,
                        uint space, uint type, uint stride) {
  const uint at = MARGIN + get_global_id(0) * stride;
  local uchar* local_to = (local uchar*)shared + MARGIN + get_local_id(0) * stride;
  local uchar* local_from = local_to + get_local_size(0) * stride;
  to += at;
  from += at;
  if (space == GLOBAL) MOVE(global, to, global, from)
  if (space == CONSTANT) MOVE(global, to, constant, table + at)
  if (space == PRIVATE) {
    Widest own[6 * MARGIN / sizeof(Widest)];
    private uchar* own_to = (private uchar*)own + MARGIN + at % MARGIN;
    COPY(own_to, to) COPY(own_to + stride, from)
    MOVE(private, own_to, private, own_to + stride)
    COPY(to, own_to)
  }
  if (space == LOCAL) { COPY(local_to, to) COPY(local_from, from) }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (space == LOCAL) MOVE(local, local_to, local, local_from)
  barrier(CLK_LOCAL_MEM_FENCE);
  if (space == LOCAL) COPY(to, local_to)
}
