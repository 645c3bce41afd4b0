// Ending promptly when asked to, even while stdout is stuck.
#pragma once

#include <cstddef>

namespace clmemtest {

// From here on SIGINT, SIGTERM and SIGHUP are only noted.
void catch_stop_signals();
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
