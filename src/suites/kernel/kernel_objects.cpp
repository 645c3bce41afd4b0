// Kernel writes to 3D images and to pipes, which OpenCL C 1.1 does not have.
#include "embedded.hpp"
#include "suites/common/launches.hpp"
#include "suites/images/shapes.hpp"

namespace clmemtest {
namespace {

constexpr KernelFile volumes_file{embedded::volumes, "", false};
constexpr KernelFile pipes_file{embedded::pipes, "", false};
constexpr KernelId write_volume{&volumes_file, "write_volume"};
constexpr KernelId send{&pipes_file, "send"};
constexpr KernelId receive{&pipes_file, "receive"};

void write_boxes(const Case& c, const Format& format) {
  static constexpr u32 boxes[][6] = {{0, 0, 0, 19, 7, 5}, {3, 2, 1, 9, 4, 3}, {18, 6, 4, 1, 1, 1}};
  const Mem to = image(c, format, {CL_MEM_OBJECT_IMAGE3D, {19, 7, 5}});
  Kernel kernel(c, write_volume);
  for (const auto& [x, y, z, width, height, depth] : boxes) {
    const Vec3 region{width, height, depth};
    const Mem pixels = buffer(c, region.volume() * format.pixel_bytes);
    kernel.at(0).arg(to).arg(pixels).range(region.volume()).arg(x, y, z, format.channel_bytes);
    kernel.arg(width, height, depth, 0).launch();
    track_pixels(c, {to, {x, y, z}}, {pixels}, region);
    verify_written(c, to);
  }
}

void each_3d_format(Test& test) {
  for_each_image_format(test, CL_MEM_OBJECT_IMAGE3D, CL_MEM_READ_WRITE, [&](const Format& format) {
    if (format.id.image_channel_order != CL_RGBA || format.encoding != Format::unsigned_int) return;
    run_case(test, case_name(format), [&](const Case& c) { write_boxes(c, format); });
  });
}

// The pipe holds two batches of packets. It is filled and half emptied in turn, so that it wraps around while
// it has packets in it.
void through_pipe(const Case& c, u32 batches, u32 items, bool uses_reservation) {
  constexpr u32 packet_size = 20;
  constexpr u32 payload = 16;
  constexpr u32 batch = 96;
  const Mem from = buffer(c, u64{batches} * batch * payload);
  const Mem to = buffer(c, u64{1024} * payload);  // PACKETS in kernels/pipes.cl
  const Mem pipe = add_object(c, buffer_kind, 0, 0);
  create_memory_object(c, pipe, {}, [&](cl_int* error) {
    return api.clCreatePipe(c.queue->context->handle, 0, packet_size, 2 * batch, nullptr, error);
  });
  const auto launch = [&](const KernelId& id, const Mem& mem, u32 number) {
    Kernel kernel(c, id, opencl_c_2_option(c));
    kernel.arg(pipe)
        .arg(mem)
        .arg(number * batch)
        .arg(batch / items)
        .arg(u32{uses_reservation})
        .launch(c, {1, {items}, {1}});
  };
  for (u32 number = 0; number <= batches; ++number) {
    if (number < batches) launch(send, from, number);
    if (number > 0) launch(receive, to, number - 1);
  }
  track_copy(c, to, from);
  verify_written(c, to);
}

void pipe_packets(Test& test) {
  run_case(test, "filled_once", [](const Case& c) { through_pipe(c, 2, 1, false); });
  run_case(test, "wrapping.in_order", [](const Case& c) { through_pipe(c, 7, 1, false); });
  run_case(test, "wrapping.reserved", [](const Case& c) { through_pipe(c, 7, 1, true); });
  run_case(test, "wrapping.many_items", [](const Case& c) { through_pipe(c, 7, 48, false); });
}

constexpr Row rows[] = {
    {"kernel_3d_image_writes", "a kernel writes boxes of a 3D image",
     need::capability(images | images_3d | image_3d_writes) | need::kernel(write_volume) | mark::costly,
     each_3d_format, Rule::kernel_converts_pixels},
    {"kernel_pipes", "packets pass through a pipe that fills up and wraps around",
     need::capability(pipes) | need::kernel(send) | mark::costly, pipe_packets},
};

}  // namespace

extern constexpr Suite kernel_objects_tests{rows, Rule::pipe_keeps_packets};

}  // namespace clmemtest
