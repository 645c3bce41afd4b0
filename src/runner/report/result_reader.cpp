#include "runner/report/result_reader.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "runner/records/text_lines.hpp"
#include "runner/report/result_writer.hpp"
#include "runner/report/stored_fields.hpp"

namespace clmemtest {
namespace {

constexpr const char* first_line = "TAP version 13";

// After a power cut, the parts of a file that were not yet on the disk read as zeros.
bool has_zeros(Span<const char> line) { return std::find(line.begin(), line.end(), '\0') != line.end(); }

// It leaves room for a newline.
Line line_text(Span<const char> line) {
  return Line("%.*s", static_cast<int>(min(line.size(), 990)), line.begin());
}

// Whether the line is written just before a result or the `end` line, and so again if that is missing.
bool leads_up_to_an_end(const OutputLine& line) {
  if (line.key == Key::lava) return strstr(line.text, " MEASUREMENT=") == nullptr;
  return line.key >= Key::passed && line.key <= Key::verdict;
}

// An empty file is a result file, and so is one that a power cut has left with zeros or half a line.
bool starts_like_a_result_file(Span<const char> file) {
  size_t size = file.size();
  while (size != 0 && file[size - 1] == '\0') --size;
  TextLines lines({file.begin(), size});
  do {
    if (!lines.next()) return true;
  } while (lines.line().size() == 0);
  const Span<const char> line = lines.line();
  const bool has_length =
      lines.is_complete() ? line.size() == strlen(first_line) : line.size() <= strlen(first_line);
  return has_length && memcmp(line.begin(), first_line, line.size()) == 0;
}

class ResultReader {
 public:
  ResultReader(CaseTable& cases, CallStore& calls, RecordSink& sink, StoredRun& stored, Line& problem)
      : cases_(cases), traits_(calls), sink_(sink), stored_(stored), problem_(problem) {}

  bool read(Span<const char> file);

 private:
  // These are false if the line cannot be accepted.
  bool read_line(const OutputLine& line);
  bool read_header(const OutputLine& line);
  bool read_test_line(const OutputLine& line);
  bool read_start(Key key, const char* test);
  bool read_finding(const char* text);
  bool read_passed(const char* text);
  bool read_result(bool ok, const char* text);
  bool read_end(const char* text);
  bool enter_test(const char* test);

  void read_message(Outcome outcome, const char* text);
  void read_measure(const char* text);
  void read_left(const char* text);
  void end_attempt();
  void emit_last_records(TestStatus status);

  struct NotRun {
    u32 count;
    Phrase text;
  };

  // What has been read since the last result.
  struct ThisTest : UnfinishedTest {
    bool has_evidence = false;  // a finding or an unexpected pass says why it fails
    bool disk_filled_before_any_failure = false;
    bool has_unreadable_line = false;
    Cause cause;
    BareMessages latest_messages;  // the next finding is for these
    List<NotRun, 16> not_run;
    u32 unselected_cases = 0;
    double seconds = 0;
    Line why;
  };

  CaseTable& cases_;
  TraitReader traits_;
  RecordSink& sink_;
  StoredRun& stored_;
  Line& problem_;
  ThisTest test_;
};

bool ResultReader::read(Span<const char> file) {
  if (!starts_like_a_result_file(file)) {
    problem_.add("is not a result file of clmemtest");
    return false;
  }
  cases_.clear();
  size_t size_to_keep = 0;
  for (TextLines lines(file); lines.next();) {
    if (has_zeros(lines.line())) {
      test_.has_unreadable_line = true;
      test_.cause = {};
      traits_.note_lost_line();
      continue;
    }
    if (lines.line().size() == 0) continue;
    const Line text = line_text(lines.line());
    const OutputLine line = split_line(text.c_str());
    // A line with no line end was cut short, unless its checksum shows that only an editor has dropped that.
    if (!lines.is_complete()) {
      if (line.key == Key::end && read_end(line.text)) size_to_keep = lines.offset();
      break;
    }
    // A power cut can lose a result and keep the start of the next test, which is then the file's last line.
    const bool result_is_lost = line.key == Key::run && test_.has_unreadable_line && !test_.name.empty();
    if (result_is_lost && lines.offset() == file.size()) break;
    if (!read_line(line)) {
      if (problem_.empty())
        problem_.add("has a line that clmemtest would not have written: line %u", lines.number());
      return false;
    }
    if (!leads_up_to_an_end(line)) size_to_keep = lines.offset();
  }
  end_attempt();
  stored_.unfinished = test_;
  stored_.text = {file.begin(), size_to_keep};
  return true;
}

bool ResultReader::read_line(const OutputLine& line) {
  switch (line.key) {
    case Key::tap_version: return stored_.planned_tests == 0;
    case Key::plan: return stored_.planned_tests == 0 && parse_count(line.text, stored_.planned_tests);
    case Key::bail_out: return !stored_.has_begun;
    case Key::other: return *line.text == '#';
    case Key::end: return read_end(line.text);
    case Key::ok: return read_result(true, line.text);
    case Key::not_ok: return read_result(false, line.text);
    default:
      return line.key >= Key::clmemtest && line.key <= Key::bulk ? read_header(line) : read_test_line(line);
  }
}

bool ResultReader::read_header(const OutputLine& line) {
  if (stored_.has_begun) return false;
  add_to_identity(stored_.identity, line.key, line.text);
  switch (line.key) {
    case Key::clmemtest: stored_.version = Word("%s", line.text); return true;
    case Key::inputs: stored_.inputs = Line("%s", line.text); return true;
    case Key::seed: return stored_.has_seed = parse_count(line.text, stored_.seed);
    case Key::bulk:
      return parse_size(Word("%.*s", static_cast<int>(strcspn(line.text, ",")), line.text).c_str(),
                        stored_.bulk_size);
    case Key::reach:
      stored_.reach_is_unproven = after_prefix(line.text, "a pass cannot") != nullptr;
      return true;
    case Key::format:
      if (Words(line.text).take_count(stored_.format) && stored_.format <= result_format) return true;
      problem_.add("has format %s, from a later clmemtest", line.text);
      return false;
    case Key::options: {
      const char* checksum = after_prefix(line.text, "tests=");
      if (checksum == nullptr) return false;
      char* rest = nullptr;
      stored_.tests_checksum = static_cast<u32>(strtoul(checksum, &rest, 16));
      stored_.options = Line("%s", rest);
      return stored_.has_options = true;
    }
    case Key::quiet:
      problem_.add("is the stdout of a run with --quiet, which lacks the findings; resume its --output file");
      return false;
    default: return true;
  }
}

bool ResultReader::read_test_line(const OutputLine& line) {
  switch (line.key) {
    case Key::run:
    case Key::cut:
    case Key::bad: return read_start(line.key, line.text);
    case Key::finding: return read_finding(line.text);
    case Key::passed: return read_passed(line.text);
    case Key::unselected: return Words(line.text).take_count(test_.unselected_cases);
    case Key::fail: read_message(Outcome::fail, line.text); break;
    case Key::crash: read_message(Outcome::crash, line.text); break;
    case Key::timeout: read_message(Outcome::timeout, line.text); break;
    case Key::cause: test_.cause = parse_cause(line.text); break;
    case Key::call: traits_.read_call_line(line.text); break;
    case Key::traits: traits_.read_traits_line(line.text, cases_); break;
    case Key::measure: read_measure(line.text); break;
    case Key::left: read_left(line.text); break;
    case Key::why: test_.why = Line("%s", line.text); break;
    case Key::time: test_.seconds = strtod(line.text + strcspn(line.text, " "), nullptr); break;
    case Key::interrupted: test_.died = false; break;
    case Key::resumed: end_attempt(); break;
    default: break;
  }
  return true;
}

// False if the name is not that of the unfinished test, or if no further test can follow.
bool ResultReader::enter_test(const char* test) {
  if (!test_.name.empty()) return strcmp(test_.name.c_str(), test) == 0;
  test_.name = TestName("%s", test);
  stored_.has_begun = true;
  const bool is_name = *test != '\0' && test[strspn(test, "abcdefghijklmnopqrstuvwxyz0123456789_")] == '\0' &&
                       test_.name.size() == strlen(test);
  return is_name && stored_.has_options && stored_.totals.results() < stored_.planned_tests &&
         !stored_.finished_tests.full();
}

// A run that finds its disk full turns the `run` line of its test into `cut`, or into `bad` after a new
// failure.
bool ResultReader::read_start(Key key, const char* test) {
  end_attempt();
  // A test starts again only if its messages so far were of known failures.
  test_.messages = {};
  test_.died = key == Key::run;
  test_.disk_filled_before_any_failure = key == Key::cut;
  test_.has_new_failure = test_.has_new_failure || key == Key::bad;
  return enter_test(test);
}

// One process has stopped working on the test. Its findings stay, and what it said of other cases does not.
void ResultReader::end_attempt() {
  test_.messages.add(test_.latest_messages);
  test_.latest_messages = {};
  test_.disk_filled_before_any_failure = false;
  test_.not_run.truncate(0);
  test_.unselected_cases = 0;
  for (CaseTable::Entry& entry : cases_.entries()) entry.passed = false;
}

void ResultReader::read_message(Outcome outcome, const char* text) {
  const char* subject = after_prefix(text, wording::unexpected_pass);
  if (subject == nullptr) {
    if (!test_.disk_filled_before_any_failure)
      test_.latest_messages.add(outcome, guess_class(test_.name.c_str(), outcome, text));
    return;
  }
  const Phrase name = Words(subject).take();
  const char* slash = strchr(name.c_str(), '/');
  test_.has_new_failure = test_.has_evidence = true;
  sink_.passed_unexpectedly(
      {test_.name.c_str(), slash != nullptr ? slash + 1 : nullptr, status_named(strrchr(text, ' ') + 1)});
}

bool ResultReader::read_finding(const char* text) {
  Words words(text);
  if (!enter_test(words.take("/").c_str())) return false;
  CaseTable::Entry* entry = cases_.find_or_add(words.take().c_str());
  if (entry == nullptr) return false;
  CaseResult result{test_.name.c_str(), entry->name, test_.cause.outcome, entry->is_sequence};
  result.kind = class_named(words.take().c_str());
  result.rule = rule_named(words.take().c_str());
  result.call = test_.cause.call;
  result.known = test_.cause.known;
  result.calls = entry->calls;

  test_.latest_messages = {};
  const bool fails_the_test = !result.known && !test_.has_evidence;
  if (!result.known) test_.has_new_failure = test_.has_evidence = true;
  if (result.known && test_.first_known_failure == Expected::pass)
    test_.first_known_failure = status_for(result.outcome);
  // Version 0.2.0 printed a finding again when it resumed the test.
  if (fails_the_test || !entry->has_failure(result.outcome, result.kind)) sink_.case_ended(result);
  entry->add_failure(result.outcome, result.kind);
  return true;
}

bool ResultReader::read_passed(const char* text) {
  for (Words words(text); *words.rest() != '\0';) {
    CaseTable::Entry* entry = cases_.find_or_add(words.take().c_str());
    if (entry == nullptr) return false;
    entry->passed = true;
  }
  return true;
}

void ResultReader::read_measure(const char* text) {
  Words words(text);
  const Phrase test = words.take();
  const Phrase key = words.take();
  const double value = strtod(words.take().c_str(), nullptr);
  sink_.measured(test.c_str(), {key.c_str(), value, words.rest()});
}

void ResultReader::read_left(const char* text) {
  Words words(text);
  u32 count = 0;
  if (!words.take_count(count)) return;
  words.take();  // "cases"
  if (!test_.not_run.try_add({count, Phrase("%s", words.rest())})) test_.not_run.last().count += count;
}

// These records count only once the test has its result.
void ResultReader::emit_last_records(TestStatus status) {
  const char* test = test_.name.c_str();
  for (const CaseTable::Entry& entry : cases_.entries()) {
    CaseResult result{test, entry.name, Outcome::pass, entry.is_sequence};
    result.calls = entry.calls;
    if (entry.only_passed()) sink_.case_ended(result);
  }
  for (const NotRun& cases : test_.not_run)
    sink_.cases_not_run({test, cases.count, reason_with_text(cases.text.c_str()), cases.text.c_str()});

  // A test that failed never goes without a record that says so, whichever lines are lost.
  test_.messages.add(test_.latest_messages);
  const bool is_known = status == TestStatus::known_failure;
  const bool has_failed = status == TestStatus::fail;
  if (test_.messages.empty() ? has_failed && !test_.has_evidence : has_failed || is_known)
    sink_.case_ended(test_.messages.as_record(test, is_known));
}

// "NUMBER NAME[ # SKIP[ REASON]]"
bool ResultReader::read_result(bool ok, const char* text) {
  Words words(text);
  u32 number = 0;
  if (!words.take_count(number) || number != stored_.totals.results() + 1 ||
      !enter_test(words.take().c_str()))
    return false;
  TestResult result{test_.name.c_str(), ok ? TestStatus::pass : TestStatus::fail, "", test_.seconds,
                    test_.unselected_cases};
  if (*words.rest() != '\0') {
    const char* skip = ok ? after_prefix(words.rest(), "# SKIP") : nullptr;
    if (skip == nullptr) return false;
    const char* reason = *skip != '\0' ? skip + 1 : test_.why.c_str();
    const char* status = after_prefix(reason, wording::known_failure);
    result.status = status != nullptr ? TestStatus::known_failure : TestStatus::skip;
    result.reason = status != nullptr ? status + strspn(status, ": ") : reason;
  }
  if (ok && test_.has_new_failure && !test_.has_unreadable_line) return false;

  emit_last_records(result.status);
  sink_.test_ended(result);
  stored_.totals.add(result.test, result.status);
  stored_.finished_tests.add(test_.name);
  cases_.clear();
  test_ = {};
  return true;
}

bool ResultReader::read_end(const char* text) {
  const Totals& totals = stored_.totals;
  stored_.has_ended = stored_.has_begun && totals.results() == stored_.planned_tests &&
                      strstr(text, Word("checksum=%08x", totals.checksum()).c_str()) != nullptr;
  return stored_.has_ended;
}

}  // namespace

bool read_results(Span<const char> file, CaseTable& cases, CallStore& calls, RecordSink& sink,
                  StoredRun& stored, Line& problem) {
  return ResultReader(cases, calls, sink, stored, problem).read(file);
}

void for_each_stored_line(const StoredRun& stored, u64 planned_tests,
                          Callback<void(const OutputLine&)> visit) {
  for (TextLines lines(stored.text); lines.next();) {
    if (lines.line().size() == 0 || has_zeros(lines.line())) continue;
    const Line text = line_text(lines.line());
    const OutputLine line = split_line(text.c_str());
    line.key == Key::plan ? visit({Key::plan, Word("%llu", planned_tests).c_str()}) : visit(line);
  }
}

void add_to_identity(DeviceIdentity& identity, Key key, const char* text) {
  // An editor may have dropped the blanks at the end of a stored line.
  size_t length = strlen(text);
  while (length != 0 && text[length - 1] == ' ') --length;
  const Line value("%.*s", static_cast<int>(length), text);
  if (key == Key::platform) identity.platform = value;
  if (key == Key::device) identity.device = value;
  if (key == Key::driver) identity.driver = value;
}

}  // namespace clmemtest
