// Spreads commands over queues at random, and orders them as far as the specification requires.
//
// Conflicts are tracked for each outermost object, so a buffer and its views are never written at the same
// time. Commands may read the same memory at the same time only if they are on one device.
#pragma once

#include "harness/enqueue/relay.hpp"
#include "suites/common/suite.hpp"
#include "suites/model/features.hpp"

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
  Schedule(const Case& c, Ordering ordering, unsigned features, cl_event gate);
  ~Schedule();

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

  // Each releases one that recent commands still need, if there is one.
  void release_queue(Random& random);
  void release_event(Random& random);
  // To be called before anything but an event is released, as the specification demands.
  void wait_for_user_events();
  // The event of a command before the latest, with its queue flushed. Null if there is none.
  cl_event earlier_event();

  Queue* queue_for_recordings() const { return queues_[0].queue; }
  bool host_may_wait() const { return ordering_ == Ordering::serial || ordering_ == Ordering::mixed; }
  void flush_all() const;
  void finish_all();

 private:
  struct QueueInfo {
    Queue* queue;
    cl_command_queue_properties properties;

    bool in_order() const { return (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0; }
  };
  struct Enqueued {
    Queue* queue;  // null once that is released
    cl_device_id device;
    cl_event event;  // null if the command did not ask for one, or it is released
    bool flushed;
  };
  // The ways in which a command can wait for an earlier one.
  enum class Link : u8 { wait_list, barrier, marker, callback, thread, semaphore };
  // The commands that a new command on an object may have to wait for.
  struct ObjectUsers {
    Enqueued* writer;
    List<Enqueued*, 4> readers;  // since the writer
  };

  struct SavedUsers {
    ObjectUsers* place;
    ObjectUsers before;
  };

  void flush_queue_of(Enqueued& command);
  // Gives a command without an event that of a marker behind it. Returns false if that is not possible.
  bool mark(Enqueued& command);
  // Enqueues what the link needs. Returns the event that the next command on `target` must still wait for, or
  // null.
  cl_event link_to(Random& random, Link link, Enqueued& earlier, const QueueInfo& target);
  // Makes the newest command, which goes to `target`, depend on `earlier`.
  void add_dependency(Random& random, Enqueued* earlier, const QueueInfo& target, EnqueueOptions& options);
  // Notes that the newest command uses `mem`, and makes it depend on the commands that it conflicts with.
  void add_access(Random& random, const Mem& mem, bool writes, const QueueInfo& target,
                  EnqueueOptions& options);

  const Case& c_;
  const Ordering ordering_;
  cl_event gate_;
  List<QueueInfo, 5> queues_;
  List<Link, 6> links_;  // those that this sequence draws from
  Relay relays_[16];
  size_t relays_started_ = 0;                   // since the host last waited for them
  List<cl_event, most_steps> released_queues_;  // for each, the event of a marker behind its last command
  List<Enqueued, 2 * most_steps> commands_;
  List<SavedUsers, 2> changed_by_last_;                  // for cancel_last()
  ObjectUsers users_[1 + Resources::most_objects] = {};  // indexed by the number in an object's name
};

}  // namespace clmemtest
