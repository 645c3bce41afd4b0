// Notices a worker whose memory runs away, before the OOM killer has to choose among the board's processes.
#pragma once

#include <sys/types.h>

#include "base/text.hpp"

namespace clmemtest {

class MemoryWatch {
 public:
  // `allowed` is the most that the task can rightly add to what the worker holds now.
  MemoryWatch(pid_t worker, u64 allowed);

  // It looks at the worker at most a hundred times a second, however often it is asked.
  bool has_run_away(Line& why);

 private:
  pid_t worker_;
  u64 allowed_;
  u64 held_at_start_;
  u64 free_at_start_;
  double next_check_ = 0;
};

// How far past its budget a worker may grow: for the driver's compiler, pools and staging buffers.
u64 memory_margin(u64 free_memory);

}  // namespace clmemtest
