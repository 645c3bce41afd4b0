// The part of the program that has the driver loaded. It runs in the worker, or with --no-fork in the only
// process.
#pragma once

#include "harness/core/row.hpp"
#include "runner/process/startup.hpp"

namespace clmemtest {

struct Task {
  enum Kind : u8 {
    list_devices,
    start,     // load the driver, and report the header
    restart,   // the same in silence
    stand_by,  // a restart and a probe, for a spare worker
    run,
    probe,  // whether the device still moves data at all
  };
  Kind kind = start;
  const Row* row = nullptr;
  double seconds = 0;  // to keep repeating the row for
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
};

class Executor : Unique {
 public:
  Executor(const Options& options, Span<const u8> kernel_binary, Reporter& reporter, Pulse& pulse);
  Result perform(const Task& task);

 private:
  Outcome run(const Row& row, u64 repeat, double seconds, Line& why);
  void describe_device();
  Outcome carry_out(const Task& task, Line& why);

  const Options& options_;
  Session session_;
  Startup startup_;
  DeviceFound device_;
};

}  // namespace clmemtest
