#include "suites/common/images.hpp"

#include <cctype>

namespace clmemtest {

CaseName case_name(const Format& format) {
  const Word upper("%s.%s", channel_name(format.id.image_channel_order),
                   channel_name(format.id.image_channel_data_type));
  CaseName name("%s", "");
  for (const char letter : Span(upper.c_str(), upper.size())) name.add("%c", tolower(letter));
  return name;
}

Shape shape_of(Type type, const Vec3& extent) {
  const bool has_y = type != line && type != line_buffer;
  return {type, {extent.x, has_y ? extent.y : 1, type == volume || type == plane_array ? extent.z : 1}};
}

Vec3 origin_for(const Case& c, const Vec3& extent, const Vec3& region) {
  const auto along = [&](u64 room) { return room == 0 ? 0 : c.random.between(1, room); };
  return {along(extent.x - region.x), along(extent.y - region.y), along(extent.z - region.z)};
}

Window host_window(const Case& c, const Format& format, Type type, const Vec3& region,
                   const HostPitches& pitches, bool for_creation) {
  const bool deep = type == volume || type == plane_array;
  const u64 row = (region.x + (pitches.row_padded ? 3 : 0)) * format.pixel_bytes;
  const u64 slice = row * (region.y + (deep && pitches.slice_given ? 2 : 0));
  const u64 size = for_creation
                       ? slice * region.z
                       : slice * (region.z - 1) + row * (region.y - 1) + region.x * format.pixel_bytes;
  // Only at creation may the slice pitch of a 1D array surely be its row pitch; see
  // image_1d_array_slice_pitch.
  const u64 given_slice = !pitches.slice_given                 ? 0
                          : deep                               ? slice
                          : type == line_array && for_creation ? row
                                                               : 0;
  return {host(c, size, 0, format.mask()), {}, pitches.row_given ? row : 0, given_slice};
}

}  // namespace clmemtest
