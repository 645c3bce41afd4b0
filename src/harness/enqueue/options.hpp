// How a command is enqueued. Every command function takes an EnqueueOptions as its last parameter.
#pragma once

#include "harness/objects/queues.hpp"

namespace clmemtest {

// A command buffer, and the queues that it was created for.
struct Recording {
  ext::CommandBuffer handle = nullptr;
  Queues queues;
};

struct EnqueueOptions {
  bool blocking = true;      // for the calls that have a blocking flag
  bool flush = false;        // flush the queue after the call
  bool calls_driver = true;  // see predicted()
  bool tracked = true;       // update the expected contents; see untracked()
  // The case is about the lifetime of the arguments. A list of objects is then overwritten too; see
  // ArgumentCopies.
  bool reuses_arguments = false;
  cl_int refusal = CL_SUCCESS;  // the error that the call must return
  List<cl_event, 12> waits;     // the event wait list
  cl_event* event = nullptr;    // receives the command's event
  const Recording* recording = nullptr;
  List<ext::SyncPoint, 4> points;   // the wait list of a recorded command
  ext::SyncPoint* point = nullptr;  // receives the sync point of a recorded command

  // Adds an event to the wait list. A null event is ignored.
  EnqueueOptions& after(cl_event earlier);
  // Asks for the command's event. It is released when the scope ends, or by wait_for().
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
// A non-blocking command that waits for `last`, and then replaces `last` with its own event. The queue is
// flushed, so that a command on any other queue may wait for that event.
EnqueueOptions chained(cl_event& last);
// An illegal call, which must return `error` and change nothing.
EnqueueOptions refused(cl_int error);
// Records the command in a command buffer. The expected contents stay the same, since nothing runs yet.
EnqueueOptions recorded(const Recording& recording);
// Makes no call, and only updates the expected contents. It is for commands that ran in the replay of a
// command buffer.
EnqueueOptions predicted();
// Makes the call without updating the expected contents, for a caller that does that itself.
EnqueueOptions untracked(EnqueueOptions options = default_options);

}  // namespace clmemtest
