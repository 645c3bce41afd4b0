#include "suites/memory/burn_in.hpp"

#include <algorithm>
#include <utility>

namespace clmemtest {

// A run of known length has about 100 intervals. In any other run the intervals grow with the time that has
// passed.
double BurnInLog::end_of_interval() const {
  const Session& session = c_.test.session;
  const auto passed = static_cast<u64>(now() - session.test_start);
  const auto left = static_cast<u64>(c_.seconds_left());
  const u64 length = max(1, left != 0 ? (passed + left) / 100 : passed / 16);
  return session.test_start + static_cast<double>(passed + length);
}

// Unlike Case::measure(), this also prints after a failure and after a restart of the worker.
void BurnInLog::measure(const char* key, double value, const char* unit, const char* when) const {
  c_.test.print_measure(Word("%s%s", measure_key(region_, key).c_str(), when).c_str(), value, unit);
}

void BurnInLog::start() {
  start_ = interval_start_ = now();
  interval_end_ = end_of_interval();
  // Intervals end at whole seconds. A very short first one would give a meaningless rate.
  if (interval_end_ - start_ < 0.5) interval_end_ += 1;
}

void BurnInLog::count(u64 bytes) {
  if (start_ == 0) return;
  bytes_ += bytes;
  const double time = now();
  if (time < interval_end_) return;
  const Word when("@%llus", static_cast<u64>(time - c_.test.session.test_start));
  measure("traffic", static_cast<double>(bytes_ - bytes_before_) / (time - interval_start_) / 1e9, "GB/s",
          when.c_str());
  if (double celsius = 0; read_temperature(celsius)) {
    measure("temperature", celsius, "C", when.c_str());
    if (!std::exchange(has_temperature_, true) || celsius > hottest_) hottest_ = celsius;
  }
  if (wrong_.wrong != 0) measure("wrong_bytes", static_cast<double>(wrong_.wrong), "count", when.c_str());
  bytes_before_ = bytes_;
  interval_start_ = time;
  interval_end_ = end_of_interval();
}

void BurnInLog::add_wrong(u64 address, const Mismatch& mismatch) {
  ranges_.add({address, address, mismatch.wrong, mismatch.bits});
  for (size_t i = ranges_.size() - 1; i > 0 && address < ranges_[i - 1].first; --i)
    std::swap(ranges_[i], ranges_[i - 1]);
  join_closest_ranges();
  add_wrong(mismatch);
}

// The runner gets the map at once, so that it can report it even if the run is stopped or the driver crashes.
void BurnInLog::add_wrong(const Mismatch& mismatch) {
  wrong_.add(mismatch);
  ErrorMap& map = c_.test.session.worker_status.errors;
  map.wrong_bytes = wrong_.wrong;
  map.bad_bits = wrong_.bits;
  map.is_in_bank = region_.bank != nullptr;
  map.bank = map.is_in_bank ? region_.bank->index : 0;
  std::copy(ranges_.begin(), ranges_.end(), map.ranges);
  map.range_count = static_cast<u32>(ranges_.size());
}

// Joins the two closest ranges if they are within a page of each other, or if the list is full.
void BurnInLog::join_closest_ranges() {
  size_t closest = 0;
  u64 least_gap = unlimited;
  for (size_t i = 1; i < ranges_.size(); ++i) {
    const u64 gap = ranges_[i].first - min(ranges_[i].first, ranges_[i - 1].last);
    if (gap >= least_gap) continue;
    least_gap = gap;
    closest = i;
  }
  if (least_gap > 4 * KiB && !ranges_.full()) return;
  Range& lower = ranges_[closest - 1];
  const Range& upper = ranges_[closest];
  lower = {lower.first, max(lower.last, upper.last), lower.bytes + upper.bytes, lower.bits | upper.bits};
  ranges_.remove(closest);
}

void BurnInLog::print_totals(u64 size) const {
  if (c_.test.round == 0 && (c_.ok() || c_.verdict.rounds > 1)) {
    measure("size", static_cast<double>(size) / MiB, "MiB");
    measure("traffic", static_cast<double>(bytes_) / (now() - start_) / 1e9, "GB/s");
  }
  if (has_temperature_) measure("hottest", hottest_, "C");
}

}  // namespace clmemtest
