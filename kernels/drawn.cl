// A kernel whose twelve parameters are chosen by build options: -DKn gives the kind of parameter n, and -DTn its type.
// Each launch appends an entry to the log, with a slot of 128 bytes for each parameter. The first slot of the log
// counts the entries. A launch has one work-item.

#define DECLARE_VALUE(T, name) T name
#define DECLARE_GLOBAL(T, name) global const T* name
#define DECLARE_CONSTANT(T, name) constant T* name
#define DECLARE_LOCAL(T, name) volatile local T* name
#define DECLARE_IMAGE(T, name) read_only image2d_t name

// Local memory is written before any is read, so that arguments which overlap show.
#define WRITE_VALUE(name, n)
#define WRITE_GLOBAL(name, n)
#define WRITE_CONSTANT(name, n)
#define WRITE_LOCAL(name, n) name[0] = name[1] = n + 1
#define WRITE_IMAGE(name, n)

#define READ_VALUE(T, name) name
#define READ_GLOBAL(T, name) name ? name[1] : (T)(0)
#define READ_CONSTANT(T, name) name ? name[1] : (T)(0)
#define READ_LOCAL(T, name) name[0] & name[1]
#define READ_IMAGE(T, name) read_imageui(name, exact, (int2)(1, 0))

#ifdef __IMAGE_SUPPORT__
constant sampler_t exact = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
#endif

#define PASTE(a, b) a##b
#define OF_KIND(what, kind) PASTE(what, kind)
#define DECLARE(n) OF_KIND(DECLARE_, K##n)(T##n, p##n)
#define WRITE(n) OF_KIND(WRITE_, K##n)(p##n, n);
#define LOG(n) *(global T##n*)(entry + 128 * n) = OF_KIND(READ_, K##n)(T##n, p##n);
#define EACH(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9) f(10) f(11)

kernel void drawn_arguments(DECLARE(0), DECLARE(1), DECLARE(2), DECLARE(3), DECLARE(4), DECLARE(5), DECLARE(6),
                            DECLARE(7), DECLARE(8), DECLARE(9), DECLARE(10), DECLARE(11), global uchar* entries) {
  global uchar* entry = entries + 128 + 12 * 128 * (*(global uint*)entries)++;
  EACH(WRITE)
  EACH(LOG)
}
