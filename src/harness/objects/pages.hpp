// Host memory with unusual pages: untouched, protected, or backed by a file. A driver that pins host pages
// has separate code for each of these.
#pragma once

#include "harness/objects/resources.hpp"

namespace clmemtest {

enum class Pages : u8 {
  untouched,  // new anonymous pages, which read as zeros
  read_only,
  no_access,
  read_only_file,
  private_file,
  shared_file,
};

u64 page_size();
// A blank block of `count` whole pages.
Mem blank_pages(const Case& c, u64 count);
// Replaces the pages of `mem` with another type at the same address. The contents are kept, except with
// Pages::untouched. The case is skipped if the host cannot do it.
//
// Before the scope ends, the caller must change the pages back to Pages::untouched, so that the arena can be
// reused. That call works even after a failure.
void replace_pages(const Case& c, const Mem& mem, Pages pages);

// Treats an array on the caller's stack as blank host memory. The current scope must end before the array
// does.
Mem blank_stack_array(const Case& c, Span<u8> array);

}  // namespace clmemtest
