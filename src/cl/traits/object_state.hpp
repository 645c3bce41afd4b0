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
};

}  // namespace clmemtest
