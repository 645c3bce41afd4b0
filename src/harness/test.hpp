// The running test: its verdict, its reports, its data and its budget.
//
// After the first failure or skip every harness call does nothing, so a test body needs no error handling.
#pragma once

#include "base/random.hpp"
#include "harness/ledger.hpp"
#include "harness/session.hpp"

namespace clmemtest {

class Test : Unique {
 public:
  Test(Session& session, const char* name, u64 round, Context& context, const Devices& devices);

  Session& session;
  const Settings& settings;
  Context& context;
  const Facts& device;     // what holds on all devices of the context
  const Devices& devices;  // the group that the table row asked for
  Queue* queue = nullptr;  // where commands go; objects are made in its context
  Random random;
  Ledger ledger;
  u64 checks = 0;     // bytes and facts compared
  Mismatch mismatch;  // the latest, with its offset within the object

  bool ok() const { return state_ == State::running; }
  bool failed() const { return failures_ != 0; }
  const char* skip_reason() const { return state_ == State::skipped ? reason_.c_str() : nullptr; }

  PRINTF_LIKE(2) void fail(const char* format, ...);
  PRINTF_LIKE(2) void skip(const char* format, ...);
  PRINTF_LIKE(3) void expect(bool holds, const char* otherwise, ...);
  // A further line of the failure just reported.
  PRINTF_LIKE(2) void explain(const char* format, ...);
  PRINTF_LIKE(2) void note(const char* format, ...);
  void measure(const char* key, double value, const char* unit);
  void measure_rate(const char* key, u64 bytes, double seconds);
  // Names the case in hand, for the report of a failure, crash or time-out.
  PRINTF_LIKE(2) void step(const char* format, ...);
  void progress(u64 done, u64 total);

  // Announces a driver call. False if the test has stopped, and then the call is not to be made.
  PRINTF_LIKE(2) bool call(const char* format, ...);
  // Judges what the announced call returned. True if it succeeded and was meant to.
  bool check(cl_int error, cl_int expected = CL_SUCCESS);
  // Judges the status with which a command ended.
  bool check_status(cl_int status, const char* command);
  size_t narrow(u64 value);

  // Runs a case in a scope of its own, and goes on after it even if it fails.
  void separately(Callback<void()> body);
  // Runs `body` in a scope of its own. False, and no failure, if the driver ran out of memory.
  bool attempt(Callback<void()> body);
  bool attempting() const { return attempting_; }
  bool exhausted() const { return state_ == State::exhausted; }
  const char* why_exhausted() const { return reason_.c_str(); }
  // Runs `body` in a scope of its own without reports or effect on the verdict, even after a failure.
  bool passes_quietly(Callback<void()> body);
  bool quiet() const { return quiet_; }
  // Prints each call of `body` as a detail of the failure.
  void replay_aloud(Callback<void()> body);

  // Data that no other object, test or round has.
  Pattern fresh(Mask mask = {});
  // Whether two words in a row come from any of the latest fresh patterns.
  bool made(u32 first, u32 second) const;

  // The most device memory that the test may hold.
  u64 budget();
  // As much of `wanted` as the budget allows; says so if that is less.
  u64 fit(u64 wanted);
  // The most that each of `objects` objects can have, with room to spare on the device.
  u64 share(u64 objects);
  // A size for host blocks of which several must fit the arena.
  u64 chunk() const { return min(MiB, power_of_two_below(session.arena.size() / 16)); }

  // While one of these exists, calls are parts of the one announced before it and stay out of the trail.
  class Compound : Unique {
   public:
    explicit Compound(Test& t) : t_(t) { ++t_.nesting_; }
    ~Compound() { --t_.nesting_; }

   private:
    Test& t_;
  };

 private:
  enum class State : u8 { running, failed, skipped, exhausted };

  void say(Remark kind, const Line& text) const;
  void fail_with(const Line& text);

  const char* name_;
  u64 round_;
  u64 data_key_;
  u64 patterns_made_ = 0;
  u64 host_bound_ = 0;
  State state_ = State::running;
  Line reason_;
  u32 failures_ = 0;
  u32 nesting_ = 0;
  bool attempting_ = false;
  bool quiet_ = false;
  bool aloud_ = false;
  bool told_budget_ = false;
  Phrase trail_[6];
  u64 trail_length_ = 0;
};

}  // namespace clmemtest
