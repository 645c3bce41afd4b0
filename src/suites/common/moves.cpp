#include "suites/common/moves.hpp"

#include "embedded.hpp"

namespace clmemtest {
namespace {

constexpr KernelFile file{embedded::moves, "", false};
constexpr KernelId copy_constant{&file, "copy_constant"};
constexpr KernelId load_plane{&file, "load_plane"};
constexpr KernelId store_plane{&file, "store_plane"};
constexpr KernelId load_line{&file, "load_line"};
constexpr KernelId store_line{&file, "store_line"};

// Null if there is none for these two.
const KernelId* kernel_for(const Case& c, Way way, const Mem& to, const Mem& from) {
  if (to.on_host() || from.on_host()) return nullptr;
  const bool stores = to.is(image_kind);
  if (way == Way::constant) {
    const auto most = device_value<cl_ulong>(c.queue->device, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
    return !stores && from.is(buffer_kind) && from.object->size <= most ? &copy_constant : nullptr;
  }
  if (stores == from.is(image_kind)) return stores ? nullptr : &kernels::copy_bytes;
  if (c.device.version < 120) return nullptr;
  switch ((stores ? to : from).object->shape.type) {
    case CL_MEM_OBJECT_IMAGE2D: return stores ? &store_plane : &load_plane;
    case CL_MEM_OBJECT_IMAGE1D_BUFFER: return stores ? &store_line : &load_line;
    default: return nullptr;
  }
}

bool has_rects(const Mem& mem) { return mem.on_host() || mem.is(buffer_kind); }

Window row_in(const Mem& mem) { return mem.on_host() ? Window{mem} : Window{mem.whole(), {mem.offset}}; }

}  // namespace

constexpr KernelId sample_volume{&file, "sample_volume"};
constexpr KernelId measure_images{&file, "measure_images"};

Format pixel_format() { return format_of(CL_RGBA, CL_UNSIGNED_INT32); }

bool can_move(const Case& c, Way way, const Mem& to, const Mem& from) {
  if (!c.ok()) return false;
  if (way == Way::rect) return has_rects(to) && has_rects(from);
  if (way == Way::copy) {
    return to.on_host() || from.on_host() || to.is(from.kind()) ||
           (to.handle() != nullptr && from.handle() != nullptr);
  }
  const KernelId* id = kernel_for(c, way, to, from);
  return id != nullptr && can_run(c, *id);
}

void move(const Case& c, Way way, const Mem& to, const Mem& from, const EnqueueOptions& options) {
  if (!can_move(c, way, to, from)) return c.skip("the device cannot run the kernel for this memory");
  if (way == Way::copy) return copy(c, to, from, options);
  if (way == Way::rect) return copy_rect(c, row_in(to), row_in(from), {from.size, 1, 1}, options);
  if (options.calls_driver) {
    const u64 unit = to.is(image_kind) || from.is(image_kind) ? pixel_size : 1;
    Kernel kernel(c, *kernel_for(c, way, to, from));
    kernel.arg(to.whole()).arg(from.whole()).range(from.size / unit);
    kernel.arg(static_cast<u32>(to.offset / unit), 0, static_cast<u32>(from.offset / unit), 0);
    if (!kernel.launch(options)) return;
  }
  track_copy(c, to, from);
  mark_written(c, to, Path::kernel);
}

void fill_any(const Case& c, const Mem& to, const Pattern& pattern, u32 pattern_size,
              const EnqueueOptions& options) {
  if (!c.ok()) return;
  to.is(image_kind) ? fill_pixels(c, to.whole(), box_of(to), pattern, options)
                    : fill(c, to, pattern, pattern_size, options);
}

}  // namespace clmemtest
