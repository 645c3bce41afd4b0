#include "harness/objects/kind.hpp"

namespace clmemtest {

u8* Command::lend(size_t size) const {
  u8* room = arena.take(size, size < 128 ? sizeof(size_t) : 128);
  if (room == nullptr) stop_as_broken("the arena is full; raise --arena");
  return room;
}

const size_t* Command::lend(const Vec3& sizes) const {
  auto* values = reinterpret_cast<size_t*>(lend(3 * sizeof(size_t)));
  values[0] = narrow(sizes.x);
  values[1] = narrow(sizes.y);
  values[2] = narrow(sizes.z);
  return values;
}

}  // namespace clmemtest
