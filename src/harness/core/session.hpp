// What outlasts a test: the user's settings, the arena, the driver, and the way out for reports.
#pragma once

#include <atomic>
#include <cstring>

#include "cl/platform.hpp"
#include "harness/core/rules.hpp"

namespace clmemtest {

constexpr u64 default_budget = 256 * MiB;

struct Settings {
  u64 seed = 1;
  u64 max_memory = 0;  // 0 where the user gave none
  u64 alloc_percent = 100;
  bool full = false;
  bool no_fill = false;
  bool no_execute = false;
  bool keep_going = false;
  bool quick = false;

  u64 memory_limit() const { return max_memory != 0 ? max_memory : full ? unlimited : default_budget; }
};

enum class Outcome : u8 { pass, fail, skip, crash, timeout };

// How soon after a failed case the driver should be started anew.
enum class Restart : u8 {
  none,              // it gave a wrong answer, refused a call and did nothing, or took a harmless illegal one
  before_next_test,  // it moved data wrongly, or took another call that it should have refused
  before_next_case,  // it wrote outside its memory, or lost a queue
};

constexpr size_t longest_case_name = 80;
// A case that is a random sequence has at most so many steps; see Case::takes_step().
constexpr size_t most_steps = 512;

// All zeros is no case.
struct CaseReport {
  char name[longest_case_name];
  Outcome outcome;
  Rule rule;    // of a failure; also of an illegal call, from the moment that it is made
  CallId call;  // the probable cause of a failure
  Restart restart;
  bool made_illegal_call;
  u32 steps;                // how far a random sequence has come
  bool diagnosing = false;  // the case has failed, and the calls in hand only look for the cause
  bool excluded = false;    // the case was skipped because it needs a call that is ruled out
  bool steered = false;     // the case went around a call that is ruled out
};

// It stands in place of a case's name, for a failure that is in no case.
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

// How far the cases that run their own rounds have come; see Case::another_round().
struct RoundsDone {
  u64 ended;  // by the case that has had the most
  u64 failed;
  double first_failure;  // by now()
};

// Shared with the supervisor, which can still read it when the worker hangs or is dead.
struct WorkerStatus {
  std::atomic<u32> heartbeats;
  std::atomic<u32> permille;   // of the running test; 0 if unknown
  std::atomic<u32> slow;       // starting up or building kernels
  char stage[sizeof(Phrase)];  // what the worker does outside a case
  char devices[sizeof(Word)];  // "2 sub-devices"; empty for the chosen device alone
  CaseReport current;
  RoundsDone rounds;
  ErrorMap errors;
  CallLog calls;

  void heartbeat() { heartbeats.fetch_add(1, std::memory_order_relaxed); }
  // Changes for as long as the worker gets on.
  u32 progress() const { return heartbeats + calls.count; }
};

// A line of text for people.
enum class Remark : u8 {
  note,
  failure,
  detail,  // a further line of a failure
  call,    // one of the calls before a failure
};

struct Measure {
  Measure() = default;
  Measure(const char* key, double value, const char* unit) : key("%s", key), value(value), unit("%s", unit) {}

  Text<longest_case_name> key;
  double value = 0;
  Word unit;
};

class Reporter {
 public:
  virtual void remark(Remark kind, const char* text) = 0;
  virtual void measure(const Measure& measure) = 0;

 protected:
  ~Reporter() = default;
};

// The runner's side of a test's cases.
class CaseWatcher {
 public:
  // Asked once for each case, in an order that is the same in every worker.
  virtual bool selects(const char* name) = 0;
  // `reason` is that of a skip.
  virtual void concluded(const CaseReport& report, const char* reason) = 0;

 protected:
  ~CaseWatcher() = default;
};

struct Session {
  const Settings& settings;
  Reporter& reporter;
  WorkerStatus& worker_status;
  Arena arena = {};
  Platform platform = {};
  // For each memory bank, the least that any round of the running test could allocate there.
  struct LeastHeld {
    const char* test;
    u64 size;
  } least_held[most_banks] = {};
  u64 dropped_steps[most_steps / 64] = {};  // a bit for each step that a random sequence is to leave out
  u64 least_rounds = 1;                     // for a case that runs its own rounds
  double deadline = 0;                      // until which it adds more, by now(); 0 without --duration
  bool explains = true;                     // whether a failure of the case in hand is worth that
  double test_start = 0;                    // also where that was in an earlier worker
  size_t calls_to_show = 14;                // with a failure
  u64 arena_floor = 0;                      // below it lies host memory that the driver never let go of
  bool stops_at_first_object = false;       // a case ends at its first object, as a skip with no reason
  bool keeps_objects = false;      // it has failed to destroy an object, so waiting for that is of little use
  bool refuses_callbacks = false;  // for the destruction of objects
  bool blocks_on_gates = false;    // a call that need not wait for a user event has done so
};

}  // namespace clmemtest
