#include "runner/report/judge.hpp"

#include <cstring>

namespace clmemtest {
namespace {

// The cases of this test that have failed, or have passed though they are listed as failing.
struct CaseRecord {
  char name[longest_case_name];
  u32 endings;  // a bit for each Outcome
};
List<CaseRecord, 4096> records;

u32 bit(Outcome outcome) { return 1U << static_cast<u32>(outcome); }

CaseRecord* find_record(const char* name) {
  for (CaseRecord& record : records) {
    if (strcmp(record.name, name) == 0) return &record;
  }
  return nullptr;
}

// False if there is no room.
bool remember(const char* name, Outcome outcome) {
  CaseRecord* record = find_record(name);
  if (record == nullptr && records.full()) return false;
  if (record == nullptr) strncpy((record = &records.add({}))->name, name, longest_case_name - 1);
  record->endings |= bit(outcome);
  return true;
}

Expected ending_of(const CaseReport& report) {
  return report.outcome == Outcome::crash     ? Expected::crash
         : report.outcome == Outcome::timeout ? Expected::timeout
                                              : Expected::fail;
}

}  // namespace

void Judge::pin(const DeviceFound& device) {
  command_ = Line("%s%s", printable_shell_word(options_.program).c_str(),
                  conditions_text(options_, printable_shell_word).c_str());
  if (options_.device == nullptr) command_.add(" --device %u", device.index);
  command_.add(" --seed %llu", options_.settings.seed);
}

void Judge::begin(const Planned& test) {
  test_ = &test;
  rounds_ = {};
  cause_ = {};
  has_pending_ = explaining_ = failed_ = false;
  explained_[0] = explained_[1] = 0;
  known_ = Expected::pass;
  skipped_.truncate(0);
  said_.truncate(0);
  records.truncate(0);
}

bool Judge::is_repeat(const CaseReport& report) const {
  const CaseRecord* record = find_record(report.name);
  return record != nullptr && (record->endings & bit(report.outcome)) != 0;
}

// Crash for a whole test does not cover the wrong data before a crash.
Expected Judge::expected_of(const CaseReport& report) const {
  const FindingClass kind = class_of(report.rule);
  const bool failed_first =
      report.outcome != Outcome::fail && !(report.diagnosing && test_->expected == Expected::fail) &&
      (kind == FindingClass::data || kind == FindingClass::refusal || kind == FindingClass::query);
  return expected_of_case(
      test_->row->name, report.name,
      failed_first && test_->expected != Expected::flake ? Expected::pass : test_->expected);
}

bool Judge::is_known(const CaseReport& report) const {
  // How far a diagnosis goes depends on what was explained before, so a crash in one is also just the
  // failure.
  const Expected expected = expected_of(report);
  return class_of(report.rule) != FindingClass::broken &&
         (covers(expected, ending_of(report)) || (report.diagnosing && expected == Expected::fail));
}

bool Judge::is_known_by_case(const CaseReport& report) const {
  return is_known(report) &&
         expected_of_case(test_->row->name, report.name, Expected::pass) != Expected::pass;
}

void Judge::hold(const CaseReport& report) {
  pending_ = report;
  has_pending_ = true;
}

void Judge::failure(const CaseReport& report, const char* text) {
  // A case that has failed may still crash.
  if (!has_pending_) {
    // Known failures leave room for new ones.
    const bool known = is_known(report);
    explaining_ = !is_repeat(report) && explained_[0] + explained_[1] < most_explained &&
                  (!known || explained_[known ? 1 : 0] < most_explained / 2);
    explained_[known ? 1 : 0] += explaining_ ? 1 : 0;
    shows_calls_ = explained_[known ? 1 : 0] == 1;
  }
  shows_calls_ = shows_calls_ || report.outcome != Outcome::fail;
  hold(report);
  if (!explaining_) return;
  const char* key = report.outcome == Outcome::crash     ? "crash: "
                    : report.outcome == Outcome::timeout ? "timeout: "
                                                         : "fail: ";
  tap_.comment(key, text, true);
}

void Judge::detail(const char* text) {
  if (explaining_ && (shows_calls_ || after_prefix(text, "after: ") == nullptr))
    tap_.comment("detail: ", text);
}

void Judge::print_rerun(const char* name) {
  Line command("%s%s", command_.c_str(), rounds_.c_str());
  if (test_->required) command.add(" --require %s", test_->row->name);
  tap_.comment("rerun: ", command.add(" %s/%s", test_->row->name, name).c_str());
}

void Judge::finding(const CaseReport& report) {
  const bool known = is_known(report);
  const Expected expected = expected_of(report);
  if (!known && expected != Expected::pass && class_of(report.rule) != FindingClass::broken)
    detail(Phrase("the --expect file lists this as %s, which is not how it failed", status_name(expected))
               .c_str());
  if (explaining_) print_rerun(report.name);
  const bool first_failure = !known && !failed_;
  failed_ = failed_ || !known;
  if (known && known_ == Expected::pass) known_ = expected;
  if (!is_repeat(report)) {
    remember(report.name, report.outcome);
    const Phrase cause("%s %s%s", call_name(report.call), status_name(ending_of(report)),
                       known ? " known" : "");
    if (strcmp(cause.c_str(), cause_.c_str()) != 0) tap_.comment("cause: ", cause.c_str());
    cause_ = cause;
    tap_.comment("finding: ",
                 Line("%s/%s %s %s", test_->row->name, report.name, class_name(class_of(report.rule)),
                      rule_id(report.rule).c_str())
                     .c_str(),
                 first_failure);
  }
  has_pending_ = explaining_ = false;
}

void Judge::broken(const char* text) {
  tap_.comment("fail: ", text);
  explaining_ = false;
  finding({"all", Outcome::fail, Rule::test_can_run, CallId::none, Restart::none, false, 0});
}

// It may yet fail in a later round.
void Judge::passed(const char* name) {
  if (!remember(name, Outcome::pass)) broken("more cases are listed as failing than can be followed");
}

void Judge::skipped(const char* reason) {
  const Phrase text("%s", reason);
  for (SkippedCases& cases : skipped_) {
    if (strcmp(cases.reason.c_str(), text.c_str()) != 0) continue;
    ++cases.count;
    return;
  }
  if (skipped_.full()) {
    skipped_.last() = {Phrase("for other reasons"), skipped_.last().count + 1};
  } else {
    skipped_.add({text, 1});
  }
}

bool Judge::is_news(const char* text) {
  const u32 checksum = crc32(text, strlen(text));
  for (const u32 earlier : said_) {
    if (earlier == checksum) return false;
  }
  return said_.try_add(checksum);
}

void Judge::note(const char* text) {
  if (is_news(text)) tap_.comment("note: ", text);
}

void Judge::left(u32 cases, const char* reason) {
  if (cases != 0 && (said_.full() || is_news(reason)))
    tap_.comment("left: ", Line("%u cases %s", cases, reason).c_str());
}

void Judge::find_unexpected_passes(const Result& result) {
  const auto report = [&](const char* what, Expected expected) {
    failed_ = true;
    tap_.comment("fail: ", Line("%s%s as %s", unexpected_pass, what, status_name(expected)).c_str(), true);
  };
  const char* test = test_->row->name;
  // The case that fails may be one that did not run.
  bool whole = !test_->partial && !options_.settings.quick;
  for (const SkippedCases& cases : skipped_)
    whole = whole && strcmp(cases.reason.c_str(), listed_as_skip) != 0;
  if (whole && result.outcome == Outcome::pass && records.empty() && is_failure(test_->expected))
    report("this test", test_->expected);
  for (const CaseRecord& record : records) {
    if (record.endings == bit(Outcome::pass))
      report(Phrase("%s/%s", test, record.name).c_str(), expected_of_case(test, record.name, Expected::pass));
  }
}

void Judge::leave_out(const char* reason) {
  tap_.comment("time: ", Phrase("%s 0.000", test_->row->name).c_str());
  tap_.result(test_->row->name, Mark::skip, reason);
}

Mark Judge::conclude(const Result& result, double seconds) {
  const char* name = test_->row->name;
  const bool skips = result.outcome == Outcome::skip && records.empty() && !failed_;
  if (skips && test_->required) {
    broken(Line("--require forbids this skip: %s", result.why.c_str()).c_str());
  } else if (!skips) {
    for (const SkippedCases& cases : skipped_) left(cases.count, cases.reason.c_str());
    find_unexpected_passes(result);
  }
  tap_.comment("time: ", Phrase("%s %.3f", name, seconds).c_str());
  const Mark mark = failed_                    ? Mark::fail
                    : known_ != Expected::pass ? Mark::known
                    : skips                    ? Mark::skip
                                               : Mark::pass;
  tap_.result(
      name, mark,
      mark == Mark::known ? Word("%s: %s", known_failure, status_name(known_)).c_str() : result.why.c_str());
  return mark;
}

}  // namespace clmemtest
