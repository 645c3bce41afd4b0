// How a command is enqueued. Every command takes one of these last.
#pragma once

#include "harness/objects/queues.hpp"

namespace clmemtest {

struct Recording {
  ext::CommandBuffer handle = nullptr;
  Queues queues;
};

struct EnqueueOptions {
  bool blocking = true;  // for the calls that have such a flag
  bool flush = false;
  bool calls_driver = true;
  bool tracked = true;            // whether the expected contents follow the command
  bool reuses_arguments = false;  // patterns, regions and lists are overwritten once the call returns
  cl_int refusal = CL_SUCCESS;
  List<cl_event, 12> waits;
  cl_event* event = nullptr;
  const Recording* recording = nullptr;
  List<ext::SyncPoint, 4> points;
  ext::SyncPoint* point = nullptr;

  // Null is no event.
  EnqueueOptions& after(cl_event earlier);
  EnqueueOptions& signal(cl_event& done) {
    event = &done;
    return *this;
  }
  EnqueueOptions& after_point(ext::SyncPoint earlier);
  EnqueueOptions& signal_point(ext::SyncPoint& done) {
    point = &done;
    return *this;
  }
  EnqueueOptions& reusing_arguments() {
    reuses_arguments = true;
    return *this;
  }
};

extern const EnqueueOptions default_options;

EnqueueOptions blocking(bool blocks = true);
EnqueueOptions non_blocking();
// Non-blocking, after `last`, which then becomes this command's event. Flushed, so that any queue may wait on
// it.
EnqueueOptions chained(cl_event& last);
// The call must return `error` and change nothing.
EnqueueOptions refused(cl_int error);
// Into a command buffer. That changes no memory.
EnqueueOptions recorded(const Recording& recording);
// No call: only the expected contents change, as when a command buffer is replayed.
EnqueueOptions predicted();
// The call alone, for a caller that does its own accounting.
EnqueueOptions untracked(EnqueueOptions options = default_options);

}  // namespace clmemtest
