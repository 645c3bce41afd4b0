// The memory objects of a random sequence. Each is created at its first use, so that a minimized sequence has
// only the objects that it needs.
#pragma once

#include "suites/common/copy_methods.hpp"
#include "suites/model/schedule.hpp"

namespace clmemtest {

class SequenceObjects : NonCopyable {
 public:
  SequenceObjects(const Case& c, Schedule& schedule, unsigned features);

  // The host memory that all writes take their data from. It never changes, so a non-blocking write may read
  // it at any time. Every object has at least 512 bytes, and at most half as many as this.
  const Mem& write_source() const { return write_source_; }
  // A random object, which is created if need be. It is {} if a call that it needs is excluded.
  Mem any(Random& random);
  // A random object, or {} if that has not been created.
  Mem any_if_created(Random& random) const;

  // For the operands of a command buffer, which the driver need not retain.
  void never_release(const Mem& mem);
  bool can_release(const Mem& mem) const;
  // Releases the object and its views, whatever is pending on them. The next use creates a new one.
  void release(const Mem& mem);
  // Whether the device has a call that migrates it, both to the device and to the host.
  bool can_migrate(const Mem& mem) const;
  // Visits each object that has memory of its own.
  void for_each_root(Callback<void(const Mem&)> visit) const;

 private:
  size_t index_of(const Mem& mem) const;
  Mem get(size_t index);
  Mem create(size_t index, const Mem& parent, Random& random);
  void write_first_data(const Mem& mem, Random& random);
  bool is_released_with(size_t index, size_t released) const;

  static constexpr size_t count = 23;

  const Case& c_;
  Schedule& schedule_;
  const u64 seed_;  // with an object's index, it gives the object's size and flags
  const u64 unit_;  // of sizes and of the origins of sub-buffers
  const Mem write_source_;
  List<u8, count> usable_;  // the indices that the features and the device allow
  Mem objects_[count];
  bool never_released_[count] = {};
  bool was_released_[count] = {};
  bool excluded_[count] = {};
};

}  // namespace clmemtest
