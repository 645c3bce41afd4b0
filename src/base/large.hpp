// Static data of more than about 100 KiB. 64-bit Arm has short instructions for addresses within 1 MiB, and
// the program is built for them, so what is large must lie elsewhere.
#pragma once

#include "base/types.hpp"

namespace clmemtest {

// For good. A page costs memory only once it is used.
void* map_zeros(size_t size);

// A T of which all zeros is the first value. It is mapped when first used, which two threads must not do at
// once.
template <class T>
class Large {
 public:
  [[gnu::noinline]] T& operator*() {
    if (value_ == nullptr) value_ = static_cast<T*>(map_zeros(sizeof(T)));
    return *value_;
  }
  T* operator->() { return &**this; }

 private:
  T* value_ = nullptr;
};

}  // namespace clmemtest
