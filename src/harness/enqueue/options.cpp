#include "harness/enqueue/options.hpp"

namespace clmemtest {

constexpr EnqueueOptions default_options = {};

EnqueueOptions& EnqueueOptions::after(cl_event earlier) {
  if (earlier != nullptr) waits.add(earlier);
  return *this;
}

EnqueueOptions& EnqueueOptions::after_point(ext::SyncPoint earlier) {
  points.add(earlier);
  return *this;
}

EnqueueOptions blocking(bool blocks) {
  EnqueueOptions options;
  options.blocking = blocks;
  return options;
}

EnqueueOptions non_blocking() { return blocking(false); }

EnqueueOptions chained(cl_event& last) {
  EnqueueOptions options = non_blocking().after(last).signal(last);
  options.flush = true;
  return options;
}

EnqueueOptions refused(cl_int error) {
  EnqueueOptions options;
  options.refusal = error;
  return options;
}

EnqueueOptions recorded(const Recording& recording) {
  EnqueueOptions options;
  options.recording = &recording;
  return options;
}

EnqueueOptions predicted() {
  EnqueueOptions options;
  options.calls_driver = false;
  return options;
}

EnqueueOptions untracked(EnqueueOptions options) {
  options.tracked = false;
  return options;
}

}  // namespace clmemtest
