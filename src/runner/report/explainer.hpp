// The lines that explain a failure to a person: its message, the calls before it, and a command that repeats
// it. Only the first few failures of a test are explained, and for the others these calls print nothing.
#pragma once

#include "runner/records/output_line.hpp"
#include "runner/selection/plan.hpp"

namespace clmemtest {

class Explainer : NonCopyable {
 public:
  explicit Explainer(LineSink& lines) : lines_(lines) {}

  // See rerun_command().
  void set_command(const Line& command) { command_ = command; }
  void begin_test(const PlannedTest& test);
  // The options with which a rerun gets as far as this test has come; see rounds_text().
  void set_rounds(const Word& rounds) { rounds_ = rounds; }

  // The combinations of traits that the random sequences of this test go around.
  void set_avoided(Span<const Traits> avoided);

  // A failure starts with a message. It has a second one if the case then crashes.
  void begin_failure(bool known, bool is_repeat);
  bool has_open_failure() const { return is_open_; }
  void message(Outcome outcome, const char* text);
  void detail(const char* text);
  // One of the calls that led to the failure.
  void call(const char* text);
  void end_failure(const CaseReport& report);

 private:
  LineSink& lines_;
  Line command_;

  const PlannedTest* test_ = nullptr;
  Word rounds_;
  Line avoided_;
  u32 explained_new_ = 0;
  u32 explained_known_ = 0;

  bool is_open_ = false;
  bool explains_ = false;
  bool shows_calls_ = false;
};

}  // namespace clmemtest
