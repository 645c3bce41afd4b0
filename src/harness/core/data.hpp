// The test data and random choices of a case. They depend only on the seed, the test's name, the round and
// the case's name, so a case does the same alone as among others.
#pragma once

#include "base/pattern.hpp"
#include "base/random.hpp"

namespace clmemtest {

class CaseData : NonCopyable {
 public:
  CaseData(u64 seed, const char* test, u64 round, const char* case_name);

  // Never draw two values within one argument list: compilers differ in the order in which they evaluate it.
  Random random;

  // A new pattern that differs from that of every other object, case and round.
  Pattern new_pattern(Mask mask);
  // Whether two consecutive words occur in one of the case's recent patterns.
  bool is_from_recent_pattern(u32 first, u32 second) const;
  // An odd number that a checking kernel must return to prove that it ran. Tokens have a counter of their
  // own, because the number of dispatches depends on timing and the patterns must not.
  u32 token() { return static_cast<u32>(scramble(key_ - ++tokens_made_)) | 1; }

 private:
  u64 key_;
  u64 patterns_made_ = 0;
  u64 tokens_made_ = 0;
};

}  // namespace clmemtest
