// Loads and stores of 16-bit floats, which every device has, with or without cl_khr_fp16.
#include "embedded.hpp"
#include "suites/common/launches.hpp"

namespace clmemtest {
namespace {

constexpr KernelFile halves_file{embedded::halves, "", false};
constexpr KernelId convert_halves{&halves_file, "convert_halves"};

// Only the aligned functions need more alignment than a half's, and they space vectors of three like those of
// four.
void copy_halves(const Case& c, u32 width, bool aligned, bool stores) {
  constexpr u64 size = 512;
  const u32 stride = aligned && width == 3 ? 4 : width;
  const Mem from = buffer_with(c, size, {c.new_pattern(format_of(CL_R, CL_HALF_FLOAT).mask())});
  const Mem to = buffer(c, size);
  Kernel kernel(c, convert_halves);
  kernel.arg(to).arg(from).arg(width, stride, aligned ? 1 : 0, stores ? 1 : 0);
  for (const u32 index : {0, 3, 6, 9}) {
    const u32 skip = aligned ? 0 : index / 3;
    kernel.at(3).arg(skip).arg(index).launch(c, one_work_item);
    const u64 offset = sizeof(cl_half) * (skip + index * stride);
    track_copy(c, to.from(offset), from.part(offset, sizeof(cl_half) * width));
    // A half3 has the size of four, so its store may write the fourth.
    if (stride != width && stores) forget(c, to.part(offset + sizeof(cl_half) * width, sizeof(cl_half)));
  }
  mark_written(c, to, Path::kernel);
  verify(c, to, Path::other, stride != width ? Unknown::is_left_out : Unknown::is_a_mistake);
}

void halves(Test& test) {
  for (const bool stores : {false, true}) {
    for (const bool aligned : {false, true}) {
      for (const u32 width : {1, 2, 3, 4, 8, 16}) {
        if (aligned && width == 1) continue;
        run_case(test, {"%s%s_half%u", stores ? "vstore" : "vload", aligned ? "a" : "", width},
                 [&](const Case& c) { copy_halves(c, width, aligned, stores); });
      }
    }
  }
}

constexpr Row rows[] = {
    {"kernel_halves", "vload_half and vstore_half of each width move their values and no others",
     need::kernel(convert_halves) | mark::costly, halves},
};

}  // namespace

extern constexpr Suite kernel_halves_tests{rows, Rule::access_has_its_width};

}  // namespace clmemtest
