// Samplers that filter linearly or take normalized coordinates. The specification leaves their precision
// open, so the images consist of large blocks of one colour, and are read far from any block's edge.
#include "embedded.hpp"
#include "suites/common/launches.hpp"
#include "suites/common/samplers.hpp"
#include "suites/images/shapes.hpp"

namespace clmemtest {
namespace {

constexpr KernelFile filters_file{embedded::filters, "", false};
constexpr KernelId sample_blocks{&filters_file, "sample_blocks"};

// These follow kernels/filters.cl.
constexpr u64 side = 8;
constexpr Vec3 blocks{4, 2, 2};
constexpr u64 block_count = 16;
constexpr u64 pixel_bytes = 4;

constexpr struct Mode {
  const char* name;
  cl_addressing_mode id;
  bool needs_normalized = false;
} modes[] = {{"none", CL_ADDRESS_NONE},
             {"clamp", CL_ADDRESS_CLAMP},
             {"clamp_to_edge", CL_ADDRESS_CLAMP_TO_EDGE},
             {"repeat", CL_ADDRESS_REPEAT, true},
             {"mirrored_repeat", CL_ADDRESS_MIRRORED_REPEAT, true}};

Vec3 block_at(u64 index) {
  return {index % blocks.x, index / blocks.x % blocks.y, index / blocks.x / blocks.y};
}

// A block of a 3D image is a cube, and one of an array lies in a single layer.
u64 depth_of_block(ImageType type) { return type == image_3d ? side : 1; }

Mem image_of_blocks(const Case& c, ImageType type) {
  const u64 depth = depth_of_block(type);
  const Shape shape = shape_of(type, {blocks.x * side, blocks.y * side, blocks.z * depth});
  const Mem mem = blank_image(c, format_of(CL_RGBA, CL_UNORM_INT8), shape, CL_MEM_READ_ONLY);
  for (u64 i = 0; i < block_count && block_at(i).z < shape.extent.z; ++i) {
    const Vec3 at = block_at(i);
    fill_pixels(c, mem, {{at.x * side, at.y * side, at.z * depth}, {side, side, depth}}, c.new_pattern());
  }
  return mem;
}

// The block that a coordinate reaches which lies one size of the image beyond block `index` of `count`.
u64 block_beyond(cl_addressing_mode mode, u64 index, u64 count) {
  return mode == CL_ADDRESS_REPEAT            ? index
         : mode == CL_ADDRESS_MIRRORED_REPEAT ? count - 1 - index
                                              : count - 1;
}

void predict(const Case& c, const Mem& to, const Mem& image, cl_addressing_mode mode, bool beyond) {
  if (beyond && mode == CL_ADDRESS_CLAMP) return track(c, to, repeated(0));
  const ImageType type = image.object->shape.type;
  for (u64 i = 0; i < block_count && c.ok(); ++i) {
    Vec3 at = block_at(i);
    if (beyond)
      at = {block_beyond(mode, at.x, blocks.x), block_beyond(mode, at.y, blocks.y),
            type == image_3d ? block_beyond(mode, at.z, blocks.z) : at.z};
    const Layout pixel = image.object->pixel_layout(
        {at.x * side, at.y * side, type == image_2d ? 0 : at.z * depth_of_block(type)});
    track_copy(c, to.from(i * pixel_bytes), image.part(pixel.start, pixel_bytes));
  }
}

void sample(const Case& c, cl_filter_mode filter, bool normalized, cl_addressing_mode mode) {
  const Mem images[] = {image_of_blocks(c, image_2d), image_of_blocks(c, image_3d),
                        image_of_blocks(c, image_2d_array)};
  cl_sampler sampler = make_sampler(c, mode, filter, normalized ? CL_TRUE : CL_FALSE);
  constexpr u64 result_size = block_count * pixel_bytes;
  for (u32 shift = 0; shift < (mode == CL_ADDRESS_NONE ? 1 : 2); ++shift) {
    const Mem to = buffer(c, count_of(images) * result_size);
    Kernel kernel(c, sample_blocks);
    kernel.arg(to).arg(images[0]).arg(images[1]).arg(images[2]).bytes(&sampler, sizeof(cl_sampler));
    kernel.arg(normalized ? 1U : 0U).arg(shift).launch(c, {1, {block_count}, {1}});
    for (u64 i = 0; i < count_of(images); ++i)
      predict(c, to.part(i * result_size, result_size), images[i], mode, shift != 0);
    verify_written(c, to);
  }
}

void filters(Test& test) {
  for (const bool linear : {false, true}) {
    for (const bool normalized : {false, true}) {
      for (const Mode& mode : modes) {
        if (mode.needs_normalized && !normalized) continue;
        run_case(test, {"%s.%s%s", linear ? "linear" : "nearest", normalized ? "normalized." : "", mode.name},
                 [&](const Case& c) {
                   sample(c, linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST, normalized, mode.id);
                 });
      }
    }
  }
}

constexpr Row rows[] = {
    {"arg_filters", "samplers with each filter, addressing mode and kind of coordinate find the right pixels",
     needs_of(image_3d) | need::v1_2 | need::kernel(sample_blocks) | mark::costly, filters},
};

}  // namespace

extern constexpr Suite arg_filters_tests{rows, Rule::sampler_finds_pixels};

}  // namespace clmemtest
