#include "base/arena.hpp"

#include <sys/mman.h>

#include <cstring>

#include "base/parallel.hpp"

namespace clmemtest {

bool Arena::reserve(u64 size) {
  if (size > PTRDIFF_MAX) return false;
  void* base =
      mmap(nullptr, static_cast<size_t>(size), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (base == MAP_FAILED) return false;
  base_ = static_cast<u8*>(base);
  size_ = size;
  used_ = 0;
  return true;
}

u8* Arena::take(u64 size, u64 alignment) {
  const u64 address = reinterpret_cast<uintptr_t>(base_);
  const u64 start = round_up(address + used_, alignment) - address;
  if (start > size_ || size > size_ - start) return nullptr;
  used_ = start + size;
  return base_ + start;
}

void Arena::rewind(u64 mark) {
  in_parallel(static_cast<size_t>(used_ - mark),
              [&](size_t, size_t start, size_t size) { memset(base_ + mark + start, poison, size); });
  used_ = mark;
}

}  // namespace clmemtest
