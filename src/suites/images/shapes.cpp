#include "suites/images/shapes.hpp"

#include <cctype>
#include <cstring>

namespace clmemtest {

CaseName case_name(const Format& format) {
  const Word upper_case("%s.%s", channel_name(format.id.image_channel_order),
                        channel_name(format.id.image_channel_data_type));
  CaseName name("%s", "");
  for (const char letter : Span(upper_case.c_str(), upper_case.size())) name.add("%c", tolower(letter));
  // The basic formats have pixels of 1, 4 and 16 bytes, and a normalized, an integer and a float encoding.
  const auto is = [&](const char* basic) { return strcmp(name.c_str(), basic) == 0; };
  return variation_if(!is("r.unorm_int8") && !is("rgba.unsigned_int8") && !is("rgba.float"), name);
}

Shape shape_of(ImageType type, const Vec3& extent) {
  const bool has_y = type != image_1d && type != image_1d_buffer;
  return {type, {extent.x, has_y ? extent.y : 1, type == image_3d || type == image_2d_array ? extent.z : 1}};
}

Vec3 origin_for(const Case& c, const Vec3& extent, const Vec3& region) {
  const auto along = [&](u64 room) { return room == 0 ? 0 : c.random.between(1, room); };
  return {along(extent.x - region.x), along(extent.y - region.y), along(extent.z - region.z)};
}

Window host_window(const Case& c, const Format& format, ImageType type, const Vec3& region,
                   const HostPitches& pitches, bool for_creation) {
  const bool has_depth = type == image_3d || type == image_2d_array;
  const u64 row = (region.x + (pitches.row_padded ? 3 : 0)) * format.pixel_bytes;
  const u64 slice = row * (region.y + (has_depth && pitches.slice_given ? 2 : 0));
  const u64 size = for_creation
                       ? slice * region.z
                       : slice * (region.z - 1) + row * (region.y - 1) + region.x * format.pixel_bytes;
  // Only at creation is it certain that a 1D array's slice pitch may equal its row pitch. For reads and
  // writes, see image_1d_array_slice_pitch.
  const u64 given_slice = !pitches.slice_given                     ? 0
                          : has_depth                              ? slice
                          : type == image_1d_array && for_creation ? row
                                                                   : 0;
  return {host(c, size, 0, format.mask()), {}, pitches.row_given ? row : 0, given_slice};
}

}  // namespace clmemtest
