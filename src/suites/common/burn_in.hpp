// What a long test of the memory reports. However long it runs, that stays a few hundred lines.
#pragma once

#include "base/system.hpp"
#include "suites/common/banks.hpp"

namespace clmemtest {

class BurnInLog {
 public:
  BurnInLog(const Case& c, const Place& place) : c_(c), place_(place) {}

  void start();
  // Bytes that were read or written. At the end of each interval it prints their rate and the temperature.
  void count(u64 bytes);
  // Wrong bytes in the memory under test, from `address` on.
  void add_wrong(u64 address, const Mismatch& mismatch);
  // The same for other memory.
  void add_wrong(const Mismatch& mismatch) { wrong_.add(mismatch); }
  void conclude(u64 size) const;

 private:
  struct Range {
    u64 first;
    u64 last;
    u64 bytes;
    u32 bits;
  };
  static constexpr size_t most_ranges = 8;

  double end_of_interval() const;
  void measure(const char* key, double value, const char* unit, const char* when = "") const;
  void join_closest_ranges();

  const Case& c_;
  const Place& place_;
  double start_ = 0;
  double interval_start_ = 0;
  double interval_end_ = 0;
  u64 bytes_ = 0;
  u64 bytes_before_ = 0;  // the interval
  double hottest_ = 0;
  bool has_temperature_ = false;
  Mismatch wrong_;
  List<Range, most_ranges + 1> ranges_;  // in ascending order
};

}  // namespace clmemtest
