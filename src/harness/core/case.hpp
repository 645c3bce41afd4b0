// The running case, seen from one queue.
//
// After the first failure or skip every harness call does nothing, so a case needs no error handling.
#pragma once

#include "base/content.hpp"
#include "harness/core/data.hpp"
#include "harness/core/test.hpp"

namespace clmemtest {

struct Verdict : NonCopyable {
  enum State : u8 { running, failed, skipped, out_of_memory };

  // Without a report nothing is printed, and nothing follows from a failure.
  explicit Verdict(CaseReport* report = nullptr) : report(report) {}

  CaseReport* const report;
  State state = running;
  Line reason;                    // for a skip, or for running out of memory
  u64 checks = 0;                 // bytes and facts compared
  Mismatch mismatch;              // the latest, with its offset within the object
  CallId suspect = CallId::none;  // the latest command, which wrong data is blamed on
  u64 rounds = 0;                 // ended by another_round()
  u64 failed_rounds = 0;
  bool wrong_data = false;   // is what the latest failure found
  bool may_run_out = false;  // running out of memory is no failure yet
};

class Case {
 public:
  Case(Test& test, Verdict& verdict, Data& data, Queue* queue);

  Test& test;
  const Facts& device;
  Budget& budget;
  Resources& resources;
  Verdict& verdict;
  Data& data;
  Random& random;
  Queue* const queue;  // where commands go; objects are made in its context

  // The same case on another queue.
  Case on(Queue* other) const;

  bool ok() const { return verdict.state == Verdict::running; }
  bool failed() const { return verdict.state == Verdict::failed; }
  // Whether a failure is worth explaining: those of a probe are not, nor more than a few of one test.
  bool explains_failures() const;

  PRINTF_LIKE(3) void fail(Rule rule, const char* format, ...) const;
  PRINTF_LIKE(4) void expect(bool holds, Rule rule, const char* otherwise, ...) const;
  // Each adds to the failure just reported.
  PRINTF_LIKE(2) void explain(const char* format, ...) const;
  void blame(CallId call) const;
  void needs_restart(Restart restart) const;
  PRINTF_LIKE(2) void skip(const char* format, ...) const;

  void measure(const char* key, double value, const char* unit) const;
  void measure_rate(const char* key, u64 bytes, double seconds) const;
  void progress(u64 done, u64 total) const;

  Pattern fresh() const { return data.fresh({}); }
  Pattern fresh(Mask mask) const { return data.fresh(mask); }

  // A case that is a random sequence asks this before each step. After a failure the runner plays it again
  // with ever fewer steps, so what a step does must follow from its number alone.
  bool takes_step(size_t number) const;

  // For a row with Rounds::by_itself: `do { ... } while (c.another_round());`. It ends a round, and says
  // whether --repeat or --duration asks for more. With --keep-going the case is ok() again after a round with
  // wrong data, and fails when it ends; so a round must not build on what the one before it has written.
  bool another_round() const;
  // Of this case's share of --duration; 0 without that option.
  double seconds_left() const;

 private:
  void fail_with(Rule rule, const Line& text) const;
};

}  // namespace clmemtest
