#include "base/large.hpp"

#include <sys/mman.h>

namespace clmemtest {

void* map_zeros(size_t size) {
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) stop_as_broken("no address space is left for a table");
  return pages;
}

}  // namespace clmemtest
