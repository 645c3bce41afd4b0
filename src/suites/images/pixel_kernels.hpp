// The kernels of kernels/pixels.cl.
#pragma once

#include "embedded.hpp"
#include "suites/images/shapes.hpp"

namespace clmemtest {

inline constexpr KernelFile pixel_file{embedded::pixels};
inline constexpr KernelId read_1d{&pixel_file, "read_1d_v1"};
inline constexpr KernelId write_1d{&pixel_file, "write_1d_v1"};
inline constexpr KernelId read_1d_buffer{&pixel_file, "read_1d_buffer_v1"};
inline constexpr KernelId write_1d_buffer{&pixel_file, "write_1d_buffer_v1"};
inline constexpr KernelId read_1d_array{&pixel_file, "read_1d_array_v1"};
inline constexpr KernelId write_1d_array{&pixel_file, "write_1d_array_v1"};
inline constexpr KernelId read_2d{&pixel_file, "read_2d_v1"};
inline constexpr KernelId write_2d{&pixel_file, "write_2d_v1"};
inline constexpr KernelId read_2d_array{&pixel_file, "read_2d_array_v1"};
inline constexpr KernelId write_2d_array{&pixel_file, "write_2d_array_v1"};
inline constexpr KernelId read_3d{&pixel_file, "read_3d_v1"};

// Copies between an image and a buffer that has the pixels in the image's own encoding.
inline void copy_pixels_by_kernel(const Case& c, const KernelId& id, const Mem& to, const Mem& from) {
  if (!c.ok()) return;
  const bool writes = to.is(image_kind);
  const Object& image = *(writes ? to : from).object;
  const Format& format = image.format;
  const u64 size = min(to.size, from.size);
  Kernel kernel(c, id);
  kernel.arg(writes ? to : from).arg(writes ? from : to).range(size / format.pixel_bytes);
  kernel.arg(format.encoding, format.channel_bytes, format.channels, format.lanes);
  kernel.arg(static_cast<u32>(image.shape.extent.x), static_cast<u32>(image.shape.extent.y), 0, 0).launch();
  track_copy(c, to, from.part(0, size));
  mark_written(c, to, Path::kernel);
}

}  // namespace clmemtest
