#include "runner/process/memory_watch.hpp"

#include "base/system.hpp"

namespace clmemtest {

u64 memory_margin(u64 free_memory) { return min(GiB, free_memory / 2); }

MemoryWatch::MemoryWatch(pid_t worker, u64 allowed)
    : worker_(worker),
      allowed_(allowed),
      held_at_start_(resident_memory(worker)),
      free_at_start_(free_host_memory()) {}

bool MemoryWatch::has_run_away(Line& why) {
  if (now() < next_check_) return false;
  next_check_ = now() + 0.01;
  const u64 held = resident_memory(worker_);
  const u64 grown = held - min(held, held_at_start_);
  if (grown > allowed_ && grown - allowed_ > memory_margin(free_at_start_)) {
    why.add("the worker's memory grew by %s, far past its budget", size_text(grown).c_str());
    return true;
  }
  // With --full or on a small board, the host runs out first.
  if (grown < free_at_start_ / 2 || free_host_memory() > free_at_start_ / 16) return false;
  why.add("the worker's memory grew by %s, nearly all that the host had free (see --max-memory)",
          size_text(grown).c_str());
  return true;
}

}  // namespace clmemtest
