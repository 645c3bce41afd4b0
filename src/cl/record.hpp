// The record of driver calls. Messages, the report of a crash and the trace all come from it.
#pragma once

#include <atomic>

#include "cl/names.hpp"
#include "cl/opencl.hpp"

namespace clmemtest {

#define ENUMERATOR(name, type, signature) name,
enum class CallId : u8 { ALL_CALLS(ENUMERATOR) none };
#undef ENUMERATOR

constexpr CallId first_extension_call = CallId::clCreateCommandBufferKHR;

// "none" for CallId::none, and for any value that is no call.
const char* call_name(CallId id);

// The latest calls. All zeros is an empty log, and one that a crashing driver has written over is safe to
// read.
struct CallLog {
  struct Entry {
    char text[244];  // "buffer1 = clCreateBuffer(context1, CL_MEM_READ_WRITE, 64, NULL, &error)"
    cl_int error;
    u32 thread;  // 0 is the one that runs the test
    CallId id;
    std::atomic<bool> returned;
  };

  std::atomic<u32> count;
  u32 case_start;   // the count when the current case began
  int trace_error;  // the errno with which writing the trace failed
  Entry entries[64];

  const Entry& newest() const { return entries[(count - 1) % count_of(entries)]; }
  // Shows up to `most` calls of the current case, the oldest first, each with how it ended.
  void show(size_t most, bool routine_too, Callback<void(const char*)> visit) const;
};

// From here on calls go into this log, which may be shared with another process.
void record_calls_in(CallLog& log);
// This thread's latest call.
const CallLog::Entry& last_call();
// The name for the object that this thread's next call makes.
void name_next_result(const Name& name);
// For a thread other than the test's own, before its first call. Numbers start at 1.
void enter_thread(u32 number);

// From here on each call is also written to this file before it is made. docs/trace.md has the format.
void trace_to(int fd);
bool tracing();
// A line for what the host does between calls.
PRINTF_LIKE(1) void trace(const char* format, ...);

// While one exists, this thread's calls depend on timing. The trace marks them, and they use up no names.
struct TimingDependent : NonCopyable {
  TimingDependent();
  ~TimingDependent();
};

// One call, from just before it until it has returned.
class CallRecord {
 public:
  CallRecord(CallId id, const u64* arguments);
  void end(u64 result);
  void end_as_missing();

 private:
  void conclude(cl_int error, u64 result);

  CallLog::Entry* entry_;
  const char* signature_;
  const u64* arguments_;
  Name result_;
  Name output_;  // the event, or the first of the sub-devices
};

}  // namespace clmemtest
