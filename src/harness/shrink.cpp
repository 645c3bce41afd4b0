#include "harness/shrink.hpp"

namespace clmemtest {

u64 with_most_memory(Test& t, u64 target, u64 unit, Callback<void(u64)> body) {
  for (u64 sixteenths = 16; sixteenths > 2; --sixteenths) {
    const u64 size = max(unit, round_down(target * sixteenths / 16, unit));
    t.step("%s", size_text(size).c_str());
    if (t.attempt([&] { body(size); })) return size;
    if (sixteenths == 16)
      t.note("out of memory at %s, so trying less: %s", size_text(size).c_str(), t.why_exhausted());
  }
  t.fail("the driver cannot hold more than an eighth of %s: %s", size_text(target).c_str(),
         t.why_exhausted());
  return 0;
}

void if_memory_allows(Test& t, Callback<void()> body) {
  if (!t.attempt(body)) t.skip("out of memory: %s", Line("%s", t.why_exhausted()).c_str());
}

void large_case(Test& t, Callback<void()> body) {
  if (!t.attempt(body)) t.note("a case was left out: %s", t.why_exhausted());
}

bool can_hold(Test& t, u64 objects, u64 size) {
  if (size <= t.share(objects)) return true;
  const bool device_could =
      size <= t.device.max_alloc && objects * size <= min(t.device.global_memory / 2, SIZE_MAX / 4);
  const char* bound = !device_could ? "the device or the address space can hold"
                      : objects * size > t.settings.memory_limit() ? "the budget; see --full and --max-memory"
                                                                   : "the host has free";
  t.skip("%llu x %s is more than %s", objects, size_text(size).c_str(), bound);
  return false;
}

}  // namespace clmemtest
