// Preloaded: a thread takes half a second to end, as on a processor that is held up.
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int pthread_join(pthread_t thread, void** result) {
  usleep(500000);
  return reinterpret_cast<decltype(&pthread_join)>(dlsym(RTLD_NEXT, "pthread_join"))(thread, result);
}
