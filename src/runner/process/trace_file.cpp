#include "runner/process/trace_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/system.hpp"
#include "runner/options/files.hpp"

namespace clmemtest {
namespace {

// A power cut can leave half a line, or zeros, at the end of the file.
off_t end_of_last_line(int fd) {
  char block[4 * KiB];
  for (off_t end = lseek(fd, 0, SEEK_END); end > 0;) {
    const auto size = narrow(min(end, sizeof block));
    end -= static_cast<off_t>(size);
    if (pread(fd, block, size, end) != static_cast<ssize_t>(size)) return end + static_cast<off_t>(size);
    if (const void* newline = memrchr(block, '\n', size))
      return end + (static_cast<const char*>(newline) - block) + 1;
  }
  return 0;
}

}  // namespace

int open_trace(const Options& options) {
  // With --resume the user reckons with a board that dies. Then a call must be on the disk before it is made.
  return open_and_lock("--trace", options.trace, O_APPEND | (options.resume ? O_RDWR | O_DSYNC : O_WRONLY));
}

void begin_trace(const char* path, int fd, bool is_resumed) {
  const off_t size = is_resumed ? end_of_last_line(fd) : 0;
  // A pipe or a terminal has no length.
  if (ftruncate(fd, size) != 0 && errno != EINVAL)
    refuse("--trace: cannot write '%s': %s", path, strerror(errno));
  sync_folder_of(path);
  trace_to(fd);
  if (size == 0) trace("clmemtest trace 1");
}

}  // namespace clmemtest
