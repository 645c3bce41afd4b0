#include "runner/records/records.hpp"

#include <cstring>

namespace clmemtest {
namespace {

// In the order of NotRunReason. Result files hold these texts, so they must not change.
constexpr const char* reason_texts[] = {
    "",
    "listed as Skip in the --expect file",
    "after 4 crashes",
    "after a time-out",
    "after a crash or time-out between cases",
    "after the device was lost",
    "after the run was cut off",
    "that need what is ruled out",
};
static_assert(most_crashes == 4);

}  // namespace

const char* status_name(Expected status) {
  constexpr const char* names[] = {"Pass", "Fail", "Crash", "Timeout", "Flake", "Skip"};
  return names[static_cast<size_t>(status)];
}

Expected status_for(Outcome outcome) {
  switch (outcome) {
    case Outcome::pass: return Expected::pass;
    case Outcome::skip: return Expected::skip;
    case Outcome::crash: return Expected::crash;
    case Outcome::timeout: return Expected::timeout;
    default: return Expected::fail;
  }
}

const char* reason_text(NotRunReason reason) { return reason_texts[static_cast<size_t>(reason)]; }

NotRunReason reason_with_text(const char* text) {
  for (size_t i = 0; i < count_of(reason_texts); ++i) {
    if (strcmp(text, reason_texts[i]) == 0) return static_cast<NotRunReason>(i);
  }
  return NotRunReason::skipped;
}

const char* tap_word(TestStatus status) {
  return status == TestStatus::pass ? "pass" : status == TestStatus::fail ? "fail" : "skip";
}

void Totals::add(const char* test, TestStatus status) {
  ++counts_[static_cast<size_t>(status)];
  const Phrase entry("%u %s %s\n", ++results_, test, tap_word(status));
  checksum_ = crc32(entry.c_str(), entry.size(), checksum_);
}

}  // namespace clmemtest
