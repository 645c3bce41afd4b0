// Giving back what a case holds, in an order that is legal.
#pragma once

#include "harness/objects/resources.hpp"

namespace clmemtest {

// What is made while a scope exists ends with it. Commands that were enqueued in it are finished first. Each
// case is a scope; further ones keep a loop from piling objects up.
class Scope : NonCopyable {
 public:
  explicit Scope(const Case& c);
  ~Scope();

 private:
  void finish_queues();
  void finish_commands();
  void release_all();

  const Case c_;
  u64 time_;
  u64 arena_mark_;
  size_t objects_;
  size_t queues_;
};

}  // namespace clmemtest
