// Ending promptly when asked to, even while stdout is stuck.
#pragma once

#include <sys/types.h>

#include <cstddef>

namespace clmemtest {

constexpr size_t most_workers = 4;

// From here on SIGINT, SIGTERM and SIGHUP are only noted, and Ctrl-Z suspends the workers too.
void catch_stop_signals();
// Workers have process groups of their own, which the terminal does not reach. 0 clears a place.
void suspend_with_us(size_t place, pid_t worker);
// For a worker, which is to die of them.
void restore_signals();
// The signal that came, or 0.
int stop_signal();
// Dies of that signal, so that the parent sees the true cause.
[[noreturn]] void die_of_stop_signal();

// False, with errno set, on an error, or if a stop signal came and the reader takes no more.
bool write_unless_stopped(int fd, const void* data, size_t size);
void drain_terminal(int fd);

}  // namespace clmemtest
