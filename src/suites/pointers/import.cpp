// Memory that comes from outside OpenCL, as the frames of a camera or a video decoder do: dma-bufs through
// cl_khr_external_memory, and dma-bufs and host memory through cl_arm_import_memory.
#include "harness/objects/import.hpp"

#include "suites/common/suite.hpp"
#include "suites/pointers/frames.hpp"

namespace clmemtest {
namespace {

constexpr Importer khr = Importer::khr;
constexpr Importer arm = Importer::arm;

void acquire_or_release(const Case& c, Span<const Mem> list, bool acquires, const EnqueueOptions& options) {
  submit(c, options,
         [&](const Command& command) { return enqueue_acquire_or_release(command, list, acquires); });
}

// Calls `use` while the device owns the memory, and returns once the CPU may access it again. Arm's extension
// has no acquire and release commands, so there the queue is finished.
void access_on_device(const Case& c, Importer importer, const Mem& mem, Callback<void()> use) {
  if (importer == khr) acquire_or_release(c, {&mem, 1}, true, default_options);
  use();
  if (importer == arm) return finish(c);
  cl_event released = nullptr;
  acquire_or_release(c, {&mem, 1}, false, non_blocking().signal(released));
  wait_for(c, released);
  mark_written(c, mem, mem.object->write_path);
}

// The harness would otherwise take another path, and the case would not test what its name says.
void skip_unless_path_works(const Case& c, Importer importer, Path path) {
  if (path == Path::kernel && !can_run(c, kernels::paths)) c.skip("%s", missing_capability_text(compiler));
  if (path != Path::kernel && importer == arm && !c.device.has(arm_import_commands))
    c.skip("%s", missing_capability_text(arm_import_commands));
}

// Several frames pass through one import, which shows a driver that keeps an old copy.
void pass_frames(const Case& c, Importer importer, const Mem& memory, Path path) {
  skip_unless_path_works(c, importer, path);
  const Mem mem = import_buffer(c, importer, memory);
  for (u64 turn = 0; turn < 3; ++turn) {
    access_on_device(c, importer, mem, [&] {
      verify(c, mem, path);
      store(c, mem.from(turn * 4099), path);
    });
    verify_on_cpu(c, memory.whole());
    write_on_cpu(c, memory);
  }
}

void buffers(Test& test, Importer importer) {
  for (const Path path : all_paths) {
    for_each_exporter(test, Word(".%s", path_name(path)).c_str(), [&](const Case& c, Exporter exporter) {
      pass_frames(c, importer, dma_buf_with_frame(c, exporter), path);
    });
  }
  // A dma-buf of this size consists of many runs of pages, of several lengths.
  for_each_exporter(test, ".large", [&](const Case& c, Exporter exporter) {
    pass_frames(c, importer, dma_buf_with_frame(c, exporter, min(3 * MiB, c.budget.share(2)) - 64),
                can_run(c, kernels::paths) ? Path::kernel : Path::transfer);
  });
}

void host_memory(Test& test) {
  for (const Path path : all_paths) {
    // Without coherent caches, imported memory must start and end at a cache line.
    for (const u64 skew : {0, 256}) {
      run_case(test, {"skew_%llu.%s", skew, path_name(path)},
               [&](const Case& c) { pass_frames(c, arm, host(c, round_up(frame_size, 256), skew), path); });
    }
  }
}

bool has_linear_images(const Case& c) {
  cl_uint types[16] = {};
  api.clGetDeviceInfo(c.queue->device, ext::device_linear_image_handles, sizeof types, types, nullptr);
  bool found = false;
  for (const cl_uint type : types) found = found || type == ext::handle_dma_buf;
  return found;
}

void pass_image_frames(const Case& c, Importer importer, Exporter exporter, Path path) {
  skip_unless_path_works(c, importer, path);
  if (importer == khr && !has_linear_images(c))
    c.skip("the device does not take a dma-buf's images as linear");
  // The format that the pattern kernels take.
  const Format format = format_of(CL_RGBA, CL_UNSIGNED_INT32);
  const Shape shape{CL_MEM_OBJECT_IMAGE2D, {50, 9, 1}};
  const u64 alignment = max(64, device_value<cl_uint>(c.queue->device, CL_DEVICE_IMAGE_PITCH_ALIGNMENT));
  const u64 pitch = round_up(shape.extent.x, alignment) * format.pixel_bytes;
  const Window rows{dma_buf_with_frame(c, exporter, pitch * shape.extent.y), {}, pitch};
  const Mem image = import_image(c, importer, format, shape, rows);
  for (int turn = 0; turn < 2; ++turn) {
    track_pixels(c, {image}, rows, shape.extent);
    access_on_device(c, importer, image, [&] {
      verify(c, image, path);
      store(c, image, path);
    });
    verify_and_write_rows(c, rows, image);
  }
}

void images(Test& test, Importer importer) {
  for (const Path path : all_paths) {
    for_each_exporter(test, Word(".%s", path_name(path)).c_str(), [&](const Case& c, Exporter exporter) {
      pass_image_frames(c, importer, exporter, path);
    });
  }
}

// A whole pipeline is enqueued before its input exists, as when it waits for a camera.
void order(Test& test) {
  for_each_exporter(test, "", [](const Case& c, Exporter exporter) {
    const Mem memory[] = {dma_buf_with_frame(c, exporter), dma_buf_with_frame(c, exporter)};
    const Mem list[] = {import_buffer(c, khr, memory[0]), import_buffer(c, khr, memory[1])};
    cl_event released = nullptr;
    const auto enqueue = [&](cl_event start) {
      acquire_or_release(c, list, true, non_blocking().after(start));
      copy(c, list[0], list[1], untracked());
      acquire_or_release(c, list, false, non_blocking().signal(released));
    };
    Gate gate(c, seconds_to_run(c, [&] { enqueue(nullptr); }));
    enqueue(gate.event());
    gate.arm();
    gate.hold();
    write_on_cpu(c, memory[1]);
    if (!gate.is_closed()) c.skip("the driver blocks until a user event is set");
    track_copy(c, list[0], list[1]);
    gate.expect_waiting_then_open(released, "release");
    verify_on_cpu(c, memory[0]);
  });
}

// The program closes its descriptor and its mapping, so that only the two imports keep the memory alive.
void descriptor_closed(Test& test) {
  for_each_exporter(test, "", [](const Case& c, Exporter exporter) {
    const Mem memory = dma_buf_with_frame(c, exporter);
    const Mem imports[] = {import_buffer(c, khr, memory), import_buffer(c, khr, memory)};
    release(c, memory);
    const Mem successor = dma_buf_with_frame(c, exporter);
    for (const Mem& mem : imports) {
      access_on_device(c, khr, mem, [&] {
        verify(c, mem);
        store(c, mem);
      });
      release(c, mem);
    }
    verify_on_cpu(c, successor);
  });
}

void descriptors(Test& test, Importer importer) {
  for_each_exporter(test, "", [&](const Case& c, Exporter exporter) {
    const Mem memory = dma_buf_with_frame(c, exporter);
    expect_references_restored(
        c, memory, [&] { return import_buffer(c, importer, memory); },
        [&](const Mem& mem) { access_on_device(c, importer, mem, [] {}); });
  });
}

void errors(Test& test, Importer importer) {
  static constexpr struct {
    const char* name;
    cl_mem_flags flags;
    u64 size;
    cl_int error;
  } calls[] = {{".alloc_host_ptr", alloc_host, frame_size, CL_INVALID_VALUE},
               {".size_0", 0, 0, CL_INVALID_BUFFER_SIZE},
               {".too_large", 0, 128 * KiB, CL_INVALID_BUFFER_SIZE}};
  // Only Arm's extension names an error for a size that exceeds the dma-buf.
  for (const auto& call : Span(calls, importer == arm ? 3 : 2)) {
    for_each_exporter(test, call.name, [&](const Case& c, Exporter exporter) {
      import_buffer(c, importer, dma_buf_with_frame(c, exporter).part(0, call.size),
                    CL_MEM_READ_WRITE | call.flags, call.error);
    });
  }
}

constexpr Needs need_khr = need::capability(dma_buf_import);
constexpr Needs need_arm = need::capability(arm_dma_buf_import);

constexpr Row rows[] = {
    {"import_khr_buffer", "frames pass both ways between a dma-buf and its buffer", need_khr,
     with<buffers, khr>},
    {"import_khr_image", "rows pass both ways between a dma-buf and its pitched image",
     need_khr | need::images, with<images, khr>},
    {"import_khr_order", "an acquire sees what a dma-buf holds once the acquire's wait list is complete",
     need_khr, order},
    {"import_khr_closed", "imports keep their dma-buf when its descriptor is closed", need_khr,
     descriptor_closed},
    {"import_khr_descriptors", "a released import closes its own descriptor, and no other", need_khr,
     with<descriptors, khr>},
    {"import_khr_errors", "an import with illegal flags or size is refused", need_khr, with<errors, khr>},
    {"import_arm_buffer", "frames pass both ways between a dma-buf and its buffer", need_arm,
     with<buffers, arm>},
    {"import_arm_image", "rows pass both ways between a dma-buf and its pitched image",
     need_arm | need::capability(Capability::images | images_from_buffers), with<images, arm>},
    {"import_arm_host", "frames pass both ways between host memory and its import",
     need::capability(arm_host_import), host_memory},
    {"import_arm_descriptors", "a released import leaves a dma-buf's references as they were", need_arm,
     with<descriptors, arm>},
    {"import_arm_errors", "an import with illegal flags or size is refused", need_arm, with<errors, arm>},
};

}  // namespace

extern constexpr Suite import_tests{rows, Rule::import_shares_memory};

}  // namespace clmemtest
