// How much memory a test may hold.
#pragma once

#include "harness/core/session.hpp"

namespace clmemtest {

class Budget {
 public:
  // Without `prints_notes`, fit() keeps quiet.
  Budget(Session& session, const Facts& device, bool prints_notes);

  // The most device memory.
  u64 total() const { return min(session_.settings.memory_limit(), host_bound_); }
  // As much of `wanted` as the budget allows; says so if that is less.
  u64 fit(u64 wanted);
  // The most that each of `objects` objects can have, with room to spare on the device. At least 64 KiB.
  u64 share(u64 objects) const;
  // The size of the largest host block that leaves room in the arena for checking it.
  u64 largest_host() const;
  // How much of the arena the host has the memory for.
  u64 arena() const { return arena_; }
  // A size for host blocks of which several must fit the arena.
  u64 chunk() const { return min(MiB, power_of_two_below(arena_ / 16)); }

 private:
  Session& session_;
  const Facts& device_;
  u64 arena_;
  u64 host_bound_;
  bool prints_notes_;
};

}  // namespace clmemtest
