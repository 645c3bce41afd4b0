// For LD_PRELOAD: a monotonic clock that does not depend on the machine's load.
//
// Work takes no time. The clock moves only when every thread of the process sleeps, and then it jumps to the
// end of the earliest sleep. So a command that the faulty driver delays is held until the host waits, and a
// host that sleeps wakes up only after the driver has done all that it can.
//
// The simulation starts with the second thread of a process. The supervisor has one, and keeps real time.
#include <dirent.h>
#include <fcntl.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <utility>

#define EXPORT extern "C" [[gnu::visibility("default")]]

namespace {

using Nanoseconds = long long;

constexpr Nanoseconds second = 1000000000;
// Each reading of the clock takes this long, so that a loop which spins until some time comes to an end.
constexpr Nanoseconds reading = 10000;
// The program's sleeps are at least this long, as with a slow timer. Its polling would else cost much CPU
// time.
constexpr Nanoseconds shortest_nanosleep = 5000000;
// The real time between two looks at threads that are still at work.
constexpr Nanoseconds shortest_pause = 50000;
constexpr Nanoseconds longest_pause = 2000000;

void really_sleep(Nanoseconds length) {
  const timespec time{length / second, length % second};
  clock_nanosleep(CLOCK_MONOTONIC, 0, &time, nullptr);
}

Nanoseconds real_time() {
  timespec time{};
  syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &time);
  return time.tv_sec * second + time.tv_nsec;
}

// How often the thread has gone to sleep, or nothing if it is not asleep now.
std::optional<long> sleeps_of(int tasks, const char* thread) {
  char text[8192] = {};
  const int file = openat(tasks, (thread + std::string("/status")).c_str(), O_RDONLY | O_CLOEXEC);
  const bool asleep = read(file, text, sizeof text - 1) > 0 && strstr(text, "State:\tS") != nullptr;
  close(file);
  if (!asleep) return {};
  return atol(strchr(strstr(text, "\nvoluntary_ctxt_switches"), '\t'));
}

// The same for all other threads together.
std::optional<long> sleeps_of_others() {
  DIR* tasks = opendir("/proc/self/task");
  std::optional<long> sum = 0;
  for (const dirent* entry = nullptr; sum && (entry = readdir(tasks)) != nullptr;) {
    if (entry->d_name[0] == '.' || atoi(entry->d_name) == gettid()) continue;
    const std::optional<long> sleeps = sleeps_of(dirfd(tasks), entry->d_name);
    sum = sleeps ? *sum + *sleeps : sleeps;
  }
  closedir(tasks);
  return sum;
}

// Such as the linker that a driver runs for a kernel.
bool has_running_child() {
  siginfo_t child{};
  return waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0 && child.si_pid == 0;
}

// One look at the threads is not enough, since one may wake another and go to sleep in the middle of it.
bool others_are_idle() {
  const std::optional<long> first = sleeps_of_others();
  return first && !has_running_child() && first == sleeps_of_others();
}

class Clock {
 public:
  Nanoseconds read() { return now_ += reading; }

  void sleep(Nanoseconds length) {
    std::unique_lock<std::mutex> guard(lock_);
    const auto own = wake_times_.insert(now_ + length);
    const auto is_next = [&] { return wake_times_.begin() == own; };
    Nanoseconds pause = shortest_pause;
    for (bool idle = false; !idle || !is_next();) {
      changed_.wait(guard, is_next);
      guard.unlock();
      idle = others_are_idle();
      if (!idle) really_sleep(std::exchange(pause, std::min(2 * pause, longest_pause)));
      guard.lock();
    }
    now_ = std::max<Nanoseconds>(now_, *own);
    wake_times_.erase(own);
    changed_.notify_all();
  }

 private:
  std::atomic<Nanoseconds> now_{real_time()};
  std::mutex lock_;
  std::condition_variable changed_;
  std::multiset<Nanoseconds> wake_times_;
};

// Null until the simulation starts. Never destroyed, since threads may sleep while the process exits.
Clock* simulated() {
  static std::atomic<Clock*> clock;
  static std::once_flag once;
  if (__libc_single_threaded == 0) std::call_once(once, [] { clock = new Clock; });
  return clock;
}

int sleep_for(Nanoseconds length) {
  simulated() != nullptr ? simulated()->sleep(length) : really_sleep(length);
  return 0;
}

}  // namespace

// By this symbol the faulty driver sees that the clock is preloaded.
EXPORT void simulated_clock() {}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
EXPORT int clock_gettime(clockid_t id, timespec* time) {
  if (id != CLOCK_MONOTONIC || simulated() == nullptr)
    return static_cast<int>(syscall(SYS_clock_gettime, id, time));
  const Nanoseconds now = simulated()->read();
  *time = {now / second, now % second};
  return 0;
}

// The program sleeps with this call, and the faulty driver with the next.
EXPORT int nanosleep(const timespec* length, timespec* /*left*/) {
  return sleep_for(std::max(length->tv_sec * second + length->tv_nsec, shortest_nanosleep));
}

EXPORT int usleep(useconds_t microseconds) { return sleep_for(microseconds * Nanoseconds{1000}); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
