#include "runner/records/call_store.hpp"

namespace clmemtest {

u32& CallStore::slot_for(const Traits& call) {
  size_t slot = call.hash() % count_of(slots_);
  while (slots_[slot] != 0 && !(calls_[slots_[slot] - 1] == call)) slot = (slot + 1) % count_of(slots_);
  return slots_[slot];
}

bool CallStore::add_trait_set(const Traits& call) {
  if (!calls_.try_add(call)) return false;
  slot_for(call) = static_cast<u32>(calls_.size());
  return true;
}

bool CallStore::extend_case(CaseCalls& calls, u32 number) {
  if (calls.count == 0) calls.first = static_cast<u32>(numbers_.size());
  if (number >= calls_.size() || calls.first + calls.count != numbers_.size() || !numbers_.try_add(number))
    return false;
  ++calls.count;
  return true;
}

CaseCalls CallStore::add_case(Span<const Traits> calls) {
  CaseCalls stored;
  for (const Traits& call : calls) {
    if ((slot_for(call) == 0 && !add_trait_set(call)) || !extend_case(stored, slot_for(call) - 1)) {
      overflowed_ = true;
      return {};
    }
  }
  return stored;
}

}  // namespace clmemtest
