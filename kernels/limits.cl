
// Kernels with as many or as large arguments as a device must take. A build option selects one of them, so
// that a failure to build it does not affect the others.

#ifdef STRUCT_WORDS
typedef struct { uint words[STRUCT_WORDS]; } Largest;

kernel void largest_struct(global uint* to, Largest value) {
  for (uint i = 0; i < STRUCT_WORDS; ++i) to[i] = value.words[i];
}
#endif

// X4, X16 and X64 repeat a macro that many times, with a different suffix each time.
#define X4(each, n) each(n##0), each(n##1), each(n##2), each(n##3)
#define X16(each, n) X4(each, n##0), X4(each, n##1), X4(each, n##2), X4(each, n##3)
#define X64(each) X16(each, 0), X16(each, 1), X16(each, 2), X16(each, 3)

#ifdef PAIRS
#define PAIR(n) global uint *to##n, uint value##n
#define STORE(n) *to##n = value##n
kernel void most_arguments(X64(PAIR)) { X64(STORE); }
#endif

#ifdef CONSTANTS
#define CONSTANT(n) constant uint* from##n
#define APPEND(n) *to++ = from##n[index]
kernel void most_constants(global uint* to, uint index, X4(CONSTANT, 0), X4(CONSTANT, 1)) {
  X4(APPEND, 0), X4(APPEND, 1);
}
#endif
