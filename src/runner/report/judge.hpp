// Prints a test's findings, holds each against the expectations, and gives the test its result.
#pragma once

#include "runner/process/task.hpp"
#include "runner/report/tap.hpp"

namespace clmemtest {

class Judge : NonCopyable {
 public:
  Judge(const Options& options, Tap& tap) : options_(options), tap_(tap) {}

  // The start of a command that repeats a case.
  void pin(const DeviceFound& device);
  const Line& command() const { return command_; }

  void begin(const Planned& test);
  // The options with which a rerun gets as far.
  void set_rounds(const Word& options) { rounds_ = options; }

  // The first line of a failure. Only the first few cases are explained, and each failure once.
  void failure(const CaseReport& report, const char* text);
  void detail(const char* text);
  // The case of the latest failure, if it has no finding yet.
  const CaseReport* pending() const { return has_pending_ ? &pending_ : nullptr; }
  void hold(const CaseReport& report);
  // The outcome of the report is how the case ended.
  void finding(const CaseReport& report);
  bool is_known(const CaseReport& report) const;
  // By a line for cases, and not one for the whole test.
  bool is_known_by_case(const CaseReport& report) const;
  // Fails the test for a cause that is no fault of a case, and is never known.
  void broken(const char* text);

  void passed(const char* name);
  void skipped(const char* reason);
  void note(const char* text);
  void left(u32 cases, const char* reason);
  // `result` counts if there was no finding.
  Mark conclude(const Result& result, double seconds);

  // The result of a test that is not run.
  void leave_out(const char* reason);

  // Whether there is a failure that no expectation covers.
  bool failed() const { return failed_; }
  void fail() { failed_ = true; }

 private:
  struct SkippedCases {
    Phrase reason;
    u32 count;
  };

  Expected expected_of(const CaseReport& report) const;
  bool is_repeat(const CaseReport& report) const;
  bool is_news(const char* text);
  void print_rerun(const char* name);
  void find_unexpected_passes(const Result& result);

  const Options& options_;
  Tap& tap_;
  Line command_;

  const Planned* test_ = nullptr;
  Word rounds_;
  Phrase cause_;
  CaseReport pending_ = {};
  bool has_pending_ = false;
  bool explaining_ = false;
  bool shows_calls_ = false;  // only the first failure gets the room, and crashes
  u32 explained_[2] = {};     // new failures, and known ones
  bool failed_ = false;
  Expected known_ = Expected::pass;  // the status that covered the first known failure
  List<SkippedCases, 4> skipped_;
  List<u32, 256> said_;  // checksums of what a fresh worker or a later round would say again
};

}  // namespace clmemtest
