// Names for handles and pointers, such as buffer3 and host2+16, for messages and the trace. Unlike addresses,
// they are the same in every run. Each name comes with the state from which later calls get their traits. Any
// thread may call the functions here.
#pragma once

#include "base/text.hpp"
#include "cl/traits/object_state.hpp"

namespace clmemtest {

struct Name {
  const char* kind = nullptr;  // the text before the number, such as "buffer"
  u32 number = 0;

  bool known() const { return kind != nullptr; }
  // "buffer3", or "unknown".
  Word text() const;
};

// A name with the next number of this thread. Each case calls restart_numbers() first, so that its names do
// not depend on the cases that ran before it.
Name new_name(const char* kind);
// Returns the number from which the thread would have gone on.
u32 restart_numbers(u32 first = 0);
// A name for an object that outlives the case, such as a context or a program. Its number is never reused.
Name lasting_name(const char* kind);

// Names a new handle, which starts with one reference. The name is dropped when count_reference() brings the
// count to zero, since the driver may then reuse the address.
void name_handle(const void* handle, const Name& name);
void count_reference(const void* handle, int change);
// Names a range of addresses, until forget_memory() is called. `size` must not be 0. Calls that get a pointer
// into it have `traits`.
void name_memory(const void* start, u64 size, const Name& name, const Traits& traits = {});
void forget_memory(const Name& name);

// The result is not known() if the handle has no name.
Name name_of_handle(const void* handle);
bool is_named_memory(const void* pointer);
// The named range that the pointer lies in, and the offset into it: "host2+16", or "unknown".
Word place_of(const void* pointer);

// The state is empty if the handle has no name.
ObjectState state_of_handle(const void* handle);
// Does nothing if the handle has no name. `change` must not call the functions here.
void change_state(const void* handle, Callback<void(ObjectState&)> change);
// The traits of the named range that the pointer lies in, and the offset into it.
Traits traits_of_memory(const void* pointer, u64& offset);
void set_traits_of_memory(const void* pointer, const Traits& traits);

}  // namespace clmemtest
