#include "runner/report/result_writer.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace clmemtest {
namespace {

// Of one test, so that the output of a long run stays bounded.
constexpr u32 most_measures = 4000;
constexpr size_t longest_list_of_cases = 800;

Word value_text(double value) {
  const bool is_whole =
      std::fabs(value) < 1e18 && value == static_cast<double>(static_cast<long long>(value));
  return Word("%.*f", is_whole ? 0 : value > 0 && value < 0.1 ? 6 : 3, value);
}

}  // namespace

void ResultWriter::test_started(const char* test) { lines_.print_durably(Key::run, test); }

void ResultWriter::note(const char* text) {
  auto& notes = this_test_.notes;
  const u32 checksum = crc32(text, strlen(text));
  if (notes.full() || std::find(notes.begin(), notes.end(), checksum) != notes.end()) return;
  notes.add(checksum);
  lines_.print(Key::note, notes.full() ? "further notes are left out" : text);
}

void ResultWriter::found_errors(const char* test, const ErrorMap& errors) {
  if (errors.wrong_bytes == 0) return;
  const Word key_prefix = errors.is_in_bank ? Word("bank_%u.", errors.bank) : Word();
  measured_in_case(test, {Word("%swrong_bytes", key_prefix.c_str()).c_str(),
                          static_cast<double>(errors.wrong_bytes), "count"});
  const Word bank = errors.is_in_bank ? Word(" in bank %u", errors.bank) : Word();
  note(Line("bad bits%s in all: 0x%08x", bank.c_str(), errors.bad_bits).c_str());
  // A driver may have written over the count.
  for (const ErrorMap::Range& range :
       Span(errors.ranges, narrow(min(errors.range_count, count_of(errors.ranges))))) {
    note(Line("errors%s start at 0x%llx to 0x%llx: %llu wrong bytes, bad bits 0x%08x", bank.c_str(),
              range.first, range.last, range.bytes, range.bits)
             .c_str());
  }
}

void ResultWriter::list_passed_cases(const CaseTable& cases) {
  list_cases(Key::passed, cases, [](const CaseTable::Entry& entry) { return entry.only_passed(); });
  list_cases(Key::steered, cases,
             [](const CaseTable::Entry& entry) { return entry.only_passed() && entry.steered; });
}

void ResultWriter::list_cases(Key key, const CaseTable& cases, bool (*is_listed)(const CaseTable::Entry&)) {
  Line names;
  for (const CaseTable::Entry& entry : cases.entries()) {
    if (!is_listed(entry)) continue;
    if (names.size() + strlen(entry.name) >= longest_list_of_cases) {
      lines_.print(key, names.c_str());
      names = {};
    }
    names.add("%s%s", names.empty() ? "" : " ", entry.name);
  }
  if (!names.empty()) lines_.print(key, names.c_str());
}

void ResultWriter::print_finding(const CaseResult& result) {
  const Phrase cause("%s %s%s", call_name(result.call), status_name(status_for(result.outcome)),
                     result.known ? " known" : "");
  if (strcmp(cause.c_str(), this_test_.cause.c_str()) != 0) lines_.print(Key::cause, cause.c_str());
  this_test_.cause = cause;

  // The first new finding decides the test's result, so it must survive a power cut.
  const Line text("%s/%s %s %s", result.test, result.name, class_name(result.kind),
                  rule_id(result.rule).c_str());
  const bool decides_result = !result.known && !this_test_.has_new_finding;
  decides_result ? lines_.print_durably(Key::finding, text.c_str())
                 : lines_.print(Key::finding, text.c_str());
  this_test_.has_new_finding = this_test_.has_new_finding || !result.known;
}

// A case that passes is printed only at the end of its test, since it may yet fail in a later round.
void ResultWriter::case_ended(const CaseResult& result) {
  traits_.write_case(result);
  if (result.outcome != Outcome::pass) print_finding(result);
  diagnosis_.case_ended(result);
}

void ResultWriter::measured(const char* test, const Measure& measure) {
  const Word value = value_text(measure.value);
  lines_.print(Key::measure,
               Line("%s %s %s %s", test, measure.key.c_str(), value.c_str(), measure.unit.c_str()).c_str());
  if (lava_) {
    lines_.print(Key::lava, Line("TEST_CASE_ID=%s-%s RESULT=pass MEASUREMENT=%s UNITS=%s>", test,
                                 measure.key.c_str(), value.c_str(), measure.unit.c_str())
                                .c_str());
  }
  diagnosis_.measured(test, measure);
}

void ResultWriter::measured_in_case(const char* test, const Measure& measure) {
  if (this_test_.measures == most_measures) return note("further measures are left out");
  ++this_test_.measures;
  measured(test, measure);
}

void ResultWriter::cases_not_run(const CasesNotRun& cases) {
  lines_.print(Key::left, Line("%u cases %s", cases.count, cases.text).c_str());
  diagnosis_.cases_not_run(cases);
}

void ResultWriter::passed_unexpectedly(const UnexpectedPass& pass) {
  const Phrase subject = pass.case_name != nullptr ? Phrase("%s/%s", pass.test, pass.case_name)
                                                   : Phrase("%s", wording::whole_test);
  lines_.print_durably(
      Key::fail,
      Line("%s%s as %s", wording::unexpected_pass, subject.c_str(), status_name(pass.listed_as)).c_str());
  diagnosis_.passed_unexpectedly(pass);
}

void ResultWriter::test_ended(const TestResult& result) {
  if (result.unselected_cases != 0)
    lines_.print(Key::unselected, Word("%u cases", result.unselected_cases).c_str());
  lines_.print(Key::time, Phrase("%s %.3f", result.test, result.seconds).c_str());

  totals_.add(result.test, result.status);
  Line text("%u %s", totals_.results(), result.test);
  if (result.status == TestStatus::skip || result.status == TestStatus::known_failure) {
    const Line reason = result.status == TestStatus::skip
                            ? Line("%s", result.reason)
                            : Line("%s: %s", wording::known_failure, result.reason);
    text.add(" # SKIP");
    // LAVA's script for TAP would make the reason a part of the test's name.
    if (lava_) {
      lines_.print(Key::why, reason.c_str());
    } else {
      text.add(" %s", printable(reason.c_str(), "#").c_str());
    }
  }
  if (lava_)
    lines_.print(Key::lava, Line("TEST_CASE_ID=%s RESULT=%s>", result.test, tap_word(result.status)).c_str());
  lines_.print(result.status == TestStatus::fail ? Key::not_ok : Key::ok, text.c_str());

  this_test_ = {};
  diagnosis_.test_ended(result);
}

void ResultWriter::run_ended() {
  lines_.print_durably(Key::end,
                       Line("pass=%u fail=%u skip=%u known=%u checksum=%08x", totals_.count(TestStatus::pass),
                            totals_.count(TestStatus::fail), totals_.count(TestStatus::skip),
                            totals_.count(TestStatus::known_failure), totals_.checksum())
                           .c_str());
}

}  // namespace clmemtest
