// The supervisor's hold on the process that has the driver loaded.
#pragma once

#include <sys/types.h>

#include "runner/process/driver_output.hpp"
#include "runner/process/executor.hpp"

namespace clmemtest {

class Worker : NonCopyable {
 public:
  void attach(const Options& options, Span<const u8> kernel_binary, DriverOutput& driver_output,
              size_t place);

  // Hands over a task, to a new process if there is none.
  bool assign(const Task& task, Line& why);
  // Whether the process has said anything since, or died.
  bool answered() const;
  // The result of that task. `keep_waiting` is asked often; if it says no, the result is a crash. After a
  // crash or a time-out the process is stopped.
  Result await(Hear hear, Callback<bool()> keep_waiting);
  Result perform(const Task& task, Hear hear, Callback<bool()> keep_waiting);

  // A killed process may take a while to give the device back.
  void kill();
  bool gone();
  // Kills, and waits a bounded time until the process is gone.
  void stop();

  // Whether it has piled up so much memory, over many tests, that a fresh one should take over.
  bool bloated() const;
  bool started() const { return tasks_ >= 0; }
  // It stays readable until the next process starts.
  const Shared& shared() const;

 private:
  bool spawn(Line& why);
  [[noreturn]] void serve(int tasks, int messages, int output, pid_t supervisor) const;
  bool receive(Hear hear, Result& result) const;
  void relay_output(Hear hear);
  Result watch(Hear hear, Callback<bool()> keep_waiting);
  Result lost(Outcome outcome, Rule rule, Line cause) const;

  const Options* options_ = nullptr;
  Span<const u8> kernel_binary_;
  Shared* shared_ = nullptr;
  pid_t pid_ = -1;
  int tasks_ = -1;
  int messages_ = -1;
  int output_ = -1;
  double death_deadline_ = 0;
  DriverOutput* driver_output_ = nullptr;
  size_t place_ = 0;  // among the workers
  u64 memory_need_ = 0;
  u64 held_when_fresh_ = 0;
};

}  // namespace clmemtest
