#include "harness/objects/kind.hpp"

namespace clmemtest {

u8* Command::keep_argument(size_t size) const {
  // A fill pattern is aligned like the largest OpenCL C type, long16.
  u8* storage = arena.take(size, size < 128 ? sizeof(size_t) : 128);
  if (storage == nullptr) stop_with_internal_error("the arena is full; raise --arena");
  return storage;
}

const size_t* Command::keep_argument(const Vec3& sizes) const {
  auto* values = reinterpret_cast<size_t*>(keep_argument(3 * sizeof(size_t)));
  values[0] = narrow(sizes.x);
  values[1] = narrow(sizes.y);
  values[2] = narrow(sizes.z);
  return values;
}

}  // namespace clmemtest
