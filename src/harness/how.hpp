// How a command is issued. Every command takes one of these last.
#pragma once

#include "harness/test.hpp"

namespace clmemtest {

struct Recording;

struct How {
  bool blocking = true;  // for the calls that have such a flag
  bool flush = false;
  bool calls_driver = true;
  bool tracked = true;  // whether the expected contents follow the command
  cl_int refusal = CL_SUCCESS;
  List<cl_event, 12> waits;
  cl_event* event = nullptr;
  const Recording* recording = nullptr;
  List<ext::SyncPoint, 4> points;
  ext::SyncPoint* point = nullptr;

  // Null is no event.
  How& after(cl_event earlier) {
    if (earlier != nullptr) waits.add(earlier);
    return *this;
  }
  How& signal(cl_event& done) {
    event = &done;
    return *this;
  }
  How& after_point(ext::SyncPoint earlier) {
    points.add(earlier);
    return *this;
  }
  How& signal_point(ext::SyncPoint& done) {
    point = &done;
    return *this;
  }
};

extern const How plainly;

How blocking(bool blocks = true);
How non_blocking();
// Non-blocking, after `last`, which then becomes this command's event. Flushed, so that any queue may wait on
// it.
How chained(cl_event& last);
// The call must return `error` and change nothing.
How refused(cl_int error);
// Into a command buffer. That changes no memory.
How recorded(const Recording& recording);
// No call: only the expected contents change, as when a command buffer is replayed.
How predicted();
// The call alone, for a caller that does its own accounting.
How untracked(How how = plainly);

}  // namespace clmemtest
