#include "base/types.hpp"

#include <unistd.h>

#include <cstdio>

namespace clmemtest {

void stop_with_internal_error(const char* mistake) {
  dprintf(STDERR_FILENO, "clmemtest: internal error: %s\n", mistake);
  _exit(broken_exit_status);
}

}  // namespace clmemtest
