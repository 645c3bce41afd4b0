#include "runner/selection/expectations.hpp"

#include <fnmatch.h>
#include <strings.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/system.hpp"
#include "harness/check/run.hpp"
#include "runner/records/text_lines.hpp"

namespace clmemtest {
namespace {

using Entry = Expectations::Entry;

bool is_glob(const char* name) { return name != nullptr && strpbrk(name, "*?[\\") != nullptr; }
bool has_glob(const Entry& entry) { return is_glob(entry.test) || is_glob(entry.case_name); }
bool matches(const char* glob, const char* name) { return fnmatch(glob, name, FNM_CASEFOLD) == 0; }

// Files from before format 3 call a failure outside the cases `all`, so what covers `all` covers that too.
bool matches_case(const char* glob, const char* name) {
  if (strcmp(name, outside_cases) != 0) return matches(glob, name);
  return strcasecmp(glob, outside_cases) == 0 || matches(glob, "all");
}

bool have_same_name(const Entry& a, const Entry& b) {
  return strcasecmp(a.test, b.test) == 0 &&
         (a.case_name == nullptr || strcasecmp(a.case_name, b.case_name) == 0);
}

// What the index is sorted by, so that a look-up need not try the lines for other tests and cases.
struct IndexKey {
  const char* test;       // "*" for any glob
  const char* case_name;  // "*" for any glob, and "/" for a whole test

  IndexKey(const char* test_name, const char* name) : test(test_name), case_name(name) {}
  explicit IndexKey(const Entry& entry)
      : test(is_glob(entry.test) ? "*" : entry.test),
        case_name(entry.case_name == nullptr ? "/"
                  : is_glob(entry.case_name) ? "*"
                                             : entry.case_name) {}

  // A null `other.case_name` equals every case.
  int compare(const IndexKey& other) const {
    const int order = strcasecmp(test, other.test);
    return order != 0 || other.case_name == nullptr ? order : strcasecmp(case_name, other.case_name);
  }
};

bool names_a_test(const char* name, const Table& table) {
  const Phrase test("%.*s", static_cast<int>(strcspn(name, "/")), name);
  return std::any_of(table.begin(), table.end(),
                     [&](const Row* row) { return matches(test.c_str(), row->name); });
}

bool names_a_fault(const char* name) { return strncasecmp(name, fault_prefix, strlen(fault_prefix)) == 0; }

Line problem_with(const ExpectationLine& parsed, const char* typed, const Table& table) {
  const char* name = parsed.name;
  if (parsed.kind == ExpectationLine::unknown_status) {
    return Line(
        "the status '%s' is none of Fail, Crash, Timeout, Flake, Skip and Pass. The first four may have a "
        "class, as in Fail(data)",
        parsed.status_text);
  }
  if (parsed.kind == ExpectationLine::no_status && names_a_test(name, table))
    return Line("'%s' has no status; write %s,Fail or %s,Flake or %s,Skip", name, name, name, name);
  return Line("'%s' is not of the form name,Status", typed);
}

}  // namespace

void Expectation::add(const ListedStatus& line) {
  if (!is_listed_) listed_ = line;
  is_listed_ = true;
  for (u8 kind = 0; kind < static_cast<u8>(FindingClass::broken); ++kind) {
    const bool applies = !line.has_class || line.kind == static_cast<FindingClass>(kind);
    if (applies && by_class_[kind] == Expected::pass) by_class_[kind] = line.status;
  }
}

bool Expectation::covers(Outcome outcome, FindingClass kind) const {
  return status_for(kind) == Expected::flake || status_for(kind) == clmemtest::status_for(outcome);
}

Expected Expectation::demanded_failure() const {
  for (const Expected status : by_class_) {
    if (status == Expected::fail || status == Expected::crash || status == Expected::timeout) return status;
  }
  return Expected::pass;
}

// It has one byte more than the files may still use, so that a file which is too large can be told.
Span<char> Expectations::free_text() {
  if (files_read_ == most_expect_files) stop_with_internal_error("too many --expect files");
  return {text_ + bytes_read_ + files_read_, most_bytes - bytes_read_ + 1};
}

bool Expectations::add_file(const char* path, const Table& table, Line& error) {
  const long size = read_file(path, free_text());
  if (size < 0) error.add("--expect: cannot read '%s': %s", path, strerror(errno));
  return size >= 0 && parse(path, size, table, error);
}

bool Expectations::add_text(const char* path, Span<const char> text, const Table& table, Line& error) {
  const size_t size = narrow(min(text.size(), free_text().size()));
  std::copy_n(text.begin(), size, free_text().begin());
  return parse(path, size, table, error);
}

// Parses the first `size` bytes of the free text.
bool Expectations::parse(const char* path, size_t size, const Table& table, Line& error) {
  char* text = free_text().begin();
  if (size > most_bytes - bytes_read_) {
    error.add("--expect: '%s' is larger than 1 MiB%s", path,
              files_read_ != 0 ? ", with the files before it" : "");
    return false;
  }
  if (memchr(text, '\0', size) != nullptr) {
    error.add("--expect: '%s' has zero bytes; save it as UTF-8 text, not UTF-16", path);
    return false;
  }
  bytes_read_ += size;
  ++files_read_;

  u32 rows = 0;
  for (TextLines lines({text, size}); lines.next();) {
    char* line = text + (lines.line().begin() - text);
    line[lines.line().size()] = '\0';
    const Phrase typed("%s", trim(line));
    const ExpectationLine parsed = parse_expectation_line(line);
    if (parsed.kind == ExpectationLine::blank) continue;
    ++rows;
    const bool is_fault = names_a_fault(parsed.name);
    if (parsed.kind == ExpectationLine::entry) {
      char* case_name = is_fault ? nullptr : parsed.name;
      const char* test = is_fault ? parsed.name + strlen(fault_prefix) : strsep(&case_name, "/");
      if (!is_fault) index_.add(static_cast<u32>(entries_.size()));
      entries_.add({test, case_name, path, lines.number(), parsed.listed, is_fault, false, false});
      continue;
    }
    const bool is_header_row = rows == 1 && parsed.kind == ExpectationLine::unknown_status && !is_fault &&
                               !names_a_test(parsed.name, table);
    if (is_header_row) continue;
    error.add("%s:%u: %s", path, lines.number(), problem_with(parsed, typed.c_str(), table).c_str());
    return false;
  }
  sort_index();
  return true;
}

// Among entries with the same key, later lines come first.
void Expectations::sort_index() {
  std::sort(index_.begin(), index_.end(), [&](u32 a, u32 b) {
    const int order = IndexKey(entries_[a]).compare(IndexKey(entries_[b]));
    return order != 0 ? order < 0 : a > b;
  });
}

// Visits the number of each entry that matches the test, and has a key with this case name. A null `name`
// stands for all of them.
void Expectations::for_each_candidate(const char* test, const char* name, Callback<void(u32)> visit) const {
  for (const IndexKey& key : {IndexKey(test, name), IndexKey("*", name)}) {
    const auto order = [&](u32 number) { return IndexKey(entries_[number]).compare(key); };
    const u32* at = std::partition_point(index_.begin(), index_.end(), [&](u32 n) { return order(n) < 0; });
    for (; at != index_.end() && order(*at) == 0; ++at) {
      if (matches(entries_[*at].test, test)) visit(*at);
    }
  }
}

// Visits the number of each line for this case, or with a null `name` for the whole test.
void Expectations::for_each_match(const char* test, const char* name, Callback<void(u32)> visit) const {
  const auto visit_if_matching = [&](u32 number) {
    const char* glob = entries_[number].case_name;
    if (name == nullptr ? glob == nullptr : matches_case(glob, name)) visit(number);
  };
  if (name == nullptr) return for_each_candidate(test, "/", visit_if_matching);
  for_each_candidate(test, name, visit_if_matching);
  for_each_candidate(test, "*", visit_if_matching);
  if (strcmp(name, outside_cases) == 0) for_each_candidate(test, "all", visit_if_matching);
}

Expectation Expectations::look_up(const char* test, const char* name) const {
  // A name counts for more than a glob, and a later line for more than an earlier one.
  const Entry* best = nullptr;
  for_each_match(test, name, [&](u32 number) {
    const Entry* entry = &entries_[number];
    if (best == nullptr || (has_glob(*entry) == has_glob(*best) ? entry > best : has_glob(*best)))
      best = entry;
  });
  Expectation expectation;
  if (best == nullptr) return expectation;
  expectation.add(best->listed);

  // Lines with the same name add up if they have classes, back to the last one that has none.
  bool adds_up = best->listed.has_class;
  for_each_match(test, name, [&](u32 number) {
    const Entry& entry = entries_[number];
    if (!have_same_name(entry, *best)) return;
    adds_up = adds_up && entry.listed.has_class;
    if (adds_up) expectation.add(entry.listed);
  });
  return expectation;
}

Expectation Expectations::of_test(const char* test) const { return look_up(test, nullptr); }

Expectation Expectations::of_case(const char* test, const char* name) const { return look_up(test, name); }

bool Expectations::has_lines_for_cases(const char* test) const {
  bool found = false;
  for_each_candidate(test, nullptr,
                     [&](u32 number) { found = found || entries_[number].case_name != nullptr; });
  return found;
}

void Expectations::for_each_fault(Callback<void(const Traits&)> visit, bool leaks_too) const {
  for (const Entry& entry : entries_) {
    if (entry.listed.has_class && entry.listed.kind == FindingClass::leak && !leaks_too) continue;
    if (Traits traits; entry.is_fault && parse_traits(entry.test, traits)) visit(traits);
  }
}

void Expectations::check_names(const Table& table, OnWarning warn) {
  for (const Entry& entry : entries_) {
    if (Traits traits; entry.is_fault && !parse_traits(entry.test, traits))
      warn(Line("%s:%u: 'fault:%s' names an unknown trait; see --list-traits", entry.path, entry.line,
                entry.test)
               .c_str());
  }
  for (const Row* row : table) {
    for_each_candidate(row->name, nullptr, [&](u32 number) { entries_[number].matches_test = true; });
    if (!has_lines_for_cases(row->name)) continue;
    const auto mark_lines_for = [&](const char* name) {
      for_each_match(row->name, name, [&](u32 number) { entries_[number].matches_case = true; });
    };
    mark_lines_for(outside_cases);
    list_cases(*row, mark_lines_for);
  }
  for (const Entry& entry : entries_) {
    const bool is_for_cases = entry.case_name != nullptr;
    if (entry.is_fault || (is_for_cases ? entry.matches_case : entry.matches_test)) continue;
    warn(Line("%s:%u: '%s%s%s' matches no %s", entry.path, entry.line, entry.test, is_for_cases ? "/" : "",
              is_for_cases ? entry.case_name : "", entry.matches_test ? "case" : "test")
             .c_str());
  }
}

u32 Expectations::checksum() const {
  u32 checksum = 0;
  for (const Entry& entry : entries_) {
    const Line line("%s/%s,%s\n", entry.test, entry.case_name != nullptr ? entry.case_name : "/",
                    entry.listed.text().c_str());
    checksum = crc32(line.c_str(), line.size(), checksum);
  }
  return checksum;
}

}  // namespace clmemtest
