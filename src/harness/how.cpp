#include "harness/how.hpp"

namespace clmemtest {

constexpr How plainly = {};

How blocking(bool blocks) {
  How how;
  how.blocking = blocks;
  return how;
}

How non_blocking() { return blocking(false); }

How chained(cl_event& last) {
  How how = non_blocking().after(last).signal(last);
  how.flush = true;
  return how;
}

How refused(cl_int error) {
  How how;
  how.refusal = error;
  return how;
}

How recorded(const Recording& recording) {
  How how;
  how.recording = &recording;
  return how;
}

How predicted() {
  How how;
  how.calls_driver = false;
  return how;
}

How untracked(How how) {
  how.tracked = false;
  return how;
}

}  // namespace clmemtest
