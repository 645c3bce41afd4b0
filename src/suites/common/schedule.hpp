// Spreads commands over queues at random, and orders them as far as the specification requires.
//
// Memory counts by its outermost object, so a buffer and its views are never written at once. Commands may
// read the same memory at once only on one device.
#pragma once

#include "suites/common/suite.hpp"

namespace clmemtest {

enum class Style : u8 {
  serial,  // each command follows the last, by its event or by a wait of the host
  mixed,   // only commands that conflict are ordered, by either means
  graph,   // the same by events alone: the host never waits
  gated,   // and the graph is whole before much of it can run
};

class Schedule : NonCopyable {
 public:
  // `gate` is the user event of a gated one.
  Schedule(const Case& c, Style style, cl_event gate);

  enum Demand : u8 {
    any = 0,
    blocks = 1,       // only where host_may_wait()
    writes_both = 2,  // `from` too
    first_queue = 4,  // the one that command buffers can use
  };
  // Picks the queue for a command that writes `to` and reads `from`. Either may be host memory, which the
  // caller keeps apart.
  EnqueueOptions next(Random& random, const Mem& to, const Mem& from, unsigned demands = any);
  // The case on the queue that was picked last.
  Case here() const { return c_.on(queue_); }
  Queue* queue_for_recordings() const { return queues_[0].queue; }
  bool host_may_wait() const { return style_ <= Style::mixed; }
  void flush_all() const;
  void finish_all() const;

 private:
  struct Lane {
    Queue* queue;
    bool in_order;
  };
  struct Use {
    Queue* queue;
    cl_event event;  // or null
    bool flushed;
  };
  struct Users {
    Use* writer;
    List<Use*, 4> readers;  // since then
  };

  void follow(Use* earlier, const Lane& lane, EnqueueOptions& options);
  void enter(const Mem& mem, bool writes, const Lane& lane, EnqueueOptions& options);

  const Case& c_;
  const Style style_;
  cl_event gate_;
  List<Lane, 4> queues_;
  Queue* queue_;
  List<Use, 2 * most_steps> uses_;
  Users users_[1 + Resources::most_objects] = {};  // by the number in an object's name
};

}  // namespace clmemtest
