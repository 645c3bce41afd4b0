#include "runner/process/signals.hpp"

#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <initializer_list>

namespace clmemtest {
namespace {

// A signal handler can reach only data at file level. Only the functions of this file touch these two.
volatile sig_atomic_t caught = 0;
volatile sig_atomic_t worker_group = 0;

void set_handler(int signal, void (*handler)(int)) {
  struct sigaction action {};
  sigaction(signal, nullptr, &action);
  // If these were inherited as ignored, as under nohup, they stay so.
  if ((signal == SIGHUP || signal == SIGTSTP) && action.sa_handler == SIG_IGN) return;
  action = {};
  action.sa_handler = handler;
  action.sa_flags = signal == SIGTSTP ? SA_NODEFER | SA_RESTART : 0;
  sigaction(signal, &action, nullptr);
}

void signal_worker(int signal) {
  if (worker_group > 0) kill(-worker_group, signal);
}

void suspend(int signal) {
  const int error = errno;
  signal_worker(SIGSTOP);
  set_handler(signal, SIG_DFL);
  raise(signal);
  set_handler(signal, suspend);
  signal_worker(SIGCONT);
  errno = error;
}

}  // namespace

void catch_stop_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) set_handler(signal, [](int number) { caught = number; });
  set_handler(SIGTSTP, suspend);
}

void suspend_with_us(pid_t worker) { worker_group = worker; }

void restore_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGTSTP}) set_handler(signal, SIG_DFL);
}

int stop_signal() { return caught; }

void die_of_stop_signal() {
  restore_signals();
  raise(caught);
  _exit(128 + caught);
}

bool write_unless_stopped(int fd, const void* data, size_t size) {
  for (size_t done = 0; done < size;) {
    pollfd writable{fd, POLLOUT, 0};
    if (fd >= 0 && poll(&writable, 1, 100) <= 0) {
      errno = EINTR;
      if (caught != 0) return false;
      continue;
    }
    const ssize_t written = write(fd, static_cast<const char*>(data) + done, size - done);
    if (written < 0 && errno != EAGAIN && errno != EINTR) return false;
    if (written > 0) done += written;
  }
  return true;
}

void drain_terminal(int fd) {
  if (caught == 0 && isatty(fd) != 0) tcdrain(fd);
}

}  // namespace clmemtest
