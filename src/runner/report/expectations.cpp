#include "runner/report/expectations.hpp"

#include <fnmatch.h>
#include <strings.h>

#include <cerrno>
#include <cstring>

#include "base/system.hpp"
#include "harness/check/run.hpp"
#include "suites/table.hpp"

namespace clmemtest {
namespace {

constexpr size_t most_bytes = MiB;  // of all files together
constexpr size_t most_entries = most_bytes / (sizeof "*,Fail" - 1) + 1;

// The first six are ours, in the order of Expected. The rest are what deqp-runner also writes.
constexpr struct {
  const char* name;
  Expected meaning;
} statuses[] = {{"Pass", Expected::pass},           {"Fail", Expected::fail},
                {"Crash", Expected::crash},         {"Timeout", Expected::timeout},
                {"Flake", Expected::flake},         {"Skip", Expected::skip},
                {"ExpectedFail", Expected::fail},   {"KnownFlake", Expected::flake},
                {"UnexpectedPass", Expected::pass}, {"UnexpectedImprovement(*)", Expected::pass},
                {"Warn", Expected::pass},           {"Missing", Expected::pass}};

struct Entry {
  const char* test;
  const char* case_name;  // null for a whole test
  u32 line;
  Expected status;
  u8 file;
  bool has_matched;
};

char text[most_bytes + most_expect_files + 1];
List<Entry, most_entries> entries;

bool is_glob(const char* name) { return name != nullptr && strpbrk(name, "*?[") != nullptr; }
bool is_glob(const Entry& entry) { return is_glob(entry.test) || is_glob(entry.case_name); }
bool matches(const char* glob, const char* name) { return fnmatch(glob, name, FNM_CASEFOLD) == 0; }

// A name counts for more than a glob, and a later line for more than an earlier one.
bool outweighs(const Entry& later, const Entry* earlier) {
  return earlier == nullptr || is_glob(*earlier) || !is_glob(later);
}

// Each case asks, so the lines of the latest test are kept at hand.
Span<Entry* const> case_entries_of(const char* test) {
  static List<Entry*, most_entries> found;
  static const char* latest;
  if (latest != test) {
    latest = test;
    found.truncate(0);
    for (Entry& entry : entries) {
      if (entry.case_name != nullptr && matches(entry.test, test)) found.add(&entry);
    }
  }
  return {found.begin(), found.size()};
}

void warn_of_unknown_cases(const Options& options) {
  for (const Row* row : all_tests()) {
    const Span<Entry* const> own = case_entries_of(row->name);
    if (own.size() == 0) continue;
    const auto mark = [&](const char* name) {
      for (Entry* entry : own) entry->has_matched = entry->has_matched || matches(entry->case_name, name);
    };
    mark("all");
    list_cases(*row, mark);
  }
  for (const Entry& entry : entries) {
    if (entry.case_name != nullptr && !entry.has_matched)
      warn("warning: %s:%u: '%s/%s' matches no case", options.expect[entry.file], entry.line, entry.test,
           entry.case_name);
  }
}

// A spreadsheet may quote any field, and part them by semicolons or tabs.
char* next_field(char*& rest, const char* separator) {
  static char none[1];
  if (rest == nullptr) return none;
  char* field = trim(strsep(&rest, separator));
  const size_t length = strlen(field);
  if (length < 2 || field[0] != '"' || field[length - 1] != '"') return field;
  field[length - 1] = '\0';
  return trim(field + 1);
}

class Reader {
 public:
  Reader(const char* path, u8 file) : path_(path), file_(file), table_(all_tests()) {}

  void read_line(char* line) {
    ++number_;
    if (after_prefix(line, "\xef\xbb\xbf") != nullptr) line += 3;
    line = trim(line);
    const Phrase typed("%s", line);
    line[*line == '"' && line[1] == '#' ? 0 : strcspn(line, "#")] = '\0';
    if (line[strspn(line, ",;\" \t")] == '\0') return;

    const char* separator = strpbrk(line, ",;") != nullptr ? ",;" : "\t";
    char* name = next_field(line, separator);
    const char* status = next_field(line, separator);
    const bool first = ++rows_ == 1;
    for (const auto& known : statuses) {
      // deqp-runner's third field is the time.
      if (*name != '\0' && matches(known.name, status) &&
          (line == nullptr || line[strspn(line, ",;\" \t0123456789.eE+-")] == '\0'))
        return add(name, known.meaning);
      if (matches(known.name, status))
        refuse("%s:%u: '%s' is not of the form name,Status", path_, number_, typed.c_str());
    }
    if (*status == '\0' && names_a_test(name))
      refuse("%s:%u: '%s' has no status; write %s,Fail or %s,Flake or %s,Skip", path_, number_, name, name,
             name, name);
    if (*status == '\0') refuse("%s:%u: '%s' is not of the form name,Status", path_, number_, typed.c_str());
    const bool header = first && !names_a_test(name);
    if (!header)
      refuse("%s:%u: the status '%s' is none of Fail, Crash, Timeout, Flake, Skip and Pass", path_, number_,
             status);
  }

 private:
  bool names_a_test(const char* name) const {
    const Phrase test("%.*s", static_cast<int>(strcspn(name, "/")), name);
    bool matched = false;
    for (const Row* row : table_) matched = matched || matches(test.c_str(), row->name);
    return matched;
  }

  void add(char* name, Expected status) const {
    if (!names_a_test(name)) return warn("warning: %s:%u: '%s' matches no test", path_, number_, name);
    const char* test = strsep(&name, "/");
    entries.add({test, name, number_, status, file_, false});
  }

  const char* path_;
  u8 file_;
  const Table& table_;
  u32 number_ = 0;
  u32 rows_ = 0;
};

}  // namespace

void read_expectations(const Options& options) {
  char* line = text;
  size_t room = most_bytes;
  u8 file = 0;
  for (const char* path : options.expect) {
    const long size = read_file(path, {line, room + 1});
    if (size < 0) refuse("--expect: cannot read '%s': %s", path, strerror(errno));
    if (static_cast<size_t>(size) > room)
      refuse("--expect: '%s' is larger than 1 MiB%s", path, file != 0 ? ", with the files before it" : "");
    if (memchr(line, '\0', size) != nullptr)
      refuse("--expect: '%s' has zero bytes; save it as UTF-8 text, not UTF-16", path);
    room -= size;

    for (Reader reader(path, file++); *line != '\0';) {
      char* end = line + strcspn(line, "\r\n");
      char* next = end + (after_prefix(end, "\r\n") != nullptr ? 2 : *end != '\0' ? 1 : 0);
      *end = '\0';
      reader.read_line(line);
      line = next;
    }
    ++line;
  }
  warn_of_unknown_cases(options);
}

Expected expected_of(const char* test, size_t first_file) {
  const Entry* best = nullptr;
  for (const Entry& entry : entries) {
    if (entry.case_name == nullptr && entry.file >= first_file && matches(entry.test, test) &&
        outweighs(entry, best))
      best = &entry;
  }
  return best != nullptr ? best->status : Expected::pass;
}

Expected expected_of_case(const char* test, const char* name, Expected otherwise) {
  const Entry* best = nullptr;
  for (const Entry* entry : case_entries_of(test)) {
    if (matches(entry->case_name, name) && outweighs(*entry, best)) best = entry;
  }
  return best != nullptr ? best->status : otherwise;
}

u32 case_lines_of(const char* test) {
  u32 checksum = 0;
  for (const Entry* entry : case_entries_of(test)) {
    const Phrase line("%s/%s,%s", entry->test, entry->case_name, status_name(entry->status));
    checksum = crc32(line.c_str(), line.size(), checksum);
  }
  return checksum;
}

const char* status_name(Expected expected) { return statuses[static_cast<size_t>(expected)].name; }

}  // namespace clmemtest
