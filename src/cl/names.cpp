#include "cl/names.hpp"

#include <pthread.h>

#include <cstring>

#include "base/large.hpp"

namespace clmemtest {
namespace {

struct Known {
  uintptr_t start;
  u64 size;  // 0 for a handle
  const char* kind;
  u32 number;
  int references;
};

// Few are alive at a time and the newest are asked for most, so a search from the end is quick.
Large<List<Known, 4096>> known;
pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
thread_local u32 last_number = 0;
u32 last_lasting_number = 0;

struct Lock : NonCopyable {
  Lock() { pthread_mutex_lock(&mutex); }
  ~Lock() { pthread_mutex_unlock(&mutex); }
};

Known* find_handle(const void* handle) {
  for (size_t i = known->size(); i-- > 0;) {
    if ((*known)[i].start == reinterpret_cast<uintptr_t>(handle) && (*known)[i].size == 0)
      return &(*known)[i];
  }
  return nullptr;
}

}  // namespace

Word Name::text() const {
  if (kind == nullptr) return Word("unknown");
  // A kernel's name ends in a digit.
  const char last = kind[strlen(kind) - 1];
  return Word("%s%s%u", kind, last >= '0' && last <= '9' ? "_" : "", number);
}

Name new_name(const char* kind) { return {kind, ++last_number}; }

void restart_numbers(u32 first) { last_number = first; }

Name lasting_name(const char* kind) { return {kind, ++last_lasting_number}; }

void name_handle(const void* handle, const Name& name) { name_memory(handle, 0, name); }

void count_reference(const void* handle, int change) {
  const Lock lock;
  Known* entry = find_handle(handle);
  if (entry != nullptr && (entry->references += change) == 0) known->remove(entry - known->begin());
}

void name_memory(const void* start, u64 size, const Name& name) {
  const Lock lock;
  known->add({reinterpret_cast<uintptr_t>(start), size, name.kind, name.number, 1});
}

void forget_memory(const Name& name) {
  const Lock lock;
  for (size_t i = known->size(); i-- > 0;) {
    if ((*known)[i].size != 0 && (*known)[i].number == name.number) return known->remove(i);
  }
}

Name name_of_handle(const void* handle) {
  const Lock lock;
  const Known* entry = find_handle(handle);
  return entry != nullptr ? Name{entry->kind, entry->number} : Name{};
}

// Mappings may lie within each other or within a host block: one that starts just there is the best, then the
// newest.
Name name_of_memory(const void* pointer, u64& offset) {
  const Lock lock;
  Name best;
  for (size_t i = known->size(); i-- > 0;) {
    const u64 into = reinterpret_cast<uintptr_t>(pointer) - (*known)[i].start;
    if (into >= (*known)[i].size || (best.kind != nullptr && into != 0)) continue;
    best = {(*known)[i].kind, (*known)[i].number};
    offset = into;
    if (into == 0) break;
  }
  return best;
}

}  // namespace clmemtest
