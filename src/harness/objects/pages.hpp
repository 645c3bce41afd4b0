// Host memory of other origins than the heap's. A driver that pins pages has another path for each.
#pragma once

#include "harness/objects/resources.hpp"

namespace clmemtest {

enum class Pages : u8 {
  untouched,  // new anonymous ones, which hold zeros
  read_only,
  no_access,
  read_only_file,
  private_file,
  shared_file,
};

u64 page_size();
// Blank host memory that starts and ends with a page.
Mem blank_pages(const Case& c, u64 count);
// Puts other pages at the same address, with the same contents unless they are untouched. Skips the case if
// the host cannot. All must be untouched ones again before their scope ends, and that works after a failure
// too.
void replace_pages(const Case& c, const Mem& mem, Pages pages);

// The caller's own array as blank host memory, for a scope that ends before the array does.
Mem blank_local(const Case& c, Span<u8> array);

}  // namespace clmemtest
