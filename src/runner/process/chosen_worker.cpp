#include "runner/process/chosen_worker.hpp"

#include <unistd.h>

#include <csignal>

#include "runner/process/signals.hpp"

namespace clmemtest {

ChosenWorker::ChosenWorker(const WorkerSetup& setup) : process_(setup) {
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);  // a file at its size limit is then like a full disk
  signal(SIGCHLD, SIG_DFL);  // if it was inherited as ignored, waitid could not say how a worker died
  if (setup.options.no_fork) {
    in_process_.emplace(setup);
  } else {
    catch_stop_signals();
  }
}

int ChosenWorker::stdout_fd() const { return in_process_ ? in_process_->real_stdout() : STDOUT_FILENO; }

}  // namespace clmemtest
