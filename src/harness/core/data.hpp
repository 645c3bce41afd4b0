// A case's data and choices. They follow from the seed, the test, the round and the case, and from nothing
// else.
#pragma once

#include "base/pattern.hpp"
#include "base/random.hpp"

namespace clmemtest {

class Data : NonCopyable {
 public:
  Data(u64 seed, const char* test, u64 round, const char* case_name);

  // Never draw twice within one list of arguments: compilers differ in which they take first.
  Random random;

  // Data that no other object, case or round has.
  Pattern fresh(Mask mask);
  // Whether two words in a row come from any of the latest fresh patterns.
  bool made(u32 first, u32 second) const;
  // An odd number for a kernel to return. How many are taken may depend on timing, so no data depends on it.
  u32 token() { return static_cast<u32>(scramble(key_ - ++tokens_made_)) | 1; }

 private:
  u64 key_;
  u64 patterns_made_ = 0;
  u64 tokens_made_ = 0;
};

}  // namespace clmemtest
