#include "cl/names.hpp"

#include <pthread.h>

#include <cstring>

namespace clmemtest {
namespace {

struct Place {
  Name name;
  u64 offset = 0;
};

// The named handles and address ranges. Few are alive at a time, and the newest are looked up most often, so
// a linear search from the end is fast enough.
class NameTable {
 public:
  u32 next_lasting_number() {
    const Lock lock(mutex_);
    return ++last_lasting_number_;
  }

  void add(const void* start, u64 size, const Name& name) {
    const Lock lock(mutex_);
    entries_.add({reinterpret_cast<uintptr_t>(start), size, name, 1});
  }

  void count_reference(const void* handle, int change) {
    const Lock lock(mutex_);
    Entry* entry = find_handle(handle);
    if (entry == nullptr) return;
    entry->references += change;
    if (entry->references == 0) entries_.remove(entry - entries_.begin());
  }

  void remove_range(const Name& name) {
    const Lock lock(mutex_);
    for (size_t i = entries_.size(); i-- > 0;) {
      if (entries_[i].size != 0 && entries_[i].name.number == name.number) return entries_.remove(i);
    }
  }

  Name name_of_handle(const void* handle) {
    const Lock lock(mutex_);
    const Entry* entry = find_handle(handle);
    return entry != nullptr ? entry->name : Name{};
  }

  // Ranges can overlap, since a mapping may lie within another one or within a host block. A range that
  // starts exactly at the pointer is preferred; otherwise the newest range that contains it is taken.
  Place place_of(const void* pointer) {
    const Lock lock(mutex_);
    Place newest;
    for (size_t i = entries_.size(); i-- > 0;) {
      const u64 offset = reinterpret_cast<uintptr_t>(pointer) - entries_[i].start;
      if (offset >= entries_[i].size) continue;
      if (offset == 0) return {entries_[i].name, 0};
      if (!newest.name.known()) newest = {entries_[i].name, offset};
    }
    return newest;
  }

 private:
  struct Entry {
    uintptr_t start;
    u64 size;  // 0 for a handle
    Name name;
    int references;
  };

  struct Lock : NonCopyable {
    explicit Lock(pthread_mutex_t& mutex) : mutex(mutex) { pthread_mutex_lock(&mutex); }
    ~Lock() { pthread_mutex_unlock(&mutex); }
    pthread_mutex_t& mutex;
  };

  Entry* find_handle(const void* handle) {
    for (size_t i = entries_.size(); i-- > 0;) {
      if (entries_[i].start == reinterpret_cast<uintptr_t>(handle) && entries_[i].size == 0)
        return &entries_[i];
    }
    return nullptr;
  }

  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
  List<Entry, 4096> entries_;
  u32 last_lasting_number_ = 0;
};

// Handles and addresses mean the same throughout a process, so it has one table.
NameTable table;
thread_local u32 last_number_of_thread = 0;

}  // namespace

Word Name::text() const {
  if (!known()) return Word("unknown");
  // Kernels have names such as copy_bytes_v1, whose last digit must be kept apart from the number.
  const char last = kind[strlen(kind) - 1];
  return Word("%s%s%u", kind, last >= '0' && last <= '9' ? "_" : "", number);
}

Name new_name(const char* kind) { return {kind, ++last_number_of_thread}; }

void restart_numbers(u32 first) { last_number_of_thread = first; }

Name lasting_name(const char* kind) { return {kind, table.next_lasting_number()}; }

void name_handle(const void* handle, const Name& name) { table.add(handle, 0, name); }

void count_reference(const void* handle, int change) { table.count_reference(handle, change); }

void name_memory(const void* start, u64 size, const Name& name) { table.add(start, size, name); }

void forget_memory(const Name& name) { table.remove_range(name); }

Name name_of_handle(const void* handle) { return table.name_of_handle(handle); }

bool is_named_memory(const void* pointer) { return table.place_of(pointer).name.known(); }

Word place_of(const void* pointer) {
  const Place place = table.place_of(pointer);
  Word text = place.name.text();
  if (place.offset != 0) text.add("+%llu", place.offset);
  return text;
}

}  // namespace clmemtest
