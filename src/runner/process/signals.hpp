// Signals. The supervisor ends promptly when it is asked to, even while stdout is stuck.
#pragma once

#include <sys/types.h>

#include <cstddef>

namespace clmemtest {

// From here on SIGINT, SIGTERM and SIGHUP are only noted, and Ctrl-Z suspends the worker too.
void catch_stop_signals();
// The worker has a process group of its own, which the terminal does not reach. 0 is no worker.
void suspend_with_us(pid_t worker);
// Undoes catch_stop_signals(), for a worker.
void restore_signals();
// The signal that came, or 0.
int stop_signal();
// Dies of that signal, so that the parent sees the true cause.
[[noreturn]] void die_of_stop_signal();

// False, with errno set, on an error, or if a stop signal came and the reader takes no more.
bool write_unless_stopped(int fd, const void* data, size_t size);
// Waits until a terminal has sent all that was written.
void drain_terminal(int fd);

}  // namespace clmemtest
