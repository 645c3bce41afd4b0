// What the code that schedules tests needs from the system, beside a Worker and a LineSink. The supervisor
// supplies the real things, and unit tests their own.
#pragma once

#include "runner/records/records.hpp"

namespace clmemtest {

class Clock {
 public:
  // In seconds, on the same scale as a worker's now().
  virtual double now() const = 0;
  virtual void sleep(double seconds) = 0;

 protected:
  ~Clock() = default;
};

class RunMonitor {
 public:
  // False once a signal has come, or some output can no longer be written.
  virtual bool may_go_on() = 0;
  // Called many times a second while a worker is busy.
  virtual void while_waiting() = 0;

  virtual void test_started(const char* test) = 0;
  // The last chance to print lines that belong to the test.
  virtual void before_result() = 0;
  virtual void test_ended(const char* test, TestStatus status) = 0;

 protected:
  ~RunMonitor() = default;
};

}  // namespace clmemtest
