// What passes between the supervisor and a worker.
#pragma once

#include "harness/core/row.hpp"

namespace clmemtest {

// A bit for each step that a random sequence is to leave out.
struct DroppedSteps {
  u64 bits[most_steps / 64] = {};

  bool has(size_t step) const { return (bits[step / 64] >> step % 64 & 1) != 0; }
  void add(size_t step) { bits[step / 64] |= 1ULL << step % 64; }
};

constexpr size_t calls_of_a_short_sequence = 48;
constexpr u32 most_explained = 8;  // failed cases of one test

struct Task {
  enum Kind : u8 {
    list_devices,
    start,      // load the driver, and report the header
    restart,    // the same in silence
    reach,      // whether data gets to the device, for the header
    stand_by,   // a restart and a probe, for a spare worker
    probe,      // whether the device still moves data at all
    count,      // the selected cases of a test, and run none
    look,       // whether one of them gets as far as its first object
    run,        // one round of a test
    try_case,   // one case of it, with some steps dropped
    show_case,  // the same with all its calls
  };
  Kind kind = start;
  const Row* row = nullptr;
  u64 round = 0;
  u32 first_case = 0;    // counted among the selected ones
  u32 cases = 0;         // selected; 0 if the worker is to count them
  u64 least_rounds = 1;  // these three are for a test that runs its own rounds
  double deadline = 0;
  double test_start = 0;
  DroppedSteps dropped = {};
  bool traced = true;
};

// What a started worker tells of its device.
struct DeviceFound {
  u32 index = 0;                 // in --list-devices
  u32 identity = 0;              // a checksum of its name and its driver's version
  u64 memory_need = 0;           // the most that a test can rightly make the worker hold
  bool room_for_spares = false;  // whether more processes with this driver would do no harm
};

struct Result {
  Outcome outcome = Outcome::pass;
  Line why;  // a skip's reason, a crash's cause, or why the driver did not start
  DeviceFound device = {};
  Rule rule = Rule::none;  // what a lost worker has broken; none if it was only stopped
};

struct Message {
  enum Kind : u8 { remark, case_ended, task_ended };
  Kind kind = remark;
  Remark remark_kind = Remark::note;
  CaseReport report = {};  // the case in hand
  Result content = {};     // but for the end of a task, only its text counts

  const char* text() const { return content.why.c_str(); }
  bool is(Remark wanted) const { return kind == remark && remark_kind == wanted; }
};

using Hear = Callback<void(const Message&)>;

inline void send_remark(Hear hear, Remark kind, const char* text, const CaseReport& report = {}) {
  hear({Message::remark, kind, report, {Outcome::pass, Line("%s", text)}});
}

// The supervisor can still read this when the worker hangs or is dead.
struct Shared {
  WorkerStatus worker_status;
  std::atomic<u32> cases;        // selected in this round; 0 until they are counted
  std::atomic<u32> cases_begun;  // so also the one to go on with
  std::atomic<u32> cases_passed;

  void begin_task() {
    cases = cases_begun = cases_passed = 0;
    worker_status.rounds = {};
  }
};

}  // namespace clmemtest
