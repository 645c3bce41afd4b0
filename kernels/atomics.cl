
// Work-items draw numbered tickets from a counter with an atomic function, and invert the byte of each ticket
// in `marks`. If two get the same ticket, some byte is not inverted exactly once. The counters start as
// zeros.
#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define ADD_LONG(space) case ADD_64: return atom_add((volatile space ulong*)counter, 0xffffffffUL) / 0xffffffff;
#else
#define ADD_LONG(space)
#endif

// In the order of `functions` in kernel_access.cpp.
enum { INC, DEC, ADD, SUB, XCHG, CMPXCHG, MAXIMUM, MINIMUM, BITS, ADD_64 };

// Draws one ticket. `unique` is a number that no other call has. BITS tests the bitwise functions: 32
// work-items that are far apart each own one bit of a counter, and get `unique` if their bit always had the
// value that they left in it.
#define DRAW(space)                                                                                    \
  uint draw_##space(volatile space uint* counter, uint function, uint unique, uint item, uint items) { \
    uint seen = 0, guess;                                                                              \
    const uint words = (items + 31) / 32, bit = 1u << item / words;                                    \
    switch (function) {                                                                                \
      case INC: return atomic_inc(counter);                                                            \
      case DEC: return -atomic_dec(counter);                                                           \
      case ADD: return atomic_add(counter, 257) / 257;                                                 \
      case SUB: return -atomic_sub(counter, 257) / 257;                                                \
      case XCHG: return atomic_xchg(counter, unique + 1);                                              \
      case CMPXCHG:                                                                                    \
        do guess = seen, seen = atomic_cmpxchg(counter, guess, guess + 1);                             \
        while (seen != guess);                                                                         \
        break;                                                                                         \
      case MAXIMUM:                                                                                    \
        do seen = atomic_max(counter, (guess = seen) + 1);                                             \
        while (seen != guess);                                                                         \
        break;                                                                                         \
      case MINIMUM:                                                                                    \
        do seen = -atomic_min((volatile space int*)counter, (int)~(guess = seen));                     \
        while (seen != guess);                                                                         \
        break;                                                                                         \
      case BITS:                                                                                       \
        counter += item % words;                                                                       \
        seen = atomic_or(counter, bit);                                                                \
        seen |= ~atomic_xor(counter, bit);                                                             \
        seen |= atomic_xor(counter, bit);                                                              \
        seen |= ~atomic_and(counter, ~bit);                                                            \
        return seen & bit ? ~0u : unique;                                                              \
      ADD_LONG(space)                                                                                  \
    }                                                                                                  \
    return seen;                                                                                       \
  }
DRAW(global)
DRAW(local)

// Each work-item draws `rounds` tickets. When all are done one more is drawn, which shows the counter's final
// value. In local memory that happens after a barrier, and in global memory in a second launch with
// `is_last_launch`.
kernel void draw_tickets(global uchar* marks, global uint* counters, local uint2* shared, uint function, uint rounds,
                         uint in_local_memory, uint is_last_launch) {
  const uint item = in_local_memory ? get_local_id(0) : get_global_id(0);
  const uint items = in_local_memory ? get_local_size(0) : get_global_size(0);
  const uint last = items * rounds;
  if (in_local_memory) marks += get_group_id(0) * (last + 1);
#define MARK(unique) {                                                                                 \
  const uint ticket = in_local_memory ? draw_local((local uint*)shared, function, unique, item, items) \
                                      : draw_global(counters, function, unique, item, items);          \
  if (ticket <= last) marks[ticket] ^= 0xff;                                                           \
}
  shared[get_local_id(0)] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint round = 0; round < rounds && !is_last_launch; ++round) MARK(item * rounds + round)
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item == 0 && (in_local_memory || is_last_launch)) MARK(last)
}
