
// Each work-item copies one value of the given type, within or from the given address space. A type's number
// is 100 times the size of a component, plus the number of components.
#define MARGIN 128
#ifdef BY_VLOAD
// vloadn and vstoren get the offset 1 from a pointer one vector earlier. Every array has a MARGIN in front
// for that.
#define VECTOR(n, T, to, from) \
  case sizeof(T) * 100 + n: vstore##n(vload##n(1, (from T*)source - n), 1, (to T*)target - n); break;
#define SCALAR_OR_3(T, to, from) VECTOR(3, T, to, from)
#else
#define PLAIN(n, T, V, to, from) case sizeof(T) * 100 + n: *(to V*)target = *(from V*)source; break;
#define VECTOR(n, T, to, from) PLAIN(n, T, T##n, to, from)
#define SCALAR_OR_3(T, to, from) PLAIN(1, T, T, to, from)
#endif
#define TYPES(T, to, from) \
  SCALAR_OR_3(T, to, from) VECTOR(2, T, to, from) VECTOR(4, T, to, from) VECTOR(8, T, to, from) VECTOR(16, T, to, from)

#ifdef LONG
#define LONGS TYPES
typedef long16 Widest;
#else
#define LONGS(T, to, from)
typedef int16 Widest;
#endif

#define MOVE(to, into, from, out_of) {                                                                      \
  to uchar* target = into;                                                                                  \
  from const uchar* source = out_of;                                                                        \
  switch (type) { TYPES(char, to, from) TYPES(short, to, from) TYPES(int, to, from) LONGS(long, to, from) } \
}
#define COPY(to, from) for (uint i = 0; i < stride; ++i) (to)[i] = (from)[i];

enum { GLOBAL, CONSTANT, LOCAL, PRIVATE };

// For local and private memory, the work-item's `stride` bytes are copied there byte by byte beforehand, and
// back afterwards.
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
    Widest private_copy[6 * MARGIN / sizeof(Widest)];
    private uchar* private_to = (private uchar*)private_copy + MARGIN + at % MARGIN;
    COPY(private_to, to) COPY(private_to + stride, from)
    MOVE(private, private_to, private, private_to + stride)
    COPY(to, private_to)
  }
  if (space == LOCAL) { COPY(local_to, to) COPY(local_from, from) }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (space == LOCAL) MOVE(local, local_to, local, local_from)
  barrier(CLK_LOCAL_MEM_FENCE);
  if (space == LOCAL) COPY(to, local_to)
}
