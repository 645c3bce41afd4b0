#include "cl/names.hpp"

#include <pthread.h>

#include <cstring>
#include <utility>

#include "base/random.hpp"

namespace clmemtest {
namespace {

struct Place {
  Name name;
  u64 offset = 0;
  Traits traits = {};
};

// The named handles and address ranges. Thousands of handles may be alive, so they are hashed. Ranges are
// few.
class NameTable {
 public:
  u32 next_lasting_number() {
    const Lock lock(mutex_);
    return ++last_lasting_number_;
  }

  void add_handle(const void* handle, const Name& name) {
    const Lock lock(mutex_);
    Handle* entry = unused_ != nullptr ? std::exchange(unused_, unused_->next) : &handles_.add({});
    Handle*& first = bucket_of(handle);
    *entry = {handle, name, 1, {}, first};
    first = entry;
  }

  void count_reference(const void* handle, int change) {
    const Lock lock(mutex_);
    Handle*& link = link_to(handle);
    if (link == nullptr || (link->references += change) != 0) return;
    Handle* entry = std::exchange(link, link->next);
    entry->next = std::exchange(unused_, entry);
  }

  Name name_of_handle(const void* handle) {
    const Lock lock(mutex_);
    const Handle* entry = link_to(handle);
    return entry != nullptr ? entry->name : Name{};
  }

  void visit_state(const void* handle, Callback<void(ObjectState&)> visit) {
    const Lock lock(mutex_);
    if (Handle* entry = link_to(handle)) visit(entry->state);
  }

  void add_range(const void* start, u64 size, const Name& name, const Traits& traits) {
    const Lock lock(mutex_);
    ranges_.add({reinterpret_cast<uintptr_t>(start), size, name, traits});
  }

  void remove_range(const Name& name) {
    const Lock lock(mutex_);
    for (size_t i = ranges_.size(); i-- > 0;) {
      if (ranges_[i].name.number == name.number) return ranges_.remove(i);
    }
  }

  Place place_of(const void* pointer) {
    const Lock lock(mutex_);
    const Range* range = find_range(pointer);
    if (range == nullptr) return {};
    return {range->name, reinterpret_cast<uintptr_t>(pointer) - range->start, range->traits};
  }

  void set_traits_of_range(const void* pointer, const Traits& traits) {
    const Lock lock(mutex_);
    if (Range* range = find_range(pointer)) range->traits = traits;
  }

 private:
  struct Handle {
    const void* handle;
    Name name;
    int references;
    ObjectState state;
    Handle* next;  // in its bucket, or among the unused entries
  };

  struct Range {
    uintptr_t start;
    u64 size;
    Name name;
    Traits traits;
  };

  struct Lock : NonCopyable {
    explicit Lock(pthread_mutex_t& mutex) : mutex(mutex) { pthread_mutex_lock(&mutex); }
    ~Lock() { pthread_mutex_unlock(&mutex); }
    pthread_mutex_t& mutex;
  };

  Handle*& bucket_of(const void* handle) { return buckets_[scramble(word_of(handle)) % count_of(buckets_)]; }

  // The link that points to the handle's newest entry, or a null link if it has none.
  Handle*& link_to(const void* handle) {
    Handle** link = &bucket_of(handle);
    while (*link != nullptr && (*link)->handle != handle) link = &(*link)->next;
    return *link;
  }

  // Ranges can overlap, since a mapping may lie within another one or within a host block. A range that
  // starts exactly at the pointer is preferred; otherwise the newest range that contains it is taken.
  Range* find_range(const void* pointer) {
    Range* newest = nullptr;
    for (size_t i = ranges_.size(); i-- > 0;) {
      const u64 offset = reinterpret_cast<uintptr_t>(pointer) - ranges_[i].start;
      if (offset >= ranges_[i].size) continue;
      if (offset == 0) return &ranges_[i];
      if (newest == nullptr) newest = &ranges_[i];
    }
    return newest;
  }

  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
  List<Handle, 8192> handles_;
  Handle* buckets_[1024] = {};
  Handle* unused_ = nullptr;
  List<Range, 1024> ranges_;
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

u32 restart_numbers(u32 first) { return std::exchange(last_number_of_thread, first); }

Name lasting_name(const char* kind) { return {kind, table.next_lasting_number()}; }

void name_handle(const void* handle, const Name& name) { table.add_handle(handle, name); }

void count_reference(const void* handle, int change) { table.count_reference(handle, change); }

void name_memory(const void* start, u64 size, const Name& name, const Traits& traits) {
  table.add_range(start, size, name, traits);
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
