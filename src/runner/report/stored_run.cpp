#include "runner/report/stored_run.hpp"

namespace clmemtest {

void BareMessages::add(Outcome outcome, FindingClass kind) {
  add({1U << static_cast<u32>(outcome), kind, outcome, kind == FindingClass::broken});
}

void BareMessages::add(const BareMessages& other) {
  if (other.empty()) return;
  if (empty() || other.worst < worst) {
    worst = other.worst;
    worst_outcome = other.worst_outcome;
  }
  outcomes |= other.outcomes;
  has_broken = has_broken || other.has_broken;
}

CaseResult BareMessages::as_record(const char* test, bool known) const {
  CaseResult result{test, outside_cases, worst_outcome};
  result.kind = worst;
  result.known = known;
  result.from_message_only = true;
  return result;
}

}  // namespace clmemtest
