// The shapes and host layouts that the image tests share.
#pragma once

#include "suites/common/sizes.hpp"

namespace clmemtest {

using Type = cl_mem_object_type;

constexpr Type line = CL_MEM_OBJECT_IMAGE1D;
constexpr Type line_buffer = CL_MEM_OBJECT_IMAGE1D_BUFFER;
constexpr Type line_array = CL_MEM_OBJECT_IMAGE1D_ARRAY;
constexpr Type plane = CL_MEM_OBJECT_IMAGE2D;
constexpr Type plane_array = CL_MEM_OBJECT_IMAGE2D_ARRAY;
constexpr Type volume = CL_MEM_OBJECT_IMAGE3D;

struct NamedType {
  const char* name;
  Type type;
};
inline constexpr NamedType image_types[] = {
    {"2d", plane}, {"3d", volume},           {"2d_array", plane_array},
    {"1d", line},  {"1d_array", line_array}, {"1d_buffer", line_buffer}};

constexpr Needs needs_of(Type type) {
  return type == plane    ? need::images
         : type == volume ? need::capability(images | images_3d)
                          : need::images | need::v1_2;
}

// "rgba.unorm_int8".
CaseName case_name(const Format& format);
// Drops the sides that the type does not have.
Shape shape_of(Type type, const Vec3& extent);
// A random place for the region, off the corner wherever there is room.
Vec3 origin_for(const Case& c, const Vec3& extent, const Vec3& region);

// How pixels lie in host memory.
struct HostPitches {
  bool row_given;
  bool row_padded;
  bool slice_given;  // and padded, where the image has a depth
};
inline constexpr HostPitches host_pitches[] = {{false, false, false}, {true, false, false},
                                               {true, true, true},    {false, false, true},
                                               {true, true, false},   {true, false, true}};
inline const HostPitches& pitches_in_turn(size_t turn) { return host_pitches[turn % count_of(host_pitches)]; }

// Host memory with fresh pixels. For a read or a write it ends with the region's last pixel.
Window host_window(const Case& c, const Format& format, Type type, const Vec3& region,
                   const HostPitches& pitches, bool for_creation = false);

}  // namespace clmemtest
