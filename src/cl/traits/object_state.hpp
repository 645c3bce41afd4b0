// What is remembered of a handle or a range of memory, so that later calls on it get the right traits.
#pragma once

#include "cl/traits/traits.hpp"

namespace clmemtest {

struct ObjectState {
  enum Kind : u8 { other, command_queue, memory_object, event };

  Kind kind = other;
  Traits traits;                 // that every call on the object gets
  u64 size = 0;                  // of a buffer
  const void* parent = nullptr;  // of a sub-buffer, or an image of a buffer
  const void* queue = nullptr;   // of an event's command, or of the latest command on a memory object
  const void* device = nullptr;  // of that queue, of a queue itself, or the first of a context
  bool launched = false;         // of a kernel
  u32 pending_commands = 0;      // of a queue
};

constexpr Traits history_traits = {Trait::was_migrated, Trait::was_migrated_to_host, Trait::was_mapped};
// What a queue has until its commands have been waited for.
constexpr Traits pending_traits = {Trait::busy_queue, Trait::long_queue, Trait::user_event,
                                   Trait::behind_barrier};

// The history of memory is kept by its outermost object, which all views of it share.
const void* root_of(const void* object);

}  // namespace clmemtest
