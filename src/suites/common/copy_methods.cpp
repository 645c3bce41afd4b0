#include "suites/common/copy_methods.hpp"

#include "embedded.hpp"

namespace clmemtest {
namespace {

constexpr KernelFile file{embedded::copy_methods, "", false};
constexpr KernelId copy_constant{&file, "copy_constant"};
constexpr KernelId load_2d_image{&file, "load_2d_image"};
constexpr KernelId store_2d_image{&file, "store_2d_image"};
constexpr KernelId load_buffer_image{&file, "load_buffer_image"};
constexpr KernelId store_buffer_image{&file, "store_buffer_image"};

// The kernel that copies between these two, or null if there is none.
const KernelId* kernel_for(const Case& c, CopyMethod method, const Mem& to, const Mem& from) {
  if (to.on_host() || from.on_host()) return nullptr;
  const bool stores = to.is(image_kind);
  if (method == CopyMethod::constant_kernel) {
    const auto most = device_value<cl_ulong>(c.queue->device, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
    return !stores && from.is(buffer_kind) && from.object->size <= most ? &copy_constant : nullptr;
  }
  if (stores == from.is(image_kind)) return stores ? nullptr : &kernels::copy_bytes;
  if (c.device.version < 120) return nullptr;
  switch ((stores ? to : from).object->shape.type) {
    case CL_MEM_OBJECT_IMAGE2D: return stores ? &store_2d_image : &load_2d_image;
    case CL_MEM_OBJECT_IMAGE1D_BUFFER: return stores ? &store_buffer_image : &load_buffer_image;
    default: return nullptr;
  }
}

bool has_rect_commands(const Mem& mem) { return mem.on_host() || mem.is(buffer_kind); }

Window row_in(const Mem& mem) { return mem.on_host() ? Window{mem} : Window{mem.whole(), {mem.offset}}; }

}  // namespace

constexpr KernelId sample_volume{&file, "sample_volume"};
constexpr KernelId measure_images{&file, "measure_images"};

Format pixel_format() { return format_of(CL_RGBA, CL_UNSIGNED_INT32); }

bool can_copy_by(const Case& c, CopyMethod method, const Mem& to, const Mem& from) {
  if (!c.ok()) return false;
  if (method == CopyMethod::rect) return has_rect_commands(to) && has_rect_commands(from);
  if (method == CopyMethod::command) {
    return to.on_host() || from.on_host() || to.is(from.kind()) ||
           (to.handle() != nullptr && from.handle() != nullptr);
  }
  const KernelId* id = kernel_for(c, method, to, from);
  return id != nullptr && can_run(c, *id);
}

void copy_by(const Case& c, CopyMethod method, const Mem& to, const Mem& from,
             const EnqueueOptions& options) {
  if (!can_copy_by(c, method, to, from)) return c.skip("the device cannot run the kernel for this memory");
  if (method == CopyMethod::command) return copy(c, to, from, options);
  if (method == CopyMethod::rect) return copy_rect(c, row_in(to), row_in(from), {from.size, 1, 1}, options);
  if (options.calls_driver) {
    const u64 unit = to.is(image_kind) || from.is(image_kind) ? pixel_size : 1;
    Kernel kernel(c, *kernel_for(c, method, to, from));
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
