/* This file takes the place of -lOpenCL while `bug` runs its reproducers, so that they call the same library as
   clmemtest did: an ICD loader, a vendor's library or a bare ICD. A cross compiler then needs no OpenCL library either.

   target.py defines LIBRARY, and CALLS as FORWARD(name) for each function that the reproducers call. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <execinfo.h>
#endif

static void *library;
static void *(*icd_function)(const char *);
static clIcdGetPlatformIDsKHR_fn icd_platforms;
static cl_platform_id platform;
/* A platform of cl_khr_icd 2 gives its functions by name, and has this tag in the first slot of its table. */
static void *(*function_by_name)(cl_platform_id, const char *);
static const uintptr_t icd2_tag = (uintptr_t)0x4f50454e434c3331;

static void exit_cannot_tell(const char *why) {
  fprintf(stderr, "%s\n", why);
  _exit(125);
}

static void open_library(void) {
  if ((library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL)) == NULL) exit_cannot_tell(dlerror());
  icd_function = dlsym(library, "clGetExtensionFunctionAddress");
  if (dlsym(library, "clEnqueueReadBufferRect") != NULL || icd_function == NULL) return;
  if ((icd_platforms = icd_function("clIcdGetPlatformIDsKHR")) == NULL) return;
  cl_uint count = 0;
  if (icd_platforms(1, &platform, &count) != CL_SUCCESS || count == 0) exit_cannot_tell(LIBRARY " has no platform");
  if (**(uintptr_t **)platform != icd2_tag) return;
  cl_int (*set_data)(cl_platform_id, void *) = icd_function("clIcdSetPlatformDispatchDataKHR");
  function_by_name = icd_function("clIcdGetFunctionAddressForPlatformKHR");
  if (set_data != NULL) set_data(platform, &library);
}

/* Returns the library's function of this name, which has this slot in an ICD's dispatch table. */
static void *find_function(const char *name, size_t slot) {
  if (library == NULL) open_library();
  void *found = icd_platforms == NULL      ? dlsym(library, name)
                : slot == 0                ? (void *)icd_platforms
                : function_by_name != NULL ? function_by_name(platform, name)
                                           : (*(void ***)platform)[slot];
  if (found == NULL) exit_cannot_tell(name);
  return found;
}

/* FORWARD defines an OpenCL function that passes 16 words on to the library's function. One prototype serves for all,
   since each parameter and result of OpenCL is an integer or a pointer, and no calling convention of Linux minds more
   arguments than a function has. */
typedef uintptr_t Word;
#define WORDS                                                     \
  Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, \
  Word i, Word j, Word k, Word l, Word m, Word n, Word o, Word p
#define FORWARD(name)                                                                                        \
  Word forward_##name(WORDS) __asm__(#name);                                                                 \
  Word forward_##name(WORDS) {                                                                               \
    static Word (*_Atomic function)(WORDS);                                                                  \
    if (function == NULL) function = find_function(#name, offsetof(cl_icd_dispatch, name) / sizeof(void *)); \
    return (*function)(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p);                                      \
  }
CALLS

#ifdef __GLIBC__
static void print_backtrace(int number) {
  void *frames[24];
  signal(number, SIG_DFL);
  if (write(STDERR_FILENO, "backtrace:\n", 11) > 0) backtrace_symbols_fd(frames, backtrace(frames, 24), STDERR_FILENO);
  raise(number);
}
#endif

/* Turns core files off, and with PRINT_BACKTRACE set makes a crash or a time-out print its backtrace. */
__attribute__((constructor)) static void set_up_process(void) {
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
#ifdef __GLIBC__
  const int signals[] = {SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGALRM};
  for (size_t i = 0; getenv("PRINT_BACKTRACE") != NULL && i < sizeof signals / sizeof *signals; i++)
    signal(signals[i], print_backtrace);
#endif
}
