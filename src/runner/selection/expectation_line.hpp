// The grammar of one line of an --expect file:
//
//   line   = [ name SEP status [ SEP remark ] ] [ # comment ]
//   name   = TEST-GLOB [ / CASE-GLOB ]  |  fault:TRAIT+TRAIT...
//   status = Pass | Skip | ( Fail | Crash | Timeout | Flake ) [ (CLASS) ]  |  one of deqp-runner's others
//
// SEP is a comma or a semicolon, or a tab in a line that has neither. Any field may be in double quotes. The
// host tool has the same grammar, and tests/board/expectation_inputs.json tests both.
#pragma once

#include "runner/records/records.hpp"

namespace clmemtest {

constexpr const char* fault_prefix = "fault:";

// A status, which may be limited to the findings of one class.
struct ListedStatus {
  Expected status;
  bool has_class;
  FindingClass kind;

  // "Fail" or "Fail(data)".
  Word text() const;
};

struct ExpectationLine {
  enum Kind : u8 { blank, entry, no_name, no_status, unknown_status };

  Kind kind = blank;
  char* name = nullptr;
  const char* status_text = nullptr;
  ListedStatus listed = {};
};

// Cuts `line` into its fields, in place.
ExpectationLine parse_expectation_line(char* line);

}  // namespace clmemtest
