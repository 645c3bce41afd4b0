// A library to preload, with which a short --timeout does not depend on the machine's load. The supervisor's
// clock stands still while the worker waits for a processor or a disk: it moves with the worker's processor
// time, and with the real time only while all the worker's threads sleep or are stopped.
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <ctime>

namespace {

constexpr long long nanoseconds_per_second = 1'000'000'000;

// The supervisor has one thread, and a worker only reads `is_worker`.
struct {
  bool is_worker;
  pid_t worker;
  long long real_time;
  long long processor_time;
  long long shown_time;
} state;

int real_clock_gettime(clockid_t clock, timespec* time) {
  return reinterpret_cast<decltype(&clock_gettime)>(dlsym(RTLD_NEXT, "clock_gettime"))(clock, time);
}

long long read_clock(clockid_t clock) {
  timespec time{};
  real_clock_gettime(clock, &time);
  return time.tv_sec * nanoseconds_per_second + time.tv_nsec;
}

bool has_busy_thread(pid_t process) {
  char text[512];
  snprintf(text, sizeof text, "/proc/%d/task", process);
  DIR* threads = opendir(text);
  if (threads == nullptr) return false;
  bool is_busy = false;
  while (const dirent* thread = readdir(threads)) {
    snprintf(text, sizeof text, "%s/stat", thread->d_name);
    const int fd = thread->d_name[0] != '.' ? openat(dirfd(threads), text, O_RDONLY) : -1;
    if (fd < 0) continue;
    text[std::max<ssize_t>(0, read(fd, text, sizeof text - 1))] = '\0';
    close(fd);
    const char* name_end = strrchr(text, ')');
    is_busy = is_busy || (name_end != nullptr && (name_end[2] == 'R' || name_end[2] == 'D'));
  }
  closedir(threads);
  return is_busy;
}

}  // namespace

extern "C" pid_t fork() noexcept {
  const pid_t child = reinterpret_cast<decltype(&fork)>(dlsym(RTLD_NEXT, "fork"))();
  if (child == 0) state.is_worker = true;
  state.worker = child;
  state.processor_time = 0;
  return child;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  if (state.is_worker || clock != CLOCK_MONOTONIC) return real_clock_gettime(clock, time);
  clockid_t worker_clock{};
  const bool has_worker = state.worker > 0 && clock_getcpuclockid(state.worker, &worker_clock) == 0;
  const long long real_time = read_clock(clock);
  const long long processor_time = std::max(state.processor_time, has_worker ? read_clock(worker_clock) : 0);
  const bool is_busy = has_worker && has_busy_thread(state.worker);
  state.shown_time += is_busy ? processor_time - state.processor_time : real_time - state.real_time;
  state.real_time = real_time;
  state.processor_time = processor_time;
  *time = {static_cast<time_t>(state.shown_time / nanoseconds_per_second),
           static_cast<long>(state.shown_time % nanoseconds_per_second)};
  return 0;
}
