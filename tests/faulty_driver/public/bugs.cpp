// Plants the one public bug that is switched on.
#include "bugs.hpp"

#include <csignal>
#include <cstdlib>
#include <cstring>

namespace faulty {
namespace bugs {

cl_icd_dispatch next;

void lose_memory(size_t bytes) {
  // Beyond this, only the simulated device loses memory, which spares the machine.
  constexpr size_t limit = 2 * GiB;
  static size_t lost = 0;
  [[maybe_unused]] static void* volatile last;
  const Guard guard(lock);
  leak(bytes);
  if (bytes > limit - lost) return;
  lost += bytes;
  if (void* block = malloc(bytes)) last = memset(block, 1, bytes);
}

void segfault() {
  signal(SIGSEGV, SIG_DFL);  // LLVM has a handler that returns.
  raise(SIGSEGV);
  abort();
}

}  // namespace bugs

void hook_public_bugs(cl_icd_dispatch& table) {
  const std::string name = mistake_of("public");
  if (name.empty()) return;
  bugs::track_handles(table);
  bugs::next = table;
  bugs::plant_in_buffers(name, table);
  bugs::plant_in_images(name, table);
  bugs::plant_in_arguments(name, table);
  bugs::plant_in_queues(name, table);
  bugs::plant_in_contexts(name, table);
}

}  // namespace faulty
