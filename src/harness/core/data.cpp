#include "harness/core/data.hpp"

#include <cstring>

#include "base/text.hpp"

namespace clmemtest {
namespace {

u64 mixed(u64 key, const char* text) { return scramble(key + crc32(text, strlen(text))); }

}  // namespace

CaseData::CaseData(u64 seed, const char* test, u64 round, const char* case_name)
    : random(mixed(scramble(mixed(scramble(seed), test) + round), case_name)), key_(random.next()) {}

Pattern CaseData::new_pattern(Mask mask) {
  return Pattern::from_key(scramble(key_ + patterns_made_++), mask);
}

bool CaseData::is_from_recent_pattern(u32 first, u32 second) const {
  constexpr u64 most_searched = 100000;
  for (u64 i = patterns_made_ - min(patterns_made_, most_searched); i < patterns_made_; ++i) {
    const Pattern pattern = Pattern::from_key(scramble(key_ + i));
    if (pattern.word(pattern.index_of(first, 0) + 1) == second) return true;
  }
  return false;
}

}  // namespace clmemtest
