#include "runner/process/dispatcher.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "runner/process/kernel_file.hpp"
#include "runner/process/signals.hpp"

namespace clmemtest {
namespace {

// The program itself always leaves by _exit.
void on_driver_exit() {
  warn("the driver called exit");
  _exit(could_not_run);
}

}  // namespace

Dispatcher::Dispatcher(const Options& options)
    : options_(options),
      kernel_binary_(chosen_kernel_binary(options)),
      out_(STDOUT_FILENO),
      pool_(options, kernel_binary_),
      executor_(options, kernel_binary_, shared_) {
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);  // a file at its size limit is a full disk
  signal(SIGCHLD, SIG_DFL);  // if it was inherited as ignored, no cause of death could be had
  if (!options.no_fork) {
    catch_stop_signals();
    return;
  }
  out_ = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  setvbuf(stdout, nullptr, _IONBF, 0);
  atexit(on_driver_exit);
}

Result Dispatcher::perform(const Task& task, Hear hear, Callback<bool()> keep_waiting) {
  return options_.no_fork ? executor_.perform(task, hear) : pool_.perform(task, hear, keep_waiting);
}

}  // namespace clmemtest
