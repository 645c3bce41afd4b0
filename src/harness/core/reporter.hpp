// The interfaces through which the harness reports to the runner.
#pragma once

#include "harness/core/worker_status.hpp"

namespace clmemtest {

// The kinds of line that a test writes for people to read.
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

// Lets the runner select the cases of a test, and tells it their results.
class CaseWatcher {
 public:
  // Whether the case is to run. It is asked once for each case, in an order that is the same in every worker.
  virtual bool selects(const char* name) = 0;
  // Called when a case has ended. `reason` says why it was skipped, if it was.
  virtual void concluded(const CaseReport& report, const char* reason) = 0;

 protected:
  ~CaseWatcher() = default;
};

}  // namespace clmemtest
