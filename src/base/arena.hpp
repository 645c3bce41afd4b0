// The arena: one block of host memory that is reserved at start-up, and takes the place of a heap. It is
// handed out and taken back like a stack.
#pragma once

#include "base/types.hpp"

namespace clmemtest {

class Arena {
 public:
  static constexpr u8 poison = 0xa5;

  // Reserves address space for the arena. A page costs memory only once it is used.
  bool reserve(u64 size);
  // Returns null if the arena has no room.
  u8* take(u64 size, u64 alignment);
  // Takes back everything that was handed out since used() returned `mark`, and fills it with `poison`.
  void rewind(u64 mark);

  u64 size() const { return size_; }
  u64 used() const { return used_; }
  u64 left() const { return size_ - used_; }

 private:
  u8* base_ = nullptr;
  u64 size_ = 0;
  u64 used_ = 0;
};

}  // namespace clmemtest
