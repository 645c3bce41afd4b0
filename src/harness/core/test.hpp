// One round of a test, outside its cases. It knows the device, and cannot call the driver.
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
  const Facts& device;     // what holds on all devices of the context
  const Devices& devices;  // the group that the table row asked for
  Budget budget;

  Rule data_rule = Rule::test_can_run;
  Rule validation_rule = Rule::arguments_are_checked;
  bool needs_kernels = false;  // so no other path may stand in for them
  Queue* first_queue = nullptr;
  u32 passes = 0;
  u32 failures = 0;
  Line skip_reason;  // that of the first case which was skipped
  Line refusal;      // of a call that was needed to know the cases; it is a failure outside the cases

  // Only the names of the cases are wanted, of any device. There is no driver.
  bool listing() const { return context.handle == nullptr; }

  // Each is printed once, in the first round.
  PRINTF_LIKE(2) void note(const char* format, ...);
  void measure(const char* key, double value, const char* unit);
  // In any round.
  void print_measure(const char* key, double value, const char* unit) const;

 private:
  List<u32, 32> notes_;  // their checksums
};

}  // namespace clmemtest
