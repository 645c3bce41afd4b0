// How much memory a test may hold.
#pragma once

#include "harness/core/session.hpp"

namespace clmemtest {

class Budget {
 public:
  // `prints_notes` says whether fit() may print its note.
  Budget(Session& session, const DeviceFacts& device, bool prints_notes);

  // The most device memory that a test may hold.
  u64 total() const { return min(session_.settings.memory_limit(), host_bound_); }
  // As much of `wanted` as the budget allows. The first time that this is less, a note tells the user why.
  u64 fit(u64 wanted);
  // As much of `wanted` as there is time for, in work that only repeats the same over more bytes.
  u64 bulk(u64 wanted) const {
    return session_.settings.limits_bulk() ? min(wanted, session_.settings.bulk_size) : wanted;
  }
  // Both limits, with the note.
  u64 fit_bulk(u64 wanted);
  // The largest size for each of `objects` objects that are held at once, leaving half of the device's memory
  // free. It is at least 64 KiB.
  u64 share(u64 objects) const;
  // The size of the largest host block that leaves enough of the arena for checking it.
  u64 largest_host() const;
  // How much of the arena a test may use. That is less than all of it if the host is short of memory.
  u64 arena() const { return arena_; }
  // A size for host blocks of which a test needs several at once, such as staging blocks.
  u64 chunk() const { return min(MiB, power_of_two_below(arena_ / 16)); }

 private:
  Session& session_;
  const DeviceFacts& device_;
  u64 arena_;
  u64 host_bound_;  // the limit that the host's free memory sets, if device memory comes from there
  bool prints_notes_;
};

}  // namespace clmemtest
