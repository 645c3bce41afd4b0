// What a worker is doing, in a form that the supervisor can read after the worker has crashed or hung.
#pragma once

#include <atomic>
#include <cstring>

#include "cl/record.hpp"
#include "harness/core/rules.hpp"

namespace clmemtest {

enum class Outcome : u8 { pass, fail, skip, crash, timeout };

// How soon after a failed case the driver should be restarted in a new worker, because its state could spoil
// later results.
enum class Restart : u8 {
  none,              // the driver gave a wrong answer, refused a call, or accepted a harmless illegal call
  before_next_test,  // it moved data wrongly, or accepted any other illegal call
  before_next_case,  // it may have written outside its memory, or a queue may be unusable
};

constexpr size_t longest_case_name = 80;
// The most steps that a random sequence can have; see Case::takes_step().
constexpr size_t most_steps = 512;

// The result of a case, or what is known of it while it runs. All zeros means that no case is running.
struct CaseReport {
  char name[longest_case_name];
  Outcome outcome;
  Rule rule;    // the rule that was broken, or the one that would be if the case crashed now
  CallId call;  // the probable cause of a failure
  Restart restart;
  bool made_illegal_call;
  u32 steps;                          // how many steps a random sequence has reached
  bool diagnosing = false;            // the case has failed, and the current calls only look for the cause
  bool excluded = false;              // the case was skipped because it needs a call that is ruled out
  bool steered = false;               // the case went around a call that is ruled out
  bool reached_first_object = false;  // see Session::stops_at_first_object
};

// Used in place of a case's name for a failure that belongs to no case.
constexpr char outside_cases[] = "outside_cases";

inline CaseReport failure_outside_cases(Outcome outcome, Rule rule, CallId call = CallId::none) {
  CaseReport report = {"", outcome, rule, call, Restart::none, false, 0};
  memcpy(report.name, outside_cases, sizeof outside_cases);
  return report;
}

// Where the current case has found wrong bytes in the memory under test, over all its rounds. The runner
// reports it when the case ends, however it ends.
struct ErrorMap {
  struct Range {
    u64 first;
    u64 last;
    u64 bytes;
    u32 bits;
  };

  u64 wrong_bytes;
  u32 bad_bits;
  bool is_in_bank;
  u32 bank;
  u32 range_count;
  Range ranges[8];  // in ascending order
};

// The progress of the cases that run their own rounds; see Case::another_round().
struct RoundsDone {
  u64 ended;  // the most rounds that any of the cases has ended
  u64 failed;
  double first_failure;  // the time of the first failed round, from now()
};

// This lies in memory that is shared with the supervisor.
struct WorkerStatus {
  std::atomic<u32> heartbeats;
  std::atomic<u32> permille;   // the progress of the running test in thousandths, or 0 if unknown
  std::atomic<u32> slow;       // not 0 during start-up and kernel builds, which get a longer time-out
  char stage[sizeof(Phrase)];  // what the worker is doing, if it is not in a case
  char devices[sizeof(Word)];  // "2 sub-devices"; empty for the chosen device alone
  CaseReport current;
  RoundsDone rounds;
  ErrorMap errors;
  CallLog calls;

  // Code that works or waits for long without calling the driver calls this, so that it is not taken for
  // hung.
  void heartbeat() { heartbeats.fetch_add(1, std::memory_order_relaxed); }
  // A number that keeps changing while the worker makes progress.
  u32 progress() const { return heartbeats + calls.count; }
};

}  // namespace clmemtest
