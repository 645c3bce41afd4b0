// The record of driver calls. Failure messages, the report of a crash and the trace are all made from it.
#pragma once

#include <atomic>

#include "cl/argument_copies.hpp"
#include "cl/names.hpp"
#include "cl/opencl.hpp"
#include "cl/traits/call_traits.hpp"
#include "cl/traits/case_traits.hpp"

namespace clmemtest {

// A ring buffer of the latest calls. It may lie in memory that is shared with the supervisor, which reads it
// after a crash. All zeros is an empty log, and reading stays safe after a driver has written over it.
struct CallLog {
  struct Entry {
    char text[244];  // "buffer1 = clCreateBuffer(context1, CL_MEM_READ_WRITE, 64, NULL, &error)"
    cl_int error;
    u32 thread;  // 0 for the thread that runs the test
    CallId id;
    std::atomic<bool> returned;
  };

  std::atomic<u32> count;  // of all calls so far
  u32 case_start;          // what `count` was when the current case began
  int trace_error;         // the errno of a failed write to the trace, or 0
  Entry entries[64];
  CaseTraits traits;

  const Entry& newest() const { return entries[(count - 1) % count_of(entries)]; }
  // Passes the last `most` calls of the current case to `visit`, oldest first, each as a line that also says
  // how the call ended. Routine calls that succeeded are left out unless `routine_too` is set.
  void show(size_t most, bool routine_too, Callback<void(const char*)> visit) const;
};

// Makes this process record its calls in `log` from now on.
void record_calls_in(CallLog& log);
// The latest call that this thread made.
const CallLog::Entry& last_call();
// Chooses the name of the object that this thread's next call creates.
void name_next_result(const Name& name);
// Adds traits that the arguments cannot show to this thread's next call.
void describe_next_call(const Traits& traits);
// A thread other than the test's own calls this before its first driver call. `number` is 1 or more.
void enter_thread(u32 number);
// Lets a callback make driver calls. They count as those of a thread of this number, also where the driver
// calls back on the test's own thread, from within another call.
void as_callback(u32 number, Callback<void()> calls);

// From now on a call that has one of these combinations of traits is not made, if can_be_left_out() allows
// that. It returns excluded_call_error.
void exclude_calls(const Exclusions& exclusions);
bool is_excluded(const Traits& call);
// The combination that last kept a call from being made, or null if none has since the previous time that
// this was asked.
const Traits* take_exclusion();

// From now on each call is also written to this file, before it is made; -1 turns that off. The manual
// describes the format.
void trace_to(int fd);
// Only for skipping the work of making a trace line. A test must make the same calls with and without a
// trace.
bool tracing();
// Writes a trace line for something that the host does between calls.
PRINTF_LIKE(1) void trace(const char* format, ...);

// Writes a trace line for a count that timing has picked. From there on a case's calls differ from run to
// run.
void trace_picked(const char* name, u64 count);

// While one of these exists, the calls of this thread count as no part of the case: they depend on timing, or
// only diagnose a failure. The trace marks them with '~', and the objects that they create take no number,
// so that the names of all other objects are the same in every run.
struct TimingDependent : NonCopyable {
  TimingDependent();
  ~TimingDependent();
};

// While one of these exists, nothing is written to the trace. It is for repetitions of what the trace already
// has.
class Untraced : NonCopyable {
 public:
  Untraced();
  ~Untraced();

 private:
  int trace_fd_;
};

// While one of these exists, the calls of every thread have Trait::repeated. It tells the cases that could
// show a leak from the many that make the same calls only once.
struct Repeating : NonCopyable {
  Repeating();
  ~Repeating();
};

// Records one call. It is constructed just before the call, and ended once the call has returned.
class CallRecord {
 public:
  CallRecord(CallId id, const u64* arguments);
  // Whether the call must not be made; see exclude_calls().
  bool excluded() const { return exclusion_ != nullptr; }
  const ArgumentCopies& copies() const { return copies_; }
  void end(u64 result);
  // Ends the record of a call that was not made, because it is excluded or the driver lacks the function.
  // Returns the error that stands for that.
  cl_int end_as_not_made();

 private:
  void conclude(cl_int error, u64 result);
  void name_created_objects(u64 result) const;
  // The argument of the first parameter of this kind. Null if there is no such parameter.
  template <class T>
  T* argument(char letter) const;

  const Signature& signature_;
  const u64* arguments_;
  const CallTraits traits_;
  ArgumentCopies copies_;
  const Traits* exclusion_ = nullptr;
  CallLog::Entry* entry_ = nullptr;
  Name result_;  // of the object that the call returns
  Name output_;  // of the event, or the first sub-device, that the call returns through a parameter
};

}  // namespace clmemtest
