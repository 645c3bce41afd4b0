#include "runner/process/signals.hpp"

#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <initializer_list>

namespace clmemtest {
namespace {

volatile sig_atomic_t caught = 0;

void set_handlers(void (*handler)(int)) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    // Under nohup a hang-up is meant to be ignored.
    if (signal == SIGHUP && action.sa_handler == SIG_IGN) continue;
    action = {};
    action.sa_handler = handler;
    sigaction(signal, &action, nullptr);
  }
}

}  // namespace

void catch_stop_signals() {
  set_handlers([](int signal) { caught = signal; });
}

void restore_signals() { set_handlers(SIG_DFL); }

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
