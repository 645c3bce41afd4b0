// The shapes and host layouts that the image tests share.
#pragma once

#include "suites/common/sizes.hpp"

namespace clmemtest {

using ImageType = cl_mem_object_type;

constexpr ImageType image_1d = CL_MEM_OBJECT_IMAGE1D;
constexpr ImageType image_1d_buffer = CL_MEM_OBJECT_IMAGE1D_BUFFER;
constexpr ImageType image_1d_array = CL_MEM_OBJECT_IMAGE1D_ARRAY;
constexpr ImageType image_2d = CL_MEM_OBJECT_IMAGE2D;
constexpr ImageType image_2d_array = CL_MEM_OBJECT_IMAGE2D_ARRAY;
constexpr ImageType image_3d = CL_MEM_OBJECT_IMAGE3D;

struct NamedType {
  const char* name;
  ImageType type;
};
inline constexpr NamedType image_types[] = {{"2d", image_2d},
                                            {"3d", image_3d},
                                            {"2d_array", image_2d_array},
                                            {"1d", image_1d},
                                            {"1d_array", image_1d_array},
                                            {"1d_buffer", image_1d_buffer}};

constexpr Needs needs_of(ImageType type) {
  return type == image_2d   ? need::images
         : type == image_3d ? need::capability(images | images_3d)
                            : need::images | need::v1_2;
}

// A format as the name of a case, such as "rgba.unorm_int8". All but three basic formats are variations.
CaseName case_name(const Format& format);
// Sets the extent to 1 along the axes that the type does not have.
Shape shape_of(ImageType type, const Vec3& extent);
// A random origin for the region within the extent. It is not 0 along any axis that has room.
Vec3 origin_for(const Case& c, const Vec3& extent, const Vec3& region);

// Which pitches a call gives for pixels in host memory. A pitch that is not given is passed as 0.
struct HostPitches {
  bool row_given;
  bool row_padded;
  bool slice_given;  // if the image has a depth, a given slice pitch is also padded
};
inline constexpr HostPitches host_pitches[] = {{false, false, false}, {true, false, false},
                                               {true, true, true},    {false, false, true},
                                               {true, true, false},   {true, false, true}};
inline const HostPitches& pitches_in_turn(size_t turn) { return host_pitches[turn % count_of(host_pitches)]; }

// Host memory with fresh pixels, and its pitches. For a read or a write it ends with the region's last pixel;
// for the creation of an image it has whole slices.
Window host_window(const Case& c, const Format& format, ImageType type, const Vec3& region,
                   const HostPitches& pitches, bool for_creation = false);

}  // namespace clmemtest
