// What the --expect files say of tests, cases and faults.
#pragma once

#include "runner/options/options.hpp"
#include "runner/selection/expectation_line.hpp"
#include "suites/table.hpp"

namespace clmemtest {

// What the files say of one test or case.
class Expectation {
 public:
  bool is_listed() const { return is_listed_; }
  // That of the line which counts most; Pass if there is none.
  const ListedStatus& listed() const { return listed_; }
  bool is_skip() const { return listed_.status == Expected::skip; }
  // The status that holds for findings of this class.
  Expected status_for(FindingClass kind) const { return by_class_[static_cast<size_t>(kind)]; }
  bool covers(Outcome outcome, FindingClass kind) const;
  // The status that makes a pass unexpected: Fail, Crash or Timeout. Pass if there is none.
  Expected demanded_failure() const;

  // Adds a line that counts for less than those before it.
  void add(const ListedStatus& line);

 private:
  bool is_listed_ = false;
  ListedStatus listed_ = {};
  Expected by_class_[static_cast<size_t>(FindingClass::broken) + 1] = {};
};

// It is large and starts as all zeros, so in static storage only the part that is used costs memory.
class Expectations : NonCopyable {
 public:
  static constexpr size_t most_bytes = MiB;  // of all files together

  // A line that names a test, cases or a fault.
  struct Entry {
    const char* test;       // a glob; for a fault, its traits joined by +
    const char* case_name;  // a glob, or null for a whole test or a fault
    const char* path;
    u32 line;
    ListedStatus listed;
    bool is_fault;
    bool matches_test;
    bool matches_case;
  };

  // Each adds a file. False, with the file and the line in `error`, if it is bad.
  bool add_file(const char* path, const Table& table, Line& error);
  bool add_text(const char* path, Span<const char> text, const Table& table, Line& error);
  // Warns of each line that matches no test or no case.
  void check_names(const Table& table, OnWarning warn);

  // What the lines for whole tests say.
  Expectation of_test(const char* test) const;
  // What the lines for cases say.
  Expectation of_case(const char* test, const char* name) const;
  bool has_lines_for_cases(const char* test) const;
  // Visits the traits of each `fault:` line, such as fill+sub-buffer. Those of the class `leak` count only
  // with `leaks_too`.
  void for_each_fault(Callback<void(const Traits&)> visit, bool leaks_too = false) const;

  Span<const Entry> entries() const { return {entries_.begin(), entries_.size()}; }
  // Changes with any line, but not with comments, remarks or line ends.
  u32 checksum() const;

 private:
  static constexpr size_t most_entries = most_bytes / (sizeof "*,Fail" - 1) + 1;

  Span<char> free_text();
  bool parse(const char* path, size_t size, const Table& table, Line& error);
  void sort_index();
  void for_each_candidate(const char* test, const char* name, Callback<void(u32)> visit) const;
  void for_each_match(const char* test, const char* name, Callback<void(u32)> visit) const;
  Expectation look_up(const char* test, const char* name) const;

  // The files, one after another and each with a terminator. The entries point into it.
  char text_[most_bytes + most_expect_files + 1] = {};
  size_t bytes_read_ = 0;
  size_t files_read_ = 0;
  List<Entry, most_entries> entries_;
  List<u32, most_entries> index_;  // the entries for tests and cases, sorted by their IndexKey
};

}  // namespace clmemtest
