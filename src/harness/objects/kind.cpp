#include "harness/objects/kind.hpp"

namespace clmemtest {

u8* Command::keep_argument(size_t size) const {
  u8* room = arena.take(size, size < 128 ? sizeof(size_t) : 128);
  if (room == nullptr) stop_as_broken("the arena is full; raise --arena");
  return room;
}

const size_t* Command::keep_argument(const Vec3& sizes) const {
  auto* values = reinterpret_cast<size_t*>(keep_argument(3 * sizeof(size_t)));
  values[0] = narrow(sizes.x);
  values[1] = narrow(sizes.y);
  values[2] = narrow(sizes.z);
  return values;
}

}  // namespace clmemtest
