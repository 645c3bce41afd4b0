// Copies of the arguments that a call passes by pointer, and that the driver must not keep: patterns,
// origins, regions, wait lists, descriptors, properties and the values of kernel arguments. The driver gets
// the copies, and they are overwritten as soon as the call returns.
#pragma once

#include "cl/calls.hpp"

namespace clmemtest {

class ArgumentCopies : NonCopyable {
 public:
  // Lists of objects, as for a migration, are copied only with `object_lists_too`. Nothing says how long they
  // must live, and NVIDIA's driver reads them late, so they have a test of their own.
  void copy(CallId id, const u64* arguments, bool object_lists_too);
  // Zeros are written, so that a driver which reads a region too late does too little, rather than overrun.
  ~ArgumentCopies();

  // What to pass to the driver for this argument.
  template <class T>
  T in_place_of(T argument) const {
    if constexpr (std::is_pointer_v<T> && !std::is_function_v<std::remove_pointer_t<T>>) {
      for (const Copy& copy : copies_) {
        if (copy.original == word_of(argument)) return pointer_in<std::remove_pointer_t<T>>(copy.address);
      }
    }
    return argument;
  }

 private:
  struct Copy {
    u64 original;
    u64 address;
  };
  struct Block;
  static Block& take_block();

  List<Copy, 6> copies_;
  Block* block_ = nullptr;
  size_t used_ = 0;
};

}  // namespace clmemtest
