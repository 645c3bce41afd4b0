// Sets this process up as a supervisor, with the kind of worker that the options ask for.
#pragma once

#include <optional>

#include "runner/process/in_process_worker.hpp"
#include "runner/process/worker_process.hpp"

namespace clmemtest {

class ChosenWorker : NonCopyable {
 public:
  explicit ChosenWorker(const WorkerSetup& setup);

  Worker& get() { return in_process_ ? static_cast<Worker&>(*in_process_) : process_; }
  const WorkerProcess& process() const { return process_; }
  // The descriptor that leads to the program's stdout.
  int stdout_fd() const;

 private:
  WorkerProcess process_;  // never started with --no-fork
  std::optional<InProcessWorker> in_process_;
};

}  // namespace clmemtest
