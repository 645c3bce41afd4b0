#include "cl/names.hpp"

#include <pthread.h>

#include <cstring>

namespace clmemtest {
namespace {

struct Place {
  Name name;
  u64 offset = 0;
  Traits traits = {};
};

// The named handles and address ranges. Few are alive at a time, and the newest are looked up most often, so
// a linear search from the end is fast enough.
class NameTable {
 public:
  u32 next_lasting_number() {
    const Lock lock(mutex_);
    return ++last_lasting_number_;
  }

  void add(const void* start, u64 size, const Name& name, const Traits& traits) {
    const Lock lock(mutex_);
    entries_.add({reinterpret_cast<uintptr_t>(start), size, name, 1, {ObjectState::other, traits}});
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

  void visit_state(const void* handle, Callback<void(ObjectState&)> visit) {
    const Lock lock(mutex_);
    if (Entry* entry = find_handle(handle)) visit(entry->state);
  }

  Place place_of(const void* pointer) {
    const Lock lock(mutex_);
    const Entry* entry = find_range(pointer);
    if (entry == nullptr) return {};
    return {entry->name, reinterpret_cast<uintptr_t>(pointer) - entry->start, entry->state.traits};
  }

  void set_traits_of_range(const void* pointer, const Traits& traits) {
    const Lock lock(mutex_);
    if (Entry* entry = find_range(pointer)) entry->state.traits = traits;
  }

 private:
  struct Entry {
    uintptr_t start;
    u64 size;  // 0 for a handle
    Name name;
    int references;
    ObjectState state;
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

  // Ranges can overlap, since a mapping may lie within another one or within a host block. A range that
  // starts exactly at the pointer is preferred; otherwise the newest range that contains it is taken.
  Entry* find_range(const void* pointer) {
    Entry* newest = nullptr;
    for (size_t i = entries_.size(); i-- > 0;) {
      const u64 offset = reinterpret_cast<uintptr_t>(pointer) - entries_[i].start;
      if (offset >= entries_[i].size) continue;
      if (offset == 0) return &entries_[i];
      if (newest == nullptr) newest = &entries_[i];
    }
    return newest;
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

void name_handle(const void* handle, const Name& name) { table.add(handle, 0, name, {}); }

void count_reference(const void* handle, int change) { table.count_reference(handle, change); }

void name_memory(const void* start, u64 size, const Name& name, const Traits& traits) {
  table.add(start, size, name, traits);
}

void forget_memory(const Name& name) { table.remove_range(name); }

Name name_of_handle(const void* handle) { return table.name_of_handle(handle); }

bool is_named_memory(const void* pointer) { return table.place_of(pointer).name.known(); }

Word place_of(const void* pointer) {
  const Place place = table.place_of(pointer);
  Word text = place.name.text();
  if (place.offset != 0) text.add("+%llu", place.offset);
  return text;
}

ObjectState state_of_handle(const void* handle) {
  ObjectState copy;
  table.visit_state(handle, [&](const ObjectState& state) { copy = state; });
  return copy;
}

void change_state(const void* handle, Callback<void(ObjectState&)> change) {
  table.visit_state(handle, change);
}

Traits traits_of_memory(const void* pointer, u64& offset) {
  const Place place = table.place_of(pointer);
  offset = place.offset;
  return place.traits;
}

void set_traits_of_memory(const void* pointer, const Traits& traits) {
  table.set_traits_of_range(pointer, traits);
}

}  // namespace clmemtest
