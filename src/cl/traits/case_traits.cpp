#include "cl/traits/case_traits.hpp"

namespace clmemtest {

void CaseTraits::add(const Traits& call) {
  const size_t size = all().size();
  // Loops repeat their latest calls, so the search starts there.
  for (size_t i = size; i-- > 0;) {
    if (calls[i] == call) return;
  }
  const size_t index = min(size, most_calls - 1);
  calls[index] = call;
  count = static_cast<u32>(index + 1);
}

void CaseTraits::note_failure() {
  if (count_at_failure == 0) count_at_failure = count;
}

void CaseTraits::clear() { count = count_at_failure = 0; }

Span<const Traits> CaseTraits::all() const { return {calls, narrow(min(count, most_calls))}; }

Span<const Traits> CaseTraits::up_to_failure() const {
  return count_at_failure == 0 ? all() : Span<const Traits>(calls, narrow(min(count_at_failure, most_calls)));
}

const Traits* find_exclusion(const Exclusions& exclusions, const Traits& call) {
  for (const Traits& combination : exclusions) {
    if (call.has_all(combination)) return &combination;
  }
  return nullptr;
}

bool can_be_left_out(CallId id) {
  const Signature& signature = signature_of(id);
  if (signature.routine || signature.index_of('-') >= 0 || signature.index_of('+') >= 0) return false;
  for (const CallId needed :
       {CallId::clSetUserEventStatus, CallId::clEnqueueUnmapMemObject, CallId::clEnqueueSVMUnmap,
        CallId::clSVMFree, CallId::clMemFreeINTEL, CallId::clMemBlockingFreeINTEL}) {
    if (id == needed) return false;
  }
  return true;
}

}  // namespace clmemtest
