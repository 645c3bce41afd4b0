#include "runner/selection/expectation_line.hpp"

#include <fnmatch.h>
#include <strings.h>

#include <cstring>

namespace clmemtest {
namespace {

// The statuses that deqp-runner writes beside ours.
constexpr struct {
  const char* glob;
  Expected meaning;
} deqp_runner_statuses[] = {
    {"ExpectedFail", Expected::fail},   {"KnownFlake", Expected::flake},
    {"UnexpectedPass", Expected::pass}, {"UnexpectedImprovement(*)", Expected::pass},
    {"Warn", Expected::pass},           {"Missing", Expected::pass},
};

bool parse_status(const char* text, ListedStatus& listed) {
  const auto is = [&](const ListedStatus& candidate) {
    listed = candidate;
    return strcasecmp(text, candidate.text().c_str()) == 0;
  };
  if (is({Expected::pass, false, {}}) || is({Expected::skip, false, {}})) return true;
  for (const Expected status : {Expected::fail, Expected::crash, Expected::timeout, Expected::flake}) {
    if (is({status, false, {}})) return true;
    // `broken`, the last class, is never a known failure.
    for (u8 kind = 0; kind < static_cast<u8>(FindingClass::broken); ++kind) {
      if (is({status, true, static_cast<FindingClass>(kind)})) return true;
    }
  }
  for (const auto& other : deqp_runner_statuses) {
    listed = {other.meaning, false, {}};
    if (fnmatch(other.glob, text, FNM_CASEFOLD) == 0) return true;
  }
  return false;
}

// Cuts the next field off `rest`, and drops the blanks and quotes around it. Empty at the end of the line.
char* take_field(char*& rest, const char* separators) {
  char* field = rest;
  rest += strcspn(rest, separators);
  if (*rest != '\0') *rest++ = '\0';
  field = trim(field);
  const size_t length = strlen(field);
  if (length < 2 || field[0] != '"' || field[length - 1] != '"') return field;
  field[length - 1] = '\0';
  return trim(field + 1);
}

}  // namespace

Word ListedStatus::text() const {
  return has_class ? Word("%s(%s)", status_name(status), class_name(kind)) : Word("%s", status_name(status));
}

ExpectationLine parse_expectation_line(char* line) {
  ExpectationLine parsed;
  line = trim(line);
  // A spreadsheet puts a comment in quotes if it has a comma, and writes an empty row as separators.
  if (after_prefix(line, "\"#") != nullptr) return parsed;
  line[strcspn(line, "#")] = '\0';
  if (line[strspn(line, ",;\" \t")] == '\0') return parsed;

  const char* separators = strpbrk(line, ",;") != nullptr ? ",;" : "\t";
  parsed.name = take_field(line, separators);
  parsed.status_text = take_field(line, separators);
  if (*parsed.status_text == '\0') {
    parsed.kind = ExpectationLine::no_status;
  } else if (!parse_status(parsed.status_text, parsed.listed)) {
    parsed.kind = ExpectationLine::unknown_status;
  } else if (*parsed.name == '\0' || strcasecmp(parsed.name, fault_prefix) == 0) {
    parsed.kind = ExpectationLine::no_name;
  } else {
    parsed.kind = ExpectationLine::entry;
  }
  return parsed;
}

}  // namespace clmemtest
