#include "base/usage.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "base/system.hpp"

namespace clmemtest {
namespace {

using ProcFile = char[8 * KiB];

// The number behind `key` in /proc/self/status.
u64 status_value(const char* key) {
  ProcFile text = {};
  read_file("/proc/self/status", {text, sizeof text - 1});
  const char* found = strstr(text, key);
  return found != nullptr ? strtoull(found + strlen(key), nullptr, 10) : 0;
}

void for_each_descriptor(Callback<void(int)> visit) {
  const auto table_size = static_cast<int>(status_value("\nFDSize:"));
  for (int fd = 0; fd < table_size; ++fd) {
    if (fcntl(fd, F_GETFD) >= 0) visit(fd);
  }
}

}  // namespace

u64 heap_in_use() {
#if defined(__GLIBC__) || defined(__BIONIC__)
  // mallinfo2() needs glibc 2.33. The counts of mallinfo() wrap at 4 GiB, which at worst hides the growth of
  // one window.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  const struct mallinfo heap = mallinfo();
#pragma GCC diagnostic pop
  return static_cast<u32>(heap.uordblks) + static_cast<u32>(heap.hblkhd);
#else
  return 0;
#endif
}

u64 mapping_count() {
  const int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
  if (fd < 0) return 0;
  u64 lines = 0;
  ProcFile text;
  for (ssize_t size = 0; (size = read(fd, text, sizeof text)) > 0;)
    lines += std::count(text, text + size, '\n');
  close(fd);
  return lines;
}

u64 thread_count() { return status_value("\nThreads:"); }

u64 descriptor_count() {
  u64 count = 0;
  for_each_descriptor([&](int /*fd*/) { ++count; });
  return count;
}

// The kernel's drm-usage-stats.rst describes the lines, such as "drm-total-vram: 64 MiB". Those of
// drm-total-cycles count no memory.
u64 drm_memory(const char* root) {
  u64 bytes = 0;
  for_each_descriptor([&](int fd) {
    ProcFile text = {};
    read_file(Line("%s/proc/self/fdinfo/%d", root, fd).c_str(), {text, sizeof text - 1});
    for (char* at = text; (at = strstr(at, "\ndrm-total-")) != nullptr;) {
      const bool is_memory = after_prefix(at++, "\ndrm-total-cycles-") == nullptr;
      char* colon = strchr(at, ':');
      if (!is_memory || colon == nullptr) continue;
      const u64 amount = strtoull(colon + 1, &at, 10);
      bytes += amount * (after_prefix(at, " KiB") != nullptr   ? KiB
                         : after_prefix(at, " MiB") != nullptr ? MiB
                                                               : 1);
    }
  });
  return bytes;
}

}  // namespace clmemtest
