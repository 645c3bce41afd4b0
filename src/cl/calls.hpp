// An identifier for each function of cl/call_list.hpp, and what that list says about it.
#pragma once

#include <type_traits>

#include "base/types.hpp"
#include "cl/call_list.hpp"

namespace clmemtest {

#define ENUMERATOR(name, type, signature) name,
enum class CallId : u8 { ALL_CALLS(ENUMERATOR) none };
#undef ENUMERATOR

constexpr bool is_extension_call(CallId id) { return id >= CallId::clCreateCommandBufferKHR; }

// The kinds of a function's result and parameters, in the letters that cl/call_list.hpp explains.
struct Signature {
  bool routine;  // the report of a failure leaves such calls out
  char result;
  const char* parameters;

  // The position of the first parameter of this kind, or -1 if there is none.
  int index_of(char letter) const;
};

// The functions below take any value that names no function as CallId::none, since an identifier may come
// from memory that a crashing driver has written over.
const char* call_name(CallId id);
const Signature& signature_of(CallId id);
// The OpenCL version that introduced the function, such as 120 for 1.2. It is 0 for an extension's function.
u32 version_of(CallId id);
// Whether the function puts a command on a queue, as all clEnqueue* functions do.
bool enqueues_command(CallId id);

// The record of a call holds each argument and the result as a 64-bit word. These two convert to and from it.
template <class T>
u64 word_of(T value) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<uintptr_t>(value);
  } else {
    return static_cast<u64>(value);
  }
}

template <class T>
T* pointer_in(u64 word) {
  return reinterpret_cast<T*>(static_cast<uintptr_t>(word));  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace clmemtest
