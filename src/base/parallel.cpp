#include "base/parallel.hpp"

#include <pthread.h>

#include "base/system.hpp"

namespace clmemtest {
namespace {

constexpr u64 smallest_part = 2 * MiB;  // far more work than starting a thread

struct Part {
  const Callback<void(size_t, size_t, size_t)>* work;
  size_t number;
  size_t offset;
  size_t size;

  static void* run(void* self) {
    const Part& part = *static_cast<Part*>(self);
    (*part.work)(part.number, part.offset, part.size);
    return nullptr;
  }
};

}  // namespace

void in_parallel(size_t size, Callback<void(size_t, size_t, size_t)> work) {
  if (size < 2 * smallest_part) return work(0, 0, size);
  const u64 count = min(min(size / smallest_part, processor_count()), most_parallel_parts);
  const auto each = static_cast<size_t>(round_down(size / count, 4 * KiB));
  Part parts[most_parallel_parts];
  List<pthread_t, most_parallel_parts> threads;
  for (size_t i = 0; i < count; ++i) {
    const bool last = i + 1 == count;
    parts[i] = {&work, i, i * each, last ? size - i * each : each};
    pthread_t thread = {};
    if (!last && pthread_create(&thread, nullptr, Part::run, &parts[i]) == 0) {
      threads.add(thread);
    } else {
      Part::run(&parts[i]);
    }
  }
  for (const pthread_t thread : threads) pthread_join(thread, nullptr);
}

}  // namespace clmemtest
