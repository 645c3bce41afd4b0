#include "runner/report/expectations.hpp"

#include <fnmatch.h>
#include <strings.h>

#include <cerrno>
#include <cstring>

#include "base/system.hpp"

namespace clmemtest {
namespace {

constexpr size_t largest_file = MiB;
constexpr const char* status_names[] = {"Pass", "Fail", "Crash", "Timeout", "Flake", "Skip"};

char file_text[largest_file + 2];

// A spreadsheet may quote any field.
char* next_field(char*& rest) {
  char* field = trim(strsep(&rest, ","));
  const size_t length = strlen(field);
  if (length < 2 || field[0] != '"' || field[length - 1] != '"') return field;
  field[length - 1] = '\0';
  return trim(field + 1);
}

class Reader {
 public:
  Reader(const char* path, const Table& table) : path_(path), table_(table) {}

  void read_line(char* line) {
    ++number_;
    if (after_prefix(line, "\xef\xbb\xbf") != nullptr) line += 3;
    line = trim(line);
    const Phrase typed("%s", line);
    line[*line == '"' && line[1] == '#' ? 0 : strcspn(line, "#")] = '\0';
    if (line[strspn(line, ", \t")] == '\0') return;

    const char* name = next_field(line);
    const char* status = line != nullptr ? next_field(line) : "";
    if (*name == '\0' || *status == '\0' || (line != nullptr && line[strspn(line, ", \t")] != '\0')) {
      refuse("%s:%u: '%s' is not of the form name,Status", path_, number_, typed.c_str());
    }
    apply(name, parse_status(status));
  }

  const Expectations& result() const { return result_; }

 private:
  Expected parse_status(const char* status) const {
    for (size_t i = 0; i < count_of(status_names); ++i) {
      if (strcasecmp(status, status_names[i]) == 0) return static_cast<Expected>(i);
    }
    refuse("%s:%u: the status '%s' is none of Fail, Crash, Timeout, Flake, Skip and Pass", path_, number_,
           status);
  }

  // A test's own name counts for more than a glob, and a later line for more than an earlier one.
  void apply(const char* name, Expected status) {
    const bool exact = strpbrk(name, "*?[") == nullptr;
    bool matched = false;
    for (size_t i = 0; i < table_.size(); ++i) {
      if (fnmatch(name, table_[i]->name, FNM_CASEFOLD) != 0) continue;
      matched = true;
      if (exact || !named_[i]) result_.of_row[i] = status;
      named_[i] = named_[i] || exact;
    }
    if (!matched) warn("warning: %s:%u: '%s' matches no test", path_, number_, name);
  }

  const char* path_;
  const Table& table_;
  u32 number_ = 0;
  Expectations result_;
  bool named_[most_tests] = {};
};

}  // namespace

Expectations read_expectations(const char* path, const Table& table) {
  if (path == nullptr) return {};
  const long size = read_file(path, {file_text, largest_file + 1});
  if (size < 0) refuse("--expect: cannot read '%s': %s", path, strerror(errno));
  if (static_cast<size_t>(size) > largest_file)
    refuse("--expect: '%s' is larger than %s", path, size_text(largest_file).c_str());
  if (memchr(file_text, '\0', size) != nullptr)
    refuse("--expect: '%s' has zero bytes; save it as UTF-8 text, not UTF-16", path);

  Reader reader(path, table);
  for (char* line = file_text; *line != '\0';) {
    char* end = line + strcspn(line, "\r\n");
    char* next = end + (after_prefix(end, "\r\n") != nullptr ? 2 : *end != '\0' ? 1 : 0);
    *end = '\0';
    reader.read_line(line);
    line = next;
  }
  return reader.result();
}

const char* status_name(Expected expected) { return status_names[static_cast<size_t>(expected)]; }

}  // namespace clmemtest
