
// Arguments by value. Each is stored in a slot of its own, and so is the first byte behind each pointer.
#define KEEP(type, name) *(global type*)slots = name, slots += 128

#define VECTORS(T) T T##_1, global const uchar *T##_p, T##2 T##_2, T##3 T##_3, T##4 T##_4, T##8 T##_8, T##16 T##_16
#define KEEP_VECTORS(T) \
  KEEP(T, T##_1), KEEP(uchar, *T##_p), KEEP(T##2, T##_2), KEEP(T##4, T##_3.xyzz), KEEP(T##4, T##_4), \
      KEEP(T##8, T##_8), KEEP(T##16, T##_16)

typedef struct { char a[3]; } Odd;
typedef struct { float a; int b; float c; } Mixed;
typedef struct { char a; int4 b; } Padded;

kernel void narrow_values(global uchar* slots, VECTORS(char), VECTORS(short), VECTORS(int), VECTORS(float),
                          Odd odd, Mixed mixed, Padded padded) {
  KEEP_VECTORS(char), KEEP_VECTORS(short), KEEP_VECTORS(int), KEEP_VECTORS(float);
  KEEP(Odd, odd), KEEP(Mixed, mixed), KEEP(int4, padded.b);
}

#ifdef LONG
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define WIDE(macro) macro(long), macro(double)
#else
#define WIDE(macro) macro(long), macro(ulong)
#endif
kernel void wide_values(global uchar* slots, WIDE(VECTORS)) { WIDE(KEEP_VECTORS); }
#endif
