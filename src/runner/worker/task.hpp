// What passes between the supervisor and a worker. A worker is a fork of the supervisor, so pointers to what
// existed before it started are valid in both.
#pragma once

#include "harness/core/row.hpp"
#include "runner/records/output_line.hpp"
#include "runner/records/records.hpp"
#include "suites/model/pair_table.hpp"

namespace clmemtest {

// A bit for each step that a random sequence is to leave out.
struct DroppedSteps {
  u64 bits[most_steps / 64] = {};

  bool has(size_t step) const { return (bits[step / 64] >> step % 64 & 1) != 0; }
  void add(size_t step) { bits[step / 64] |= 1ULL << step % 64; }
};

constexpr size_t calls_shown_of_shrunk_sequence = 48;

// The faults that random sequences go around.
using Avoided = List<Traits, 32>;

struct Task {
  enum Kind : u8 {
    list_devices,
    start,          // load the driver, and report the header
    restart,        // the same with no header
    check_reach,    // find out whether data gets to the device, for the header
    probe,          // find out whether the device still moves data at all
    time_device,    // find out how much bulk work the device manages
    count_cases,    // count the selected cases of a test, and run none
    preview,        // find out whether any of them gets as far as its first object
    run,            // run one round of a test
    try_sequence,   // run one random sequence with some steps dropped
    show_sequence,  // the same, and report all its calls
  };

  Kind kind = start;
  const Row* row = nullptr;
  u64 round = 0;
  u32 first_case = 0;  // an index among the selected cases
  u32 cases = 0;       // how many are selected; 0 if the worker is to count them
  DroppedSteps dropped = {};
  Avoided avoided = {};
  bool is_traced = true;
  u64 bulk_size = 0;  // Settings::bulk_size, which is chosen after the first worker has started

  // For a test that runs its own rounds.
  u64 least_rounds = 1;
  double deadline = 0;
  double test_start = 0;
};

// What a started worker reports of its device.
struct DeviceFound {
  u32 index = 0;     // in --list-devices
  u32 identity = 0;  // a checksum of its name and its driver's version
  u64 global_memory = 0;
  u64 memory_need = 0;  // the most that one test can rightly make the worker hold
  u32 version = 0;
  u64 capabilities = 0;
  bool reach_is_unproven = false;
  pairs::Offer offer = {};
};

enum class TaskEnd : u8 {
  completed,
  interrupted,  // the run is stopping, so the supervisor has killed the worker
  // In each of the others the worker is lost.
  crashed,
  timed_out,
  memory_ran_away,
  internal_error,
};

struct TaskResult {
  TaskEnd end = TaskEnd::completed;
  Outcome outcome = Outcome::pass;  // of a completed task: pass, fail or skip
  Line why = {};                    // the reason of a skip, or what went wrong
  DeviceFound device = {};

  bool has_outcome(Outcome wanted) const { return end == TaskEnd::completed && outcome == wanted; }
  bool succeeded() const { return has_outcome(Outcome::pass); }
  bool lost_the_worker() const { return end != TaskEnd::completed && end != TaskEnd::interrupted; }
};

// What the latest calls of a case say of the host's resources that it needed.
struct ResourceUse {
  bool ran_out_of_memory = false;
  bool used_kernels = false;
};

// What a worker sends during a task. The comments say which fields count.
struct Message {
  enum Kind : u8 {
    header,         // key, text
    note,           // text
    driver_output,  // text; made by the supervisor from the worker's stdout and stderr
    measurement,    // measure
    error_map,      // errors
    failure,        // text, report
    detail,         // text: a further line of a failure
    call,           // text: a call that came before a failure
    more_traits,    // traits: those calls of a case for which its `case_ended` has no room
    case_ended,     // report, rounds, traits, resource_use; for a skip also not_run_reason and text
    task_ended,     // text, report.outcome, device; only WorkerProcess sees it
  };

  Kind kind = note;
  Line text = {};
  Key key = Key::other;
  CaseReport report = {};
  NotRunReason not_run_reason = NotRunReason::skipped;
  RoundsDone rounds = {};
  ResourceUse resource_use = {};
  Measure measure = {};
  ErrorMap errors = {};
  DeviceFound device = {};
  List<Traits, 24> traits = {};
};

using OnMessage = Callback<void(const Message&)>;

// The memory that the two processes share. The supervisor can still read it when the worker hangs or is dead.
struct SharedState {
  WorkerStatus status;
  std::atomic<u32> cases;        // selected in this round; 0 until they are counted
  std::atomic<u32> cases_begun;  // so also the index of the next one

  void begin_task() {
    cases = cases_begun = 0;
    status.rounds = {};
  }
};

}  // namespace clmemtest
