
// Arguments by value, with pointers between them. Each value is stored in a slot of 128 bytes, and so is the
// first byte that each pointer points to.
#define STORE(type, name) *(global type*)slots = name, slots += 128

#define VECTORS(T) T T##_1, global const uchar *T##_p, T##2 T##_2, T##3 T##_3, T##4 T##_4, T##8 T##_8, T##16 T##_16
#define STORE_VECTORS(T)                                                                                  \
  STORE(T, T##_1), STORE(uchar, *T##_p), STORE(T##2, T##_2), STORE(T##4, T##_3.xyzz), STORE(T##4, T##_4), \
      STORE(T##8, T##_8), STORE(T##16, T##_16)

typedef struct { char a[3]; } Odd;
typedef struct { float a; int b; float c; } Mixed;
typedef struct { char a; int4 b; } Padded;

kernel void narrow_values(global uchar* slots, VECTORS(char), VECTORS(short), VECTORS(int), VECTORS(float),
                          Odd odd, Mixed mixed, Padded padded) {
  STORE_VECTORS(char), STORE_VECTORS(short), STORE_VECTORS(int), STORE_VECTORS(float);
  STORE(Odd, odd), STORE(Mixed, mixed), STORE(int4, padded.b);
}

#ifdef LONG
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define WIDE(macro) macro(long), macro(double)
#else
#define WIDE(macro) macro(long), macro(ulong)
#endif
kernel void wide_values(global uchar* slots, WIDE(VECTORS)) { WIDE(STORE_VECTORS); }
#endif
