// The running case. Every harness function takes a Case, which also says which queue its commands go to.
//
// After the case has failed or been skipped, every harness function does nothing. So the body of a case needs
// no error handling.
#pragma once

#include "base/content.hpp"
#include "harness/core/data.hpp"
#include "harness/core/test.hpp"

namespace clmemtest {

// How the case has gone so far.
struct Verdict : NonCopyable {
  enum State : u8 { running, failed, skipped, out_of_memory, excluded };

  // Without a report the failures are neither printed nor counted; see passes_quietly().
  explicit Verdict(CaseReport* report = nullptr) : report(report) {}

  CaseReport* const report;
  State state = running;
  Line reason;                    // why the case was skipped or excluded, or where memory ran out
  u64 checks = 0;                 // how many bytes and answers have been compared
  Mismatch mismatch;              // the latest wrong data; `first` is an offset within the object
  CallId suspect = CallId::none;  // the latest command, which gets the blame for wrong data
  u64 rounds = 0;                 // how many rounds another_round() has ended
  u64 failed_rounds = 0;
  bool wrong_data = false;             // whether the latest failure was wrong data
  bool may_run_out_of_memory = false;  // out-of-memory errors do not fail the case; see check/low_memory.hpp
};

// The reason for skipping something that needs this combination of traits, which is ruled out.
Line ruled_out_text(const Traits& combination);

class Case {
 public:
  Case(Test& test, Verdict& verdict, CaseData& data, Queue* queue);

  Test& test;
  const DeviceFacts& device;
  Budget& budget;
  Resources& resources;
  Verdict& verdict;
  CaseData& data;
  Random& random;
  Queue* const queue;  // commands go to this queue, and objects are created in its context

  // The same case, with its commands going to another queue.
  Case on(Queue* other) const;

  bool ok() const { return verdict.state == Verdict::running; }
  bool failed() const { return verdict.state == Verdict::failed; }
  // Whether the details of a failure will be printed. They are not within passes_quietly(), nor after the
  // first few failures of a test.
  bool explains_failures() const;

  PRINTF_LIKE(3) void fail(Rule rule, const char* format, ...) const;
  // Counts one check, and fails the case with the message `otherwise` unless the condition holds.
  PRINTF_LIKE(4) void expect(bool holds, Rule rule, const char* otherwise, ...) const;
  // These three add to the failure that was just reported: a line of detail, the call that probably caused
  // it, and how soon the driver must be restarted.
  PRINTF_LIKE(2) void explain(const char* format, ...) const;
  void blame(CallId call) const;
  void needs_restart(Restart restart) const;

  PRINTF_LIKE(2) void skip(const char* format, ...) const;

  // The user can rule calls out with --without; see exclude_calls(). Such a call is not made, and the case
  // stops in the state `excluded`, which is reported as a skip.
  //
  // Stops the case if a call has been left out since this was last called, and returns whether it did.
  // check(), fail() and skip() call it, so whatever follows from a missing call is never held against the
  // driver.
  bool stop_if_excluded() const;
  // Lets a case that can do without the excluded call go on. Returns whether it had been stopped by one.
  bool resume_after_exclusion() const;
  // Runs `attempt`, for which there is an alternative. Returns false, with the case ok() again, if the
  // attempt ended at an excluded call.
  bool try_unless_excluded(Callback<void()> attempt) const;
  // Notes that the case has avoided something that is ruled out.
  void note_steering() const;

  void measure(const char* key, double value, const char* unit) const;
  void measure_rate(const char* key, u64 bytes, double seconds) const;
  void progress(u64 done, u64 total) const;

  // A new pattern that differs from that of every other object, case and round.
  Pattern new_pattern() const { return data.new_pattern({}); }
  Pattern new_pattern(Mask mask) const { return data.new_pattern(mask); }

  // A case that is a random sequence calls this before each step, and leaves the step out if it returns
  // false. After a failure the runner shrinks the sequence by running it with fewer and fewer steps, so what
  // a step does must depend only on its number.
  bool takes_step(size_t number) const;
  // Whether the case has taken any such step.
  bool is_random_sequence() const { return test.session.worker_status.current.steps != 0; }

  // For a row with Rounds::by_itself, whose cases loop with `do { ... } while (c.another_round());`. It ends
  // a round, and returns whether --repeat or --duration asks for another. With --keep-going, a case that
  // found wrong data becomes ok() again for the next round, and fails at its end. So a round must not depend
  // on what the previous one wrote.
  bool another_round() const;
  // The time that is left of this case's share of --duration. It is 0 without that option.
  double seconds_left() const;

 private:
  void fail_with(Rule rule, const Line& text) const;
};

}  // namespace clmemtest
