// What a kernel gets with an image besides its pixels: a sampler, the image's size, and default values for
// the channels that the format lacks.
#include "suites/common/copy_methods.hpp"
#include "suites/common/launches.hpp"
#include "suites/common/samplers.hpp"
#include "suites/images/shapes.hpp"

namespace clmemtest {
namespace {

constexpr u32 float_one = 0x3f800000;

// Launches in a row, each with another sampler. They read one slice beyond the last, where the addressing
// modes give different results.
void samplers(const Case& c) {
  static constexpr cl_addressing_mode modes[] = {CL_ADDRESS_CLAMP, CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_CLAMP,
                                                 CL_ADDRESS_NONE};
  constexpr u64 slice = pixel_size * 5 * 3;
  const Mem from = image(c, format_of(CL_RGBA, CL_FLOAT), {image_3d, {5, 3, 4}}, CL_MEM_READ_ONLY);
  Mem logs[count_of(modes)];
  for (Mem& log : logs) log = buffer(c, from.size + slice);
  Kernel kernel(c, sample_volume);
  const Mem* to = logs;
  for (const cl_addressing_mode mode : modes) {
    cl_sampler sampler = make_sampler(c, mode);
    kernel.at(0).arg(*to).arg(from).bytes(&sampler, sizeof(cl_sampler));
    kernel.range((mode == CL_ADDRESS_NONE ? from.size : to->size) / pixel_size).launch();
    track_copy(c, *to, from);
    if (mode == CL_ADDRESS_CLAMP) track(c, to->from(from.size), repeated(0));
    if (mode == CL_ADDRESS_CLAMP_TO_EDGE) track_copy(c, to->from(from.size), from.from(from.size - slice));
    ++to;
  }
  for (const Mem& log : logs) verify_written(c, log);
}

// Where the red, green, blue or alpha of a result comes from: the format's first or second channel, or a
// constant.
enum Component : u8 { first, second, zero, one };
struct ChannelOrder {
  cl_channel_order id;
  Component components[4];
};
constexpr ChannelOrder orders[] = {{CL_R, {first, zero, zero, one}},
                                   {CL_A, {zero, zero, zero, first}},
                                   {CL_RG, {first, second, zero, one}},
                                   {CL_RA, {first, zero, zero, second}},
                                   {CL_INTENSITY, {first, first, first, first}},
                                   {CL_LUMINANCE, {first, first, first, one}}};

void read_components(const Case& c, const Format& format, const ChannelOrder& order) {
  constexpr u64 pixels = 4;
  const Mem from = image(c, format, {image_3d, {2, 1, 2}}, CL_MEM_READ_ONLY);
  const Mem to = buffer(c, pixels * pixel_size);
  cl_sampler sampler = make_sampler(c, CL_ADDRESS_NONE);
  Kernel(c, sample_volume).arg(to).arg(from).bytes(&sampler, sizeof(cl_sampler)).range(pixels).launch();
  Mem rest = to;
  for (u64 pixel = 0; pixel < pixels; ++pixel) {
    for (const Component component : order.components) {
      component < zero
          ? track_copy(c, rest,
                       from.part(pixel * format.pixel_bytes + component * sizeof(float), sizeof(float)))
          : track(c, rest.part(0, sizeof(float)), repeated(component == one ? float_one : 0));
      rest = rest.from(sizeof(float));
    }
  }
  verify_written(c, to);
}

void components(Test& test) {
  for_each_image_format(test, image_3d, CL_MEM_READ_ONLY, [&](const Format& format) {
    for (const ChannelOrder& order : orders) {
      if (format.id.image_channel_order == order.id && format.encoding == Format::single)
        run_case(test, case_name(format), [&](const Case& c) { read_components(c, format, order); });
    }
  });
}

// The buffer has room for more pixels than its image has, so a driver that reports the buffer's size fails.
void image_sizes(const Case& c) {
  static constexpr u32 rounds[][7] = {{21, 9, 5, 3, 7, 6, 2}, {40, 4, 8, 6, 3, 2, 5}};
  const Format format = pixel_format();
  Kernel kernel(c, measure_images);
  for (const auto& extents : rounds) {
    const Mem to = buffer(c, sizeof extents);
    const Mem backing_buffer = blank_buffer(c, 64 * pixel_size);
    kernel.at(0).arg(to).arg(
        create_image(c, format, {image_1d_buffer, {extents[0], 1, 1}}, 0, {backing_buffer}));
    kernel.arg(blank_image(c, format, {image_2d_array, {extents[1], extents[2], extents[3]}}));
    kernel.arg(blank_image(c, format, {image_3d, {extents[4], extents[5], extents[6]}}))
        .launch(c, one_work_item);
    for (u64 i = 0; i < count_of(extents); ++i)
      track(c, to.part(i * sizeof(u32), sizeof(u32)), repeated(extents[i]));
    verify_written(c, to);
  }
}

constexpr Needs need_3d_images = needs_of(image_3d) | need::v1_2;

constexpr Row rows[] = {
    {"arg_samplers", "launches in a row each read a 3D image through their own sampler",
     need_3d_images | need::kernel(sample_volume), samplers},
    {"arg_image_sizes",
     "a kernel learns the sizes of its images, also of one that is smaller than its buffer",
     need_3d_images | need::kernel(measure_images), image_sizes, Rule::kernel_sees_image_sizes},
    {"arg_image_lanes", "a kernel gets all four components of a pixel that has fewer channels",
     need_3d_images | need::kernel(sample_volume), components, Rule::kernel_converts_pixels},
};

}  // namespace

extern constexpr Suite arg_images_tests{rows, Rule::launch_captures_arguments};

}  // namespace clmemtest
