// Spreads commands over queues at random, and orders them as far as the specification requires.
//
// Conflicts are tracked for each outermost object, so a buffer and its views are never written at the same
// time. Commands may read the same memory at the same time only if they are on one device.
#pragma once

#include "suites/common/suite.hpp"

namespace clmemtest {

enum class Ordering : u8 {
  serial,  // each command follows the one before it, by its event or by a wait of the host
  mixed,   // only commands that conflict are ordered, by events or by waits of the host
  graph,   // only commands that conflict are ordered, by events alone: the host never waits
  gated,   // as `graph`, and a user event holds much of it back until all is enqueued
};

class Schedule : NonCopyable {
 public:
  // `gate` is the user event of Ordering::gated, and null otherwise.
  Schedule(const Case& c, Ordering ordering, cl_event gate);

  enum Demand : u8 {
    any = 0,
    blocks = 1,       // the call must be a blocking one; only where host_may_wait()
    writes_both = 2,  // the command writes `from` too
    first_queue = 4,  // the command needs the queue that command buffers are recorded for
  };
  // Where and how to enqueue one command.
  struct Slot {
    Queue* queue;
    EnqueueOptions options;
  };
  // Schedules a command that writes `to` and reads `from`. Either may be host memory, which is not tracked:
  // the caller must not give it to commands that conflict.
  Slot next(Random& random, const Mem& to, const Mem& from, unsigned demands = any);

  // Forgets the command that next() has just scheduled, because it was not enqueued.
  void cancel_last();

  Queue* queue_for_recordings() const { return queues_[0].queue; }
  bool host_may_wait() const { return ordering_ == Ordering::serial || ordering_ == Ordering::mixed; }
  void flush_all() const;
  void finish_all() const;

 private:
  struct QueueInfo {
    Queue* queue;
    bool in_order;
  };
  struct Enqueued {
    Queue* queue;
    cl_event event;  // null if the command did not ask for one
    bool flushed;
  };
  // The commands that a new command on an object may have to wait for.
  struct ObjectUsers {
    Enqueued* writer;
    List<Enqueued*, 4> readers;  // since the writer
  };

  struct SavedUsers {
    ObjectUsers* place;
    ObjectUsers before;
  };

  // Makes the newest command, which goes to `target`, depend on `earlier`. Each kind of dependency is here.
  void add_dependency(Enqueued* earlier, const QueueInfo& target, EnqueueOptions& options);
  // Notes that the newest command uses `mem`, and makes it depend on the commands that it conflicts with.
  void add_access(const Mem& mem, bool writes, const QueueInfo& target, EnqueueOptions& options);

  const Case& c_;
  const Ordering ordering_;
  cl_event gate_;
  List<QueueInfo, 4> queues_;
  List<Enqueued, 2 * most_steps> commands_;
  List<SavedUsers, 2> changed_by_last_;                  // for cancel_last()
  ObjectUsers users_[1 + Resources::most_objects] = {};  // indexed by the number in an object's name
};

}  // namespace clmemtest
