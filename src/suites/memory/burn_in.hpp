// The measurements and the map of errors of a ram_ test. However long the test runs, they stay a few hundred
// lines.
#pragma once

#include "base/system.hpp"
#include "suites/memory/banks.hpp"

namespace clmemtest {

class BurnInLog {
 public:
  BurnInLog(const Case& c, const MemoryRegion& region) : c_(c), region_(region) {}

  void start();
  // Counts bytes that were read or written. At the end of each interval it prints their rate and the
  // temperature.
  void count(u64 bytes);
  // Records wrong bytes in the memory under test, from `address` on.
  void add_wrong(u64 address, const Mismatch& mismatch);
  // Records wrong bytes elsewhere, which have no place in the map of errors.
  void add_wrong(const Mismatch& mismatch);
  void print_totals(u64 size) const;

 private:
  using Range = ErrorMap::Range;
  static constexpr size_t most_ranges = count_of(ErrorMap{}.ranges);

  double end_of_interval() const;
  void measure(const char* key, double value, const char* unit, const char* when = "") const;
  void join_closest_ranges();

  const Case& c_;
  const MemoryRegion& region_;
  double start_ = 0;
  double interval_start_ = 0;
  double interval_end_ = 0;
  u64 bytes_ = 0;
  u64 bytes_before_ = 0;  // bytes_ at the start of the interval
  double hottest_ = 0;
  bool has_temperature_ = false;
  Mismatch wrong_;
  List<Range, most_ranges + 1> ranges_;  // in ascending order
};

}  // namespace clmemtest
