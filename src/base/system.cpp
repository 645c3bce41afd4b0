#include "base/system.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <ctime>

namespace clmemtest {
namespace {

// The number that follows `key` at the start of a line in the file, or `otherwise` if there is none.
u64 number_in_file(const Line& path, const char* key, u64 otherwise) {
  char text[8 * KiB] = "\n";
  if (read_file(path.c_str(), {text + 1, sizeof text - 2}) < 0) return otherwise;
  const Word label("\n%s", key);
  const char* found = strstr(text, label.c_str());
  if (found == nullptr) return otherwise;
  char* end = nullptr;
  const u64 value = strtoull(found + label.size(), &end, 10);
  return end == found + label.size() ? otherwise : value;
}

struct CgroupFiles {
  const char* mount;
  const char* limit;
  const char* usage;
  const char* reclaimable;
};
constexpr CgroupFiles cgroup_v1{"/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
                                "total_inactive_file "};
constexpr CgroupFiles cgroup_v2{"/sys/fs/cgroup", "memory.max", "memory.current", "inactive_file "};

// The least free memory of the cgroup at `path` and of its ancestors. This overwrites `path`.
u64 free_in_cgroup(const char* root, const CgroupFiles& files, char* path) {
  u64 least = unlimited;
  for (char* end = path + strlen(path); end != nullptr; end = strrchr(path, '/')) {
    *end = '\0';
    const auto file = [&](const char* name) { return Line("%s%s%s/%s", root, files.mount, path, name); };
    const u64 limit = number_in_file(file(files.limit), "", unlimited);
    if (limit == unlimited) continue;
    const u64 usage = number_in_file(file(files.usage), "", 0);
    const u64 held = usage - min(usage, number_in_file(file("memory.stat"), files.reclaimable, 0));
    least = min(least, limit - min(limit, held));
  }
  return least;
}

// What `ulimit -v` or `ulimit -d` leaves. `key` names the line of /proc/self/status that counts against it.
u64 free_under_limit(const char* root, int resource, const char* key) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return unlimited;
  const u64 used = KiB * number_in_file(Line("%s/proc/self/status", root), key, 0);
  return limit.rlim_cur - min(limit.rlim_cur, used);
}

}  // namespace

double now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

void sleep_for(double seconds) {
  timespec time{};
  time.tv_sec = static_cast<time_t>(seconds);
  time.tv_nsec = static_cast<long>((seconds - static_cast<double>(time.tv_sec)) * 1e9);
  nanosleep(&time, nullptr);
}

double Stopwatch::seconds() {
  constexpr double longest_gap = 0.1;
  const double gap = now() - last_call_;
  last_call_ += gap;
  return seconds_ += gap < longest_gap ? gap : longest_gap;
}

u64 processor_count() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

#ifdef __x86_64__
// This does not use __builtin_cpu_supports, which would add a static constructor to the program.
bool has_avx2() {
  static std::atomic<int> known{-1};  // cached, since CPUID is slow in a virtual machine
  if (known >= 0) return known != 0;
  u32 a = 0;
  u32 b = 0;
  u32 c = 0;
  u32 d = 0;
  u32 saved_by_kernel = 0;
  __cpuid(1, a, b, c, d);
  if ((c & bit_OSXSAVE) != 0) asm volatile("xgetbv" : "=a"(saved_by_kernel), "=d"(d) : "c"(0));
  constexpr u32 xmm_and_ymm = 6;
  const bool usable = (saved_by_kernel & xmm_and_ymm) == xmm_and_ymm &&
                      __get_cpuid_count(7, 0, &a, &b, &c, &d) != 0 && (b & bit_AVX2) != 0;
  known = usable ? 1 : 0;
  return usable;
}
#endif

u64 free_host_memory(const char* root) {
  const Line meminfo("%s/proc/meminfo", root);
  // Kernels before 3.14 have no MemAvailable.
  u64 least =
      KiB * number_in_file(meminfo, "MemAvailable:", number_in_file(meminfo, "MemFree:", unlimited / KiB));
  least = min(least, free_under_limit(root, RLIMIT_AS, "VmSize:"));
  least = min(least, free_under_limit(root, RLIMIT_DATA, "VmData:"));
  char groups[4 * KiB] = {};
  read_file(Line("%s/proc/self/cgroup", root).c_str(), {groups, sizeof groups - 1});
  char* rest = groups;
  while (char* line = strsep(&rest, "\n")) {
    strsep(&line, ":");
    const char* controllers = strsep(&line, ":");
    if (line == nullptr) continue;
    if (*controllers == '\0') least = min(least, free_in_cgroup(root, cgroup_v2, line));
    if (strstr(controllers, "memory") != nullptr) least = min(least, free_in_cgroup(root, cgroup_v1, line));
  }
  return least;
}

u64 resident_memory(int pid) {
  return KiB *
         number_in_file(pid != 0 ? Line("/proc/%d/status", pid) : Line("/proc/self/status"), "VmRSS:", 0);
}

bool read_temperature(double& celsius, const char* root) {
  constexpr int most_zones = 128;
  constexpr long long none = -200'000;  // a sensor that is switched off reads -274,000
  long long hottest = none;
  for (int zone = 0; zone < most_zones; ++zone) {
    const Line path("%s/sys/class/thermal/thermal_zone%d/temp", root, zone);
    const auto millidegrees = static_cast<long long>(number_in_file(path, "", none));
    if (millidegrees > hottest) hottest = millidegrees;
  }
  celsius = static_cast<double>(hottest) / 1000;
  return hottest != none;
}

long read_file(const char* path, Span<char> buffer) {
  const int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return -1;
  size_t size = 0;
  ssize_t got = 0;
  while (size < buffer.size() && (got = read(fd, &buffer[size], buffer.size() - size)) > 0) size += got;
  close(fd);
  return got < 0 ? -1 : static_cast<long>(size);
}

bool map_file(const char* path, Span<const u8>& bytes) {
  const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0) return false;
  const bool mapped = map_file(fd, bytes);
  close(fd);
  return mapped;
}

bool map_file(int fd, Span<const u8>& bytes) {
  struct stat status {};
  if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
    errno = S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
    return false;
  }
  if (static_cast<u64>(status.st_size) > PTRDIFF_MAX) {
    errno = EFBIG;
    return false;
  }
  void* data = nullptr;
  if (status.st_size != 0)
    data = mmap(nullptr, static_cast<size_t>(status.st_size), PROT_READ, MAP_PRIVATE, fd, 0);
  if (data == MAP_FAILED) return false;
  bytes = {static_cast<const u8*>(data), static_cast<size_t>(status.st_size)};
  return true;
}

bool write_all(int fd, const void* data, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t written = write(fd, static_cast<const u8*>(data) + done, size - done);
    if (written < 0) return false;
    done += written;
  }
  return true;
}

}  // namespace clmemtest
