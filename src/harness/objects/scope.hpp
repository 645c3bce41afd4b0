// Releasing what a case holds, in an order that the specification allows.
#pragma once

#include "harness/objects/resources.hpp"

namespace clmemtest {

// When a Scope ends, it unmaps what is mapped, finishes the commands that were enqueued during its life, and
// releases everything that was created during it. Each case runs in a Scope. A loop uses further ones so that
// its objects do not accumulate.
class Scope : NonCopyable {
 public:
  explicit Scope(const Case& c);
  ~Scope();

 private:
  void finish_queues();
  void finish_commands();
  void release_all();

  const Case c_;
  // The state of the resources and the arena when the scope began.
  u64 start_time_;
  u64 arena_mark_;
  size_t first_object_;
  size_t first_queue_;
};

}  // namespace clmemtest
