// The shapes and host layouts that the image tests share.
#pragma once

#include "suites/cases.hpp"

namespace clmemtest {

using Type = cl_mem_object_type;

constexpr Type line = CL_MEM_OBJECT_IMAGE1D;
constexpr Type line_buffer = CL_MEM_OBJECT_IMAGE1D_BUFFER;
constexpr Type line_array = CL_MEM_OBJECT_IMAGE1D_ARRAY;
constexpr Type plane = CL_MEM_OBJECT_IMAGE2D;
constexpr Type plane_array = CL_MEM_OBJECT_IMAGE2D_ARRAY;
constexpr Type volume = CL_MEM_OBJECT_IMAGE3D;

constexpr Needs needs_of(Type type) {
  return type == plane    ? need::images
         : type == volume ? need::feature(images | images_3d)
                          : need::images | need::v1_2;
}

// Drops the sides that the type does not have.
Shape shape_of(Type type, const Vec3& extent);
// A random place for the region, off the corner wherever there is room.
Vec3 origin_for(Test& t, const Vec3& extent, const Vec3& region);
// Host memory that ends with the region's last pixel. Its pitches are zero, tight or padded by `turn`.
Window host_window(Test& t, const Format& format, Type type, const Vec3& region, size_t turn,
                   bool whole_slices = false);

}  // namespace clmemtest
