#include "suites/image_cases.hpp"

namespace clmemtest {

Shape shape_of(Type type, const Vec3& extent) {
  const bool has_y = type != line && type != line_buffer;
  return {type, {extent.x, has_y ? extent.y : 1, type == volume || type == plane_array ? extent.z : 1}};
}

Vec3 origin_for(Test& t, const Vec3& extent, const Vec3& region) {
  const auto along = [&](u64 room) { return room == 0 ? 0 : t.random.between(1, room); };
  return {along(extent.x - region.x), along(extent.y - region.y), along(extent.z - region.z)};
}

Window host_window(Test& t, const Format& format, Type type, const Vec3& region, size_t turn,
                   bool whole_slices) {
  const u64 row = (region.x + (turn % 3 == 2 ? 3 : 0)) * format.pixel_bytes;
  const bool sliced = type == volume || type == plane_array;
  const u64 slice = type == line_array ? row : row * (region.y + (sliced && turn / 2 % 2 == 1 ? 2 : 0));
  const u64 size = !whole_slices
                       ? slice * (region.z - 1) + row * (region.y - 1) + region.x * format.pixel_bytes
                   : sliced ? slice * region.z
                            : row * region.y;
  const bool names_slice =
      Shape{type, {}}.has_slices() && (turn / 2 % 2 == 1 || (type == line_array && turn % 3 != 0));
  return {host(t, size, 0, format.mask()), {}, turn % 3 == 0 ? 0 : row, names_slice ? slice : 0};
}

}  // namespace clmemtest
