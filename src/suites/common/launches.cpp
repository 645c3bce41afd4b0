#include "suites/common/launches.hpp"

namespace clmemtest {

Mem buffer_with(const Case& c, u64 size, const Source& data) {
  const Mem mem = blank_buffer(c, size);
  store(c, mem, Path::other, data);
  return mem;
}

void verify_written(const Case& c, const Mem& mem) {
  mark_written(c, mem, Path::kernel);
  verify(c, mem);
}

void verify_written(const Case& c, const Mem& mem, const Source& data) {
  track(c, mem, data);
  verify_written(c, mem.whole());
}

}  // namespace clmemtest
