#include "runner/process/kernel_log.hpp"

#include <fcntl.h>
#include <syslog.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "base/system.hpp"

namespace clmemtest {
namespace {

constexpr const char* device = "/dev/kmsg";
constexpr u32 most_warnings = 10;

}  // namespace

bool KernelLog::open() {
  fd_ = ::open(device, O_RDWR | O_NONBLOCK | O_CLOEXEC);
  return fd_ >= 0 && lseek(fd_, 0, SEEK_END) >= 0;
}

void KernelLog::mark(const char* name, const char* event) {
  if (fd_ < 0) return;
  // Opened anew each time: the kernel limits the rate of each open file to ten lines in five seconds.
  const int fd = ::open(device, O_WRONLY | O_CLOEXEC);
  if (fd < 0) return;
  const Phrase line("<%d>clmemtest: %s: %s\n", LOG_INFO, name, event);
  write_all(fd, line.c_str(), line.size());
  close(fd);
}

void KernelLog::relay(LineSink& lines) {
  // Bounded, so that a flood cannot keep the supervisor from its clock.
  for (int i = 0; fd_ >= 0 && i < 2000; ++i) {
    char record[8 * KiB + 1];  // "priority,sequence,time,flags;text\n", then lines of attributes
    const ssize_t size = read(fd_, record, sizeof record - 1);
    if (size < 0 && errno == EPIPE) continue;  // records were overwritten; the next read goes on
    if (size <= 0) return;
    record[size] = '\0';
    record[strcspn(record, "\n")] = '\0';
    const char* text = strchr(record, ';');
    if (text == nullptr || (strtoul(record, nullptr, 10) & LOG_PRIMASK) > LOG_WARNING) continue;
    if (++warnings_ <= most_warnings) lines.print(Key::kmsg, Phrase("%s", text + 1).c_str());
  }
}

void KernelLog::end_test(LineSink& lines) {
  relay(lines);
  if (warnings_ > most_warnings)
    lines.print(Key::kmsg, Word("and %u more warnings", warnings_ - most_warnings).c_str());
  warnings_ = 0;
}

}  // namespace clmemtest
