// Names for handles and pointers, such as buffer3 and host2+16. Unlike addresses, they are the same in each
// run.
#pragma once

#include "base/text.hpp"

namespace clmemtest {

struct Name {
  const char* kind = nullptr;
  u32 number = 0;

  Word text() const;
};

// Numbers count on from the start of a case, in each thread by itself.
Name new_name(const char* kind);
void restart_numbers(u32 first = 0);
// For what outlasts a case.
Name lasting_name(const char* kind);

// A handle has its name until it is released as often as it was retained, and once more.
void name_handle(const void* handle, const Name& name);
void count_reference(const void* handle, int change);
void name_memory(const void* start, u64 size, const Name& name);
void forget_memory(const Name& name);

// Each has no kind if there is none.
Name name_of_handle(const void* handle);
Name name_of_memory(const void* pointer, u64& offset);

}  // namespace clmemtest
