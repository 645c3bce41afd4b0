#include "harness/enqueue/kernel_commands.hpp"

#include "harness/enqueue/kernel.hpp"
#include "harness/objects/contents.hpp"

namespace clmemtest {
namespace {

u32 low(u64 value) { return static_cast<u32>(value); }
u32 high(u64 value) { return static_cast<u32>(value >> 32); }

}  // namespace

void copy_by_kernel(const Case& c, const Mem& to, const Mem& from, const EnqueueOptions& options) {
  if (options.calls_driver) {
    Kernel kernel(c, kernels::copy_bytes);
    kernel.arg(to.whole()).arg(from.whole()).range(from.size);
    if (!kernel.arg(low(to.offset), high(to.offset), low(from.offset), high(from.offset)).launch(options))
      return;
  }
  track_copy(c, to, from);
  mark_written(c, to, Path::kernel);
}

Addition fresh_addition(const Case& c, bool with_value) {
  const u32 of_value = with_value ? 0x01010101U << c.random.below(8) : 0;
  const u32 of_a = (c.random.one_in(2) ? 0x5a5a5a5aU : 0xa5a5a5a5U) & ~of_value;
  const u32 value = low(c.random.next() | 0xff) & of_value;
  const Pattern whole = c.new_pattern();
  const auto part = [&](Mask mask) { return Source{{whole.kind, whole.start, whole.salt, mask}}; };
  return {part({of_a}), part({~of_a & ~of_value}), value, part({~of_value, value})};
}

void add_by_kernel(const Case& c, const Mem& sum, const Mem& a, const Mem& b, u32 value,
                   const EnqueueOptions& options) {
  Kernel(c, kernels::add_words).arg(sum).arg(a).arg(b).range(sum.size / 4).arg(value).launch(options);
  mark_written(c, sum, Path::kernel);
}

}  // namespace clmemtest
