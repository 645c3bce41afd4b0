#include "harness/core/budget.hpp"

#include <utility>

#include "base/system.hpp"

namespace clmemtest {

Budget::Budget(Session& session, const DeviceFacts& device, bool prints_notes)
    : session_(session), device_(device), prints_notes_(prints_notes) {
  const u64 available = free_host_memory();
  arena_ = min(session.arena.size(), max(MiB, available / 4));
  // A third of the host's free memory is left for the driver's own copies and for other processes.
  const bool on_host = device.shares_host_memory || device.keeps_host_copy;
  host_bound_ = on_host ? max(MiB, (available - min(available, arena_)) / 3 * 2) : unlimited;
}

u64 Budget::fit(u64 wanted) {
  const Settings& settings = session_.settings;
  if (wanted > total() && prints_notes_) {
    Line text("limited to %s of %s by ", size_text(total()).c_str(), size_text(wanted).c_str());
    if (host_bound_ >= settings.memory_limit()) {
      text.add("%s", settings.max_memory != 0 ? "--max-memory" : "the default budget (--full lifts it)");
    } else {
      text.add("the host's free memory%s", arena_ > host_bound_ / 8 ? "; a smaller --arena leaves more" : "");
    }
    session_.reporter.remark(Remark::note, text.c_str());
    prints_notes_ = false;
  }
  return min(wanted, total());
}

u64 Budget::fit_bulk(u64 wanted) {
  if (bulk(wanted) >= min(wanted, total())) return fit(wanted);
  if (std::exchange(prints_notes_, false)) {
    const Line text("limited to %s of %s by the bulk size (--max-memory or --full lifts it)",
                    size_text(bulk(wanted)).c_str(), size_text(wanted).c_str());
    session_.reporter.remark(Remark::note, text.c_str());
  }
  return bulk(wanted);
}

u64 Budget::share(u64 objects) const {
  const u64 each = min(min(total(), device_.global_memory / 2), SIZE_MAX / 4) / objects;
  return max(64 * KiB, min(each, device_.max_alloc));
}

u64 Budget::largest_host() const {
  return arena_ - min(arena_, session_.arena.used() + 2 * chunk() + 64 * KiB);
}

}  // namespace clmemtest
