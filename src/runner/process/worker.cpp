#include "runner/process/worker.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "base/system.hpp"
#include "runner/process/last_calls.hpp"
#include "runner/process/memory_watch.hpp"
#include "runner/process/signals.hpp"

namespace clmemtest {
namespace {

constexpr double slow_factor = 10;
constexpr double seconds_to_die = 5;  // a process that is stuck in a driver may never

static_assert(sizeof(Message) <= PIPE_BUF, "so that a message arrives whole or not at all");

Shared nothing_shared = {};  // for a worker that could not be started

void close_all(std::initializer_list<int> fds) {
  for (const int fd : fds) {
    if (fd >= 0) close(fd);
  }
}

Line death_text(const siginfo_t& death) {
  if (death.si_code == CLD_EXITED)
    return Line("the driver ended the worker with exit status %d", death.si_status);
  Line text("the worker died of signal %d (%s)", death.si_status, strsignal(death.si_status));
  return death.si_status == SIGKILL ? text.add(", perhaps for lack of memory") : text;
}

// At a shutdown every process gets the signal, and the worker may get it first.
bool stopped_with_us(const siginfo_t& death) {
  if (death.si_code != CLD_KILLED ||
      (death.si_status != SIGTERM && death.si_status != SIGINT && death.si_status != SIGHUP))
    return false;
  if (stop_signal() == 0) sleep_for(1);
  return stop_signal() != 0;
}

}  // namespace

void Worker::attach(const Options& options, Span<const u8> kernel_binary, DriverOutput& driver_output,
                    size_t place) {
  options_ = &options;
  kernel_binary_ = kernel_binary;
  driver_output_ = &driver_output;
  place_ = place;
}

void Worker::serve(int tasks, int messages, int output, pid_t supervisor) const {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != supervisor) _exit(1);
  // A group of its own, so that the driver's helper processes can be killed with it.
  setpgid(0, 0);
  restore_signals();
  signal(SIGPIPE, SIG_DFL);
  write_all(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC), "1000", 4);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  setvbuf(stdout, nullptr, _IONBF, 0);
  close_all({tasks_, messages_, output_});

  const auto send = [&](const Message& message) {
    while (write(messages, &message, sizeof message) < 0) {
      if (errno != EINTR) _exit(1);
    }
  };
  Executor executor(*options_, kernel_binary_, *shared_);
  for (Task task;;) {
    const ssize_t size = read(tasks, &task, sizeof task);
    if (size < 0 && errno == EINTR) continue;
    if (size != sizeof task) _exit(0);
    send({Message::task_ended, {}, {}, executor.perform(task, send)});
  }
}

bool Worker::spawn(Line& why) {
  // A new page each time: the last worker may still be alive.
  if (shared_ != nullptr) munmap(shared_, sizeof(Shared));
  void* page = mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  shared_ = page != MAP_FAILED ? static_cast<Shared*>(page) : nullptr;
  int tasks[2] = {-1, -1};
  int messages[2] = {-1, -1};
  int output[2] = {-1, -1};
  const bool prepared = shared_ != nullptr && pipe2(tasks, O_CLOEXEC) == 0 &&
                        pipe2(messages, O_CLOEXEC) == 0 && pipe2(output, O_CLOEXEC) == 0;
  tasks_ = tasks[1];
  messages_ = messages[0];
  output_ = output[0];
  const pid_t supervisor = getpid();
  pid_ = prepared ? fork() : -1;
  if (pid_ == 0) serve(tasks[0], messages[1], output[1], supervisor);
  suspend_with_us(place_, pid_);
  memory_need_ = options_->arena + min(options_->settings.memory_limit(), unlimited / 2);
  held_when_fresh_ = 0;
  if (pid_ < 0) why.add("cannot start a worker: %s", strerror(errno));
  close_all({tasks[0], messages[1], output[1]});
  for (const int fd : {messages_, output_}) fcntl(fd, F_SETFL, O_NONBLOCK);
  if (pid_ < 0) kill();
  return started();
}

void Worker::kill() {
  if (started() && pid_ > 0) {
    ::kill(-pid_, SIGKILL);
    ::kill(pid_, SIGKILL);
    suspend_with_us(place_, 0);
    death_deadline_ = now() + seconds_to_die;
  }
  close_all({tasks_, messages_, output_});
  tasks_ = messages_ = output_ = -1;
}

bool Worker::gone() {
  if (!started() && pid_ > 0 && (waitpid(pid_, nullptr, WNOHANG) != 0 || now() > death_deadline_)) pid_ = -1;
  return pid_ < 0;
}

void Worker::stop() {
  kill();
  while (!gone()) sleep_for(500e-6);
}

void Worker::relay_output(Hear hear) {
  char bytes[64 * KiB];  // all that a pipe holds
  const ssize_t size = read(output_, bytes, sizeof bytes);
  if (size > 0) driver_output_->take({bytes, static_cast<size_t>(size)}, hear);
}

// Passes on the remarks that have come. True once the result has.
bool Worker::receive(Hear hear, Result& result) const {
  for (Message message; read(messages_, &message, sizeof message) == sizeof message;) {
    if (message.kind == Message::task_ended) {
      result = message.content;
      return true;
    }
    hear(message);
  }
  return false;
}

Result Worker::lost(Outcome outcome, Rule rule, Line cause) const {
  return {outcome, cause.add("%s", last_place(shared_->worker_status).c_str()), {}, rule};
}

const Shared& Worker::shared() const { return shared_ != nullptr ? *shared_ : nothing_shared; }

Result Worker::watch(Hear hear, Callback<bool()> keep_waiting) {
  u32 heartbeats = shared_->worker_status.progress();
  Stopwatch idle;
  MemoryWatch memory(pid_, memory_need_);
  for (Result result;;) {
    pollfd fds[] = {{messages_, POLLIN, 0}, {output_, POLLIN, 0}};
    poll(fds, count_of(fds), 20);
    if (((fds[0].revents | fds[1].revents) & POLLHUP) != 0) sleep_for(1e-3);
    // Looked at first, so that all which the worker said before it died is read below.
    siginfo_t death = {};
    waitid(P_PID, pid_, &death, WEXITED | WNOHANG | WNOWAIT);
    const double waited = idle.seconds();
    relay_output(hear);
    if (receive(hear, result)) return result;
    if (death.si_code == CLD_EXITED && death.si_status == broken_exit_status)
      return lost(Outcome::crash, Rule::test_can_run, Line("the worker met an internal error"));
    if (death.si_pid != 0 && !stopped_with_us(death))
      return lost(Outcome::crash, Rule::legal_call_survives, death_text(death));
    if (!keep_waiting()) return {Outcome::crash, {}};
    if (Line why; memory.overrun(why)) return lost(Outcome::crash, Rule::memory_stays_bounded, why);

    const double limit = options_->timeout * (shared_->worker_status.slow != 0 ? slow_factor : 1);
    if (shared_->worker_status.progress() != heartbeats) {
      heartbeats = shared_->worker_status.progress();
      idle = {};
    } else if (waited > limit) {
      return lost(Outcome::timeout, Rule::legal_call_returns, Line("no progress for %g s", limit));
    }
  }
}

bool Worker::assign(const Task& task, Line& why) {
  if (!started() && !spawn(why)) return false;
  shared_->begin_task();
  write_all(tasks_, &task, sizeof task);
  return true;
}

bool Worker::bloated() const {
  const u64 held = started() ? resident_memory(pid_) : 0;
  const u64 grown = held - min(held, held_when_fresh_);
  return grown > options_->arena && grown - options_->arena > memory_margin(free_host_memory() + grown);
}

bool Worker::answered() const {
  pollfd fd{messages_, POLLIN, 0};
  return poll(&fd, 1, 0) > 0;
}

Result Worker::await(Hear hear, Callback<bool()> keep_waiting) {
  const Result result = watch(hear, keep_waiting);
  relay_output(hear);
  driver_output_->end_task(hear, result.outcome == Outcome::crash);
  if (result.outcome == Outcome::pass && held_when_fresh_ == 0) {
    memory_need_ = result.device.memory_need;
    held_when_fresh_ = resident_memory(pid_);
  }
  if (result.outcome == Outcome::crash || result.outcome == Outcome::timeout) stop();
  return result;
}

Result Worker::perform(const Task& task, Hear hear, Callback<bool()> keep_waiting) {
  Line why;
  return assign(task, why) ? await(hear, keep_waiting) : Result{Outcome::crash, why};
}

}  // namespace clmemtest
