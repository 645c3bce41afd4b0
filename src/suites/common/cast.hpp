// The memory of a random episode. Each piece is made when it is first used, so that a shrunk sequence has
// only what it needs.
#pragma once

#include "suites/common/moves.hpp"
#include "suites/common/schedule.hpp"

namespace clmemtest {

// What an episode has beside four buffers, as far as the device does.
enum Ingredient : u8 {
  with_sub_buffers = 1,
  with_images = 2,
  with_buffer_images = 4,
  with_svm = 8,
  with_usm = 16,
  with_replays = 32,
  with_releases = 64,
  with_everything = 127,
  // Replays and releases take images of buffers too. Apart, since a driver that fails at this would hide all
  // else.
  on_buffer_images = 128,
};

class Cast : NonCopyable {
 public:
  // The smallest piece has at least 512 bytes, and the largest at most a half of the pool.
  Cast(const Case& c, Schedule& schedule, unsigned ingredients);

  // Host memory that never changes, so a non-blocking write may take its time.
  const Mem& pool() const { return pool_; }
  Mem any(Random& random);
  // From here on it is not released. A command buffer need not retain what it works on.
  void keep(const Mem& mem);
  // Releases a piece, with its views and whatever is pending on them. The next use makes another.
  void release_any(Random& random);
  // Whether the device has a call that migrates it, to the device and to the host.
  bool migrates(const Mem& mem) const;
  void verify_all() const;

 private:
  Mem member(size_t index);
  Mem create(size_t index, Random& own);

  static constexpr size_t count = 23;

  const Case& c_;
  Schedule& schedule_;
  const u64 layout_;
  const u64 unit_;
  const Mem pool_;
  List<u8, count> present_;
  Mem members_[count];
  bool kept_[count] = {};
  bool replaced_[count] = {};
};

}  // namespace clmemtest
