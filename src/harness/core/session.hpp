// The state of a worker that lasts from one test to the next.
#pragma once

#include "cl/platform.hpp"
#include "harness/core/reporter.hpp"
#include "harness/core/settings.hpp"

namespace clmemtest {

struct Session {
  const Settings& settings;
  Reporter& reporter;
  WorkerStatus& worker_status;
  Arena arena = {};
  Platform platform = {};

  // The runner sets these for each test or case.
  u64 dropped_steps[most_steps / 64] = {};  // a bit for each step that a random sequence is to leave out
  u64 least_rounds = 1;                     // how many rounds a case that runs its own rounds must make
  double deadline = 0;        // until when it adds more rounds, as a time from now(); 0 without --duration
  double test_start = 0;      // when the test began, even if that was in an earlier worker
  bool explains = true;       // whether the details of a failure are printed
  size_t calls_to_show = 14;  // how many of the latest calls are printed with a failure
  bool stops_at_first_object = false;  // skip each case when it first creates an object, to preview it

  // What the worker has learned about the driver.
  bool driver_leaks_objects = false;  // it has failed to destroy an object, so later waits for that are short
  bool driver_refuses_callbacks = false;  // it has refused to set a destructor callback
  u64 arena_floor = 0;  // the arena below this holds host memory that the driver never let go of
  // For each memory bank, the least that any round of the running test could allocate there.
  struct LeastHeld {
    const char* test;
    u64 size;
  } least_held[most_banks] = {};
};

}  // namespace clmemtest
