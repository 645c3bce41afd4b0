#include "harness/check/growth.hpp"

#include <array>
#include <utility>

#include "base/system.hpp"
#include "base/usage.hpp"

namespace clmemtest {
namespace {

constexpr double usual_seconds = 0.03;

u64 device_memory(const Case& c) {
  if (!c.device.has(tells_free_memory)) return drm_memory();
  const TimingDependent no_part_of_the_case;
  const u64 free = KiB * device_value<std::array<size_t, 2>>(c.queue->device, ext::device_free_memory)[0];
  return c.device.global_memory - min(free, c.device.global_memory);
}

constexpr struct Resource {
  const char* name;  // in the trace
  const char* unit;
  u64 least_leak;  // in the window that ends at Repetitions::most, and in proportion in any other
  u64 excessive;   // growth in one window that is a leak at once, since the process would soon reach a limit
  u64 (*held)(const Case&);
} resources[] = {
    {"threads", "threads", 8, 256, [](const Case&) { return thread_count(); }},
    {"descriptors", "file descriptors", 8, 256, [](const Case&) { return descriptor_count(); }},
    {"mappings", "memory mappings", 16, 8192, [](const Case&) { return mapping_count(); }},
    {"device", "bytes of device memory", MiB, 256 * MiB, device_memory},
    {"heap", "bytes of the heap", 32 * KiB, 256 * MiB, [](const Case&) { return heap_in_use(); }},
    // For a driver with an allocator of its own.
    {"resident", "bytes of resident memory", MiB, 256 * MiB, [](const Case&) { return resident_memory(); }},
};

class Growth {
 public:
  Growth(const Case& c, u64 most, u64 last) : c_(c), most_(most), last_(last) { held_ = measure(); }

  // To be called after `done` repetitions, twice as many as last time. Returns whether anything has grown.
  bool end_window(u64 done) {
    Amounts held = measure();
    if (has_grown(held, done)) {
      // A driver may free things late, on a thread of its own.
      sleep_for(done < most_ ? 0.002 : 0.1);
      held = measure();
    }
    for (size_t i = 0; i < held.size(); ++i) {
      const u64 growth = has_grown(held, done, i) ? held[i] - held_[i] : 0;
      if (c_.ok() && keeps_pace(i, growth) && is_conclusive(i, growth, done)) {
        trace("grows %s %llu %llu", resources[i].name, done, growth / 2);
        c_.fail(Rule::resources_level_off,
                "the process keeps growing: by %llu %s in the last %llu of %llu repetitions", growth,
                resources[i].unit, done / 2, done);
      }
      two_windows_ago_[i] = std::exchange(one_window_ago_[i], growth);
    }
    const bool grown = has_grown(held, done);
    held_ = held;
    return grown;
  }

 private:
  using Amounts = std::array<u64, count_of(resources)>;

  Amounts measure() const {
    Amounts held = {};
    for (size_t i = 0; i < held.size(); ++i) held[i] = resources[i].held(c_);
    return held;
  }
  // A leak doubles its growth with each window; the factors leave room for noise. A table that fills up ever
  // more slowly does not, although it may grow for long.
  bool keeps_pace(size_t i, u64 growth) const {
    return one_window_ago_[i] != 0 && two_windows_ago_[i] != 0 && 4 * growth >= 5 * one_window_ago_[i] &&
           growth >= 2 * two_windows_ago_[i];
  }
  // Small growth is watched for longer, since some drivers' tables fill only after many thousand commands.
  bool is_conclusive(size_t i, u64 growth, u64 done) const {
    return done >= last_ || growth >= resources[i].excessive ||
           (done >= most_ && growth >= 16 * resources[i].least_leak && !c_.test.settings.full);
  }
  bool has_grown(const Amounts& held, u64 done, size_t i) const {
    return held[i] >= held_[i] + max(1, resources[i].least_leak * done / most_);
  }
  bool has_grown(const Amounts& held, u64 done) const {
    for (size_t i = 0; i < held.size(); ++i) {
      if (has_grown(held, done, i)) return true;
    }
    return false;
  }

  const Case& c_;
  const u64 most_;  // see Repetitions
  const u64 last_;  // the count at which even small growth is called a leak
  Amounts held_;
  Amounts one_window_ago_ = {};  // the growth, or 0 if it was too small to count
  Amounts two_windows_ago_ = {};
};

}  // namespace

void expect_to_level_off(const Case& c, const Repetitions& counts, Callback<void()> repeated) {
  const Repeating repeating;
  // The second repetition stands for all later ones in the trace. The first may build a kernel.
  repeated();
  trace("repeated");
  repeated();
  u64 done = 2;
  const auto repeat_up_to = [&](u64 count) {
    if (!c.ok()) return;
    for (const Untraced untraced; done < count && c.ok(); ++done) repeated();
    const Rule rule = c.verdict.report->rule;
    if (c.failed())
      trace("failed %s %s in repetition %llu", class_name(class_of(rule)), rule_id(rule).c_str(), done);
  };
  const double deadline = now() + usual_seconds;
  repeat_up_to(counts.least / 2);
  // --full tells a large cache from a leak.
  const bool full = c.test.settings.full;
  const u64 last = (full ? 16 : 4) * counts.most;
  Growth growth(c, counts.most, last);
  for (bool goes_on = true; goes_on && done < last && c.ok();) {
    repeat_up_to(2 * done);
    goes_on =
        growth.end_window(done) || (full && done < counts.most) || (done < counts.usual && now() < deadline);
  }
  ++c.verdict.checks;
  trace_picked("repetitions", done);
}

}  // namespace clmemtest
