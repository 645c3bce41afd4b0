// The fields of single lines of a stored result file. Only ResultReader uses these.
#pragma once

#include "runner/records/records.hpp"

namespace clmemtest {

// The words of a line, from left to right.
class Words {
 public:
  explicit Words(const char* text) : rest_(text) {}

  // Empty at the end of the line.
  Phrase take(const char* separators = " ");
  bool take_count(u32& count);
  const char* rest() const { return rest_; }

 private:
  const char* rest_;
};

// The `cause` line, which holds for the findings after it.
struct Cause {
  CallId call = CallId::none;
  Outcome outcome = Outcome::fail;
  bool known = false;
};
Cause parse_cause(const char* text);

// Each gives a value that claims nothing for a name that this version lacks.
FindingClass class_named(const char* name);
Rule rule_named(const char* id);
Expected status_named(const char* name);

// Format 1 has no findings, so the class of a failure can only be guessed from its message and its test.
FindingClass guess_class(const char* test, Outcome outcome, const char* message);

}  // namespace clmemtest
