// One round of a running test. A body that has several cases gets this, looks at the device to decide which
// cases there are, and passes each to run_case(). Objects and commands need a Case.
#pragma once

#include "harness/core/budget.hpp"

// Formats the variable arguments of the enclosing function into `text`.
#define FORMAT_INTO(text, format)     \
  va_list arguments;                  \
  va_start(arguments, format);        \
  (text).add_list(format, arguments); \
  va_end(arguments)

namespace clmemtest {

struct Resources;
struct Queue;

class Test : NonCopyable {
 public:
  Test(Session& session, CaseWatcher& watcher, Resources& resources, const char* name, u64 round,
       Context& context, const Devices& devices);

  Session& session;
  const Settings& settings;
  CaseWatcher& watcher;
  Resources& resources;
  const char* const name;
  const u64 round;
  Context& context;
  const DeviceFacts& device;  // what holds for all devices of the context
  const Devices& devices;     // the group of devices that the test's row asks for
  Budget budget;

  Rule data_rule = Rule::test_can_run;                 // the rule that wrong data breaks in this test
  Rule validation_rule = Rule::arguments_are_checked;  // the rule that an accepted illegal call breaks
  bool needs_kernels = false;    // the test is about kernels, so no other path may replace them
  Queue* first_queue = nullptr;  // the queue that each case starts with
  u32 passes = 0;
  u32 failures = 0;
  Line skip_reason;  // the reason of the first case that was skipped
  Line refusal;      // the error of a call that was needed to find the cases, if it failed

  // Whether the test runs only to list the names of its cases, without a driver.
  bool listing() const { return context.handle == nullptr; }

  // A note is printed only in the first round, and only once however often it is repeated.
  PRINTF_LIKE(2) void note(const char* format, ...);
  // Reports a measurement in the first round only.
  void measure(const char* key, double value, const char* unit);
  // Reports a measurement in whichever round it is made.
  void print_measure(const char* key, double value, const char* unit) const;

 private:
  List<u32, 32> notes_;  // the checksums of the notes so far
};

}  // namespace clmemtest
