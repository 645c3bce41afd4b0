#include "runner/process/worker_process.hpp"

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
#include "runner/process/memory_watch.hpp"
#include "runner/process/progress_watch.hpp"
#include "runner/process/signals.hpp"
#include "runner/worker/last_calls.hpp"

namespace clmemtest {
namespace {

// A process that is stuck in a driver may never die.
constexpr double seconds_to_die = 5;
constexpr int poll_milliseconds = 20;

static_assert(sizeof(Task) <= PIPE_BUF, "so that a task arrives in one piece");

void close_all(std::initializer_list<int> fds) {
  for (const int fd : fds) {
    if (fd >= 0) close(fd);
  }
}

TaskResult ended_by(TaskEnd end, const Line& why) { return {end, Outcome::fail, why}; }

// At a shutdown every process gets the signal, and the worker may get it a moment before the supervisor.
bool died_of_our_stop_signal(const siginfo_t& death) {
  const int signal = death.si_status;
  if (death.si_code != CLD_KILLED || (signal != SIGTERM && signal != SIGINT && signal != SIGHUP))
    return false;
  if (stop_signal() == 0) sleep_for(1);
  return stop_signal() != 0;
}

TaskResult result_of_death(const siginfo_t& death) {
  const int status = death.si_status;
  if (died_of_our_stop_signal(death)) return ended_by(TaskEnd::interrupted, {});
  if (death.si_code == CLD_EXITED) {
    return status == broken_exit_status
               ? ended_by(TaskEnd::internal_error, Line("the worker met an internal error"))
               : ended_by(TaskEnd::crashed, Line("the driver ended the worker with exit status %d", status));
  }
  return ended_by(TaskEnd::crashed, Line("the worker died of signal %d (%s)%s", status, strsignal(status),
                                         status == SIGKILL ? ", perhaps for lack of memory" : ""));
}

// The driver's signal handlers can interrupt a write.
void send_message(int fd, const Message& message) {
  for (size_t sent = 0; sent < sizeof message;) {
    const ssize_t size = write(fd, reinterpret_cast<const char*>(&message) + sent, sizeof message - sent);
    if (size < 0 && errno != EINTR) _exit(1);
    if (size > 0) sent += size;
  }
}

}  // namespace

// The main function of the child.
void WorkerProcess::serve(int tasks, int messages, int output, pid_t supervisor) const {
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

  const auto send = [&](const Message& message) { send_message(messages, message); };
  Executor executor(setup_, *shared_);
  for (Task task;;) {
    const ssize_t size = read(tasks, &task, sizeof task);
    if (size < 0 && errno == EINTR) continue;
    if (size != sizeof task) _exit(0);
    const TaskResult result = executor.perform(task, send);
    Message message{Message::task_ended, result.why};
    message.report.outcome = result.outcome;
    message.device = result.device;
    send(message);
  }
}

bool WorkerProcess::spawn(Line& why) {
  // New memory each time, since the last worker may still be alive.
  if (shared_ != nullptr) munmap(shared_, sizeof(SharedState));
  void* memory =
      mmap(nullptr, sizeof(SharedState), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  shared_ = memory != MAP_FAILED ? static_cast<SharedState*>(memory) : nullptr;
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
  if (pid_ < 0) why.add("cannot start a worker: %s", strerror(errno));
  close_all({tasks[0], messages[1], output[1]});
  if (pid_ < 0) {
    close_pipes();
    return false;
  }

  suspend_with_us(pid_);
  for (const int fd : {messages_, output_}) fcntl(fd, F_SETFL, O_NONBLOCK);
  incoming_size_ = 0;
  memory_need_ = setup_.options.arena + min(setup_.options.settings.memory_limit(), unlimited / 2);
  memory_when_started_ = 0;
  limit_watch_ = {};
  return true;
}

// A killed process may take a while to give the device back.
void WorkerProcess::kill_and_wait() {
  if (!is_running()) return;
  kill(-pid_, SIGKILL);
  kill(pid_, SIGKILL);
  suspend_with_us(0);
  const double deadline = now() + seconds_to_die;
  while (waitpid(pid_, nullptr, WNOHANG) == 0 && now() < deadline) sleep_for(500e-6);
  pid_ = -1;
}

void WorkerProcess::close_pipes() {
  close_all({tasks_, messages_, output_});
  tasks_ = messages_ = output_ = -1;
}

void WorkerProcess::stop() {
  kill_and_wait();
  close_pipes();
}

void WorkerProcess::relay_output(OnMessage on_message) {
  char bytes[64 * KiB];  // all that a pipe holds
  const ssize_t size = read(output_, bytes, sizeof bytes);
  if (size > 0) driver_output_.take({bytes, static_cast<size_t>(size)}, on_message);
}

// Passes on the messages that have come. True once the task has ended.
bool WorkerProcess::receive(OnMessage on_message, TaskResult& result) {
  for (;;) {
    const ssize_t size = read(messages_, reinterpret_cast<char*>(&incoming_) + incoming_size_,
                              sizeof incoming_ - incoming_size_);
    if (size <= 0) return false;
    incoming_size_ = (incoming_size_ + size) % sizeof incoming_;
    if (incoming_size_ != 0) continue;
    if (incoming_.kind == Message::task_ended) {
      result = {TaskEnd::completed, incoming_.report.outcome, incoming_.text, incoming_.device};
      return true;
    }
    on_message(incoming_);
  }
}

TaskResult WorkerProcess::watch(OnMessage on_message, Callback<bool()> keep_waiting) {
  const WorkerStatus& status = shared_->status;
  ProgressWatch progress(setup_.options.timeout, now(), status.progress());
  MemoryWatch memory(pid_, memory_need_);
  for (;;) {
    pollfd pipes[] = {{messages_, POLLIN, 0}, {output_, POLLIN, 0}};
    poll(pipes, count_of(pipes), poll_milliseconds);
    // A dying process closes its pipes before it can be waited for.
    if (((pipes[0].revents | pipes[1].revents) & POLLHUP) != 0) sleep_for(1e-3);
    limit_watch_.sample(pid_);
    // Asked first, so that all which the worker sent before it died is read below.
    siginfo_t death = {};
    waitid(P_PID, pid_, &death, WEXITED | WNOHANG | WNOWAIT);
    relay_output(on_message);

    if (TaskResult result; receive(on_message, result)) return result;
    if (death.si_pid != 0) return result_of_death(death);
    if (!keep_waiting()) return ended_by(TaskEnd::interrupted, {});
    if (Line why; memory.has_run_away(why)) return ended_by(TaskEnd::memory_ran_away, why);
    const bool is_slow = status.slow != 0;
    if (progress.has_timed_out(now(), status.progress(), is_slow))
      return ended_by(TaskEnd::timed_out, Line("no progress for %g s", progress.limit(is_slow)));
  }
}

TaskResult WorkerProcess::perform(const Task& task, OnMessage on_message, Callback<bool()> keep_waiting) {
  if (Line why; !is_running() && !spawn(why)) return ended_by(TaskEnd::internal_error, why);
  shared_->begin_task();
  write_all(tasks_, &task, sizeof task);
  TaskResult result = watch(on_message, keep_waiting);

  if (result.end != TaskEnd::completed) {
    kill_and_wait();
    // The worker may have reported more before it was killed.
    TaskResult too_late;
    receive(on_message, too_late);
  }
  relay_output(on_message);
  driver_output_.end_task(on_message, result.end == TaskEnd::crashed);
  if (!is_running()) close_pipes();
  if (result.lost_the_worker()) result.why.add("%s", last_place(shared_->status).c_str());
  if (result.succeeded() && memory_when_started_ == 0) {
    memory_need_ = result.device.memory_need;
    memory_when_started_ = resident_memory(pid_);
  }
  return result;
}

bool WorkerProcess::has_piled_up_memory() const {
  const u64 held = is_running() ? resident_memory(pid_) : 0;
  const u64 grown = held - min(held, memory_when_started_);
  const u64 arena = setup_.options.arena;
  return grown > arena && grown - arena > memory_margin(free_host_memory() + grown);
}

HostLimits WorkerProcess::host_limits() {
  if (is_running()) limit_watch_.sample(pid_);
  return limit_watch_.limits(setup_.options.settings.memory_limit());
}

}  // namespace clmemtest
