
// Work-items draw tickets with an atomic function, and invert the mark of each. Two that get the same ticket
// leave another mark as it was. The cells start as zeros.
#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define ADD_LONG(space) case 9: return atom_add((volatile space ulong*)cell, 0xffffffffUL) / 0xffffffff;
#else
#define ADD_LONG(space)
#endif

// `own` is a ticket that no other call has. For `bits`, 32 items that are far apart share a cell.
#define DRAW(space)                                                                                \
  uint draw_##space(volatile space uint* cell, uint function, uint own, uint item, uint items) {   \
    uint seen = 0, guess;                                                                          \
    const uint words = (items + 31) / 32, bit = 1u << item / words;                                \
    switch (function) {                                                                            \
      case 0: return atomic_inc(cell);                                                             \
      case 1: return -atomic_dec(cell);                                                            \
      case 2: return atomic_add(cell, 257) / 257;                                                  \
      case 3: return -atomic_sub(cell, 257) / 257;                                                 \
      case 4: return atomic_xchg(cell, own + 1);                                                   \
      case 5:                                                                                      \
        do guess = seen, seen = atomic_cmpxchg(cell, guess, guess + 1);                            \
        while (seen != guess);                                                                     \
        break;                                                                                     \
      case 6:                                                                                      \
        do seen = atomic_max(cell, (guess = seen) + 1);                                            \
        while (seen != guess);                                                                     \
        break;                                                                                     \
      case 7:                                                                                      \
        do seen = -atomic_min((volatile space int*)cell, (int)~(guess = seen));                    \
        while (seen != guess);                                                                     \
        break;                                                                                     \
      case 8:                                                                                      \
        cell += item % words;                                                                      \
        seen = atomic_or(cell, bit);                                                               \
        seen |= ~atomic_xor(cell, bit);                                                            \
        seen |= atomic_xor(cell, bit);                                                             \
        seen |= ~atomic_and(cell, ~bit);                                                           \
        return seen & bit ? ~0u : own;                                                             \
      ADD_LONG(space)                                                                              \
    }                                                                                              \
    return seen;                                                                                   \
  }
DRAW(global)
DRAW(local)

// Each item draws `rounds` times. When all are done one more ticket is drawn, which shows what the cell was left
// with: in a group after a barrier, and else in a second launch that is `closing`.
kernel void draw_tickets(global uchar* marks, global uint* cells, local uint2* shared, uint function, uint rounds,
                         uint in_groups, uint closing) {
  const uint item = in_groups ? get_local_id(0) : get_global_id(0);
  const uint items = in_groups ? get_local_size(0) : get_global_size(0);
  const uint last = items * rounds;
  if (in_groups) marks += get_group_id(0) * (last + 1);
#define MARK(own) {                                                                            \
  const uint ticket = in_groups ? draw_local((local uint*)shared, function, own, item, items) \
                                : draw_global(cells, function, own, item, items);            \
  if (ticket <= last) marks[ticket] ^= 0xff;                                                 \
}
  shared[get_local_id(0)] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint turn = 0; turn < rounds && !closing; ++turn) MARK(item * rounds + turn)
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item == 0 && (in_groups || closing)) MARK(last)
}
