#include "runner/process/in_process_worker.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace clmemtest {
namespace {

// The program itself always leaves by _exit.
void on_driver_exit() {
  warn("the driver called exit");
  _exit(could_not_run);
}

}  // namespace

InProcessWorker::InProcessWorker(const WorkerSetup& setup)
    : setup_(setup),
      real_stdout_(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)),
      executor_(setup, shared_) {
  dup2(STDERR_FILENO, STDOUT_FILENO);
  setvbuf(stdout, nullptr, _IONBF, 0);
  atexit(on_driver_exit);
}

HostLimits InProcessWorker::host_limits() {
  HostLimitWatch watch;
  watch.sample(getpid());
  return watch.limits(setup_.options.settings.memory_limit());
}

}  // namespace clmemtest
