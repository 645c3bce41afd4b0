#include "runner/report/stored_fields.hpp"

#include <cstring>

namespace clmemtest {
namespace {

// The first value of an enumeration for which `holds` is true, or else `last`.
template <class Enum, class Predicate>
Enum first_value(Enum last, Predicate holds) {
  u32 value = 0;
  while (static_cast<Enum>(value) != last && !holds(static_cast<Enum>(value))) ++value;
  return static_cast<Enum>(value);
}

}  // namespace

Phrase Words::take(const char* separators) {
  const size_t length = strcspn(rest_, separators);
  const Phrase word("%.*s", static_cast<int>(length), rest_);
  rest_ += length;
  if (*rest_ != '\0') ++rest_;
  return word;
}

bool Words::take_count(u32& count) {
  u64 value = 0;
  if (!parse_count(take().c_str(), value) || value > UINT32_MAX) return false;
  count = static_cast<u32>(value);
  return true;
}

Cause parse_cause(const char* text) {
  Words words(text);
  Cause cause;
  const Phrase call = words.take();
  cause.call = first_value(CallId::none, [&](CallId id) { return strcmp(call_name(id), call.c_str()) == 0; });
  const Expected ending = status_named(words.take().c_str());
  if (ending == Expected::crash) cause.outcome = Outcome::crash;
  if (ending == Expected::timeout) cause.outcome = Outcome::timeout;
  cause.known = strcmp(words.take().c_str(), "known") == 0;
  return cause;
}

FindingClass class_named(const char* name) {
  return first_value(FindingClass::broken,
                     [&](FindingClass kind) { return strcmp(class_name(kind), name) == 0; });
}

Rule rule_named(const char* id) {
  return first_value(Rule::none, [&](Rule rule) { return strcmp(rule_id(rule).c_str(), id) == 0; });
}

Expected status_named(const char* name) {
  return first_value(Expected::skip, [&](Expected status) { return strcmp(status_name(status), name) == 0; });
}

FindingClass guess_class(const char* test, Outcome outcome, const char* message) {
  for (const char* start :
       {"--require", "the driver did not start", "the device is dead", "the test compared nothing",
        "the case compared nothing", "this test had failed"}) {
    if (after_prefix(message, start) != nullptr) return FindingClass::broken;
  }
  if (outcome == Outcome::fail && strstr(message, " returned CL_") == nullptr) return FindingClass::data;
  if (strstr(test, "_errors") != nullptr) return FindingClass::validation;
  return outcome == Outcome::crash     ? FindingClass::crash
         : outcome == Outcome::timeout ? FindingClass::hang
                                       : FindingClass::refusal;
}

}  // namespace clmemtest
