// For LD_PRELOAD: puts the faulty driver behind the calls of a program that is linked with -lOpenCL. A loader
// would not, since it finds the driver through each object, and those are the real driver's.
#include "cl/opencl.hpp"
// After the version is set.
#include <CL/cl_icd.h>

namespace {

// Every parameter of OpenCL is an integer or a pointer. On a 64-bit host each takes one word, and words to
// spare do no harm.
using Word = uintptr_t;
using Call = Word (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);

const cl_icd_dispatch& driver() {
  static const cl_icd_dispatch table = [] {
    const auto get_platforms = reinterpret_cast<decltype(&clGetPlatformIDs)>(
        clGetExtensionFunctionAddress("clIcdGetPlatformIDsKHR"));
    cl_platform_id platform = nullptr;
    cl_uint count = 0;
    get_platforms(1, &platform, &count);
    cl_icd_dispatch own = **reinterpret_cast<cl_icd_dispatch**>(platform);
    own.clGetPlatformIDs = get_platforms;
    return own;
  }();
  return table;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define FORWARD(name, ...)                                                                                 \
  [[gnu::visibility("default")]] Word forward_##name(Word, Word, Word, Word, Word, Word, Word, Word, Word, \
                                                     Word, Word, Word, Word, Word) __asm__(#name);         \
  Word forward_##name(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j,      \
                      Word k, Word l, Word m, Word n) {                                                    \
    return reinterpret_cast<Call>(reinterpret_cast<void*>(driver().name))(a, b, c, d, e, f, g, h, i, j, k, \
                                                                          l, m, n);                        \
  }
OPENCL_CALLS(FORWARD)
// NOLINTEND(bugprone-macro-parentheses)
