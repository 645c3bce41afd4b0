// Memory that comes from outside OpenCL, as a camera's or a decoder's frames do.
#include "harness/objects/import.hpp"

#include <unistd.h>

#include "base/system.hpp"
#include "suites/common/suite.hpp"

namespace clmemtest {
namespace {

constexpr Importer khr = Importer::khr;
constexpr Importer arm = Importer::arm;
// Not a whole number of pages, so the dma-buf has a tail that is no part of the buffer.
constexpr u64 frame_size = 20000;

void for_each_exporter(Test& test, const char* variant, Callback<void(const Case&, Exporter)> body) {
  for (size_t i = 0; i < count_of(exporter_names); ++i)
    run_case(test, {"%s%s", exporter_names[i], variant},
             [&](const Case& c) { body(c, static_cast<Exporter>(i)); });
}

// Host memory needs no synchronization.
void on_processor(const Case& c, const Mem& memory, Callback<void(const Mem&)> use) {
  memory.on_host() ? use(memory) : access_dma_buf(c, memory, use);
}

void produce(const Case& c, const Mem& memory) {
  on_processor(c, memory, [&](const Mem& view) { store(c, view); });
}

void consume(const Case& c, const Mem& memory) {
  on_processor(c, memory, [&](const Mem& view) { verify(c, view); });
}

Mem frame(const Case& c, Exporter exporter, u64 size = frame_size) {
  const Mem dma_buf = blank_dma_buf(c, exporter, size);
  produce(c, dma_buf);
  return dma_buf.part(0, size);
}

void hand_over(const Case& c, Span<const Mem> list, bool acquires, const EnqueueOptions& options) {
  submit(c, options, [&](const Command& command) { return enqueue_handover(command, list, acquires); });
}

// Returns once the processor may have the memory again. Arm's extension has no commands for that.
void on_device(const Case& c, Importer importer, const Mem& mem, Callback<void()> use) {
  if (importer == khr) hand_over(c, {&mem, 1}, true, default_options);
  use();
  if (importer == arm) return finish(c);
  cl_event released = nullptr;
  hand_over(c, {&mem, 1}, false, non_blocking().signal(released));
  wait_for(c, released);
  mark_written(c, mem, mem.object->write_path);
}

// Skips the case unless `path` itself is open.
void need_path(const Case& c, Importer importer, Path path) {
  if (path == Path::kernel && !can_run(c, kernels::paths)) c.skip("%s", lack_text(compiler));
  if (path != Path::kernel && importer == arm && !c.device.has(arm_import_commands))
    c.skip("%s", lack_text(arm_import_commands));
}

// Several frames pass through one import, which shows a driver that keeps an old copy.
void pass_frames(const Case& c, Importer importer, const Mem& memory, Path path) {
  need_path(c, importer, path);
  const Mem mem = import_buffer(c, importer, memory);
  for (u64 turn = 0; turn < 3; ++turn) {
    on_device(c, importer, mem, [&] {
      verify(c, mem, path);
      store(c, mem.from(turn * 4099), path);
    });
    consume(c, memory.whole());
    produce(c, memory);
  }
}

void buffers(Test& test, Importer importer) {
  for (const Path path : all_paths) {
    for_each_exporter(test, Word(".%s", path_name(path)).c_str(), [&](const Case& c, Exporter exporter) {
      pass_frames(c, importer, frame(c, exporter), path);
    });
  }
  // Its pages lie in many pieces of several sizes.
  for_each_exporter(test, ".large", [&](const Case& c, Exporter exporter) {
    pass_frames(c, importer, frame(c, exporter, min(3 * MiB, c.budget.share(2)) - 64),
                can_run(c, kernels::paths) ? Path::kernel : Path::transfer);
  });
}

void host_memory(Test& test) {
  for (const Path path : all_paths) {
    // Without coherent caches a pointer must be aligned to their lines.
    for (const u64 skew : {0, 256}) {
      run_case(test, {"skew_%llu.%s", skew, path_name(path)},
               [&](const Case& c) { pass_frames(c, arm, host(c, frame_size, skew), path); });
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

void pass_pictures(const Case& c, Importer importer, Exporter exporter, Path path) {
  need_path(c, importer, path);
  if (importer == khr && !has_linear_images(c))
    c.skip("the device does not take a dma-buf's images as linear");
  // The format that the pattern kernels take.
  const Format format = format_of(CL_RGBA, CL_UNSIGNED_INT32);
  const Shape shape{CL_MEM_OBJECT_IMAGE2D, {50, 9, 1}};
  const u64 alignment = max(64, device_value<cl_uint>(c.queue->device, CL_DEVICE_IMAGE_PITCH_ALIGNMENT));
  const u64 pitch = round_up(shape.extent.x, alignment) * format.pixel_bytes;
  const Window rows{frame(c, exporter, pitch * shape.extent.y), {}, pitch};
  const Mem image = import_image(c, importer, format, shape, rows);
  for (int turn = 0; turn < 2; ++turn) {
    track_pixels(c, {image}, rows, shape.extent);
    on_device(c, importer, image, [&] {
      verify(c, image, path);
      store(c, image, path);
    });
    track_pixels(c, rows, {image}, shape.extent);
    // Nothing is promised of the padding.
    on_processor(c, rows.mem, [&](const Mem& view) {
      for (u64 y = 0; y < shape.extent.y; ++y) verify(c, view.part(y * pitch, image.object->row_bytes()));
      store(c, view);
    });
  }
}

void images(Test& test, Importer importer) {
  for (const Path path : all_paths) {
    for_each_exporter(test, Word(".%s", path_name(path)).c_str(),
                      [&](const Case& c, Exporter exporter) { pass_pictures(c, importer, exporter, path); });
  }
}

// A whole pipeline is enqueued before its input exists, as when it waits for a camera.
void order(Test& test) {
  for_each_exporter(test, "", [](const Case& c, Exporter exporter) {
    const Mem memory[] = {frame(c, exporter), frame(c, exporter)};
    const Mem list[] = {import_buffer(c, khr, memory[0]), import_buffer(c, khr, memory[1])};
    cl_event released = nullptr;
    const auto enqueue = [&](cl_event start) {
      hand_over(c, list, true, non_blocking().after(start));
      copy(c, list[0], list[1], untracked());
      hand_over(c, list, false, non_blocking().signal(released));
    };
    Gate gate(c, seconds_to_run(c, [&] { enqueue(nullptr); }));
    enqueue(gate.event());
    gate.arm();
    gate.hold();
    produce(c, memory[1]);
    if (!gate.is_closed()) c.skip("the driver blocks until a user event is set");
    track_copy(c, list[0], list[1]);
    gate.expect_waiting_then_open(released, "release");
    consume(c, memory[0]);
  });
}

// Only the two imports hold the memory: the program has closed its descriptor and its mapping.
void closed(Test& test) {
  for_each_exporter(test, "", [](const Case& c, Exporter exporter) {
    const Mem memory = frame(c, exporter);
    const Mem imports[] = {import_buffer(c, khr, memory), import_buffer(c, khr, memory)};
    release(c, memory);
    const Mem successor = frame(c, exporter);
    for (const Mem& mem : imports) {
      on_device(c, khr, mem, [&] {
        verify(c, mem);
        store(c, mem);
      });
      release(c, mem);
    }
    consume(c, successor);
  });
}

void expect_references(const Case& c, const Mem& dma_buf, u64 expected) {
  constexpr double patience = 3;  // our policy, as for a destructor callback
  if (!c.ok()) return;
  trace("references %s %llu", dma_buf.name().c_str(), expected);
  for (Stopwatch watch; references_to(dma_buf) > expected && watch.seconds() < patience;
       c.test.session.worker_status.heartbeat())
    sleep_for(0.001);
  const u64 count = references_to(dma_buf);
  c.expect(count == expected, count > expected ? Rule::import_lets_go : Rule::import_spares_descriptors,
           "%s has %llu references once its import is released, not %llu", dma_buf.name().c_str(), count,
           expected);
}

void descriptors(Test& test, Importer importer) {
  for_each_exporter(test, "", [&](const Case& c, Exporter exporter) {
    const Mem memory = frame(c, exporter);
    const u64 before = references_to(memory);
    if (before == 0) c.skip("/proc/self/fdinfo does not count a dma-buf's references");
    const Mem mem = import_buffer(c, importer, memory);
    if (!c.ok()) return;
    // It takes the number of a descriptor that the driver has closed, and might close again.
    trace("dup %s", memory.name().c_str());
    const int bystander = dup(memory.object->descriptor);
    on_device(c, importer, mem, [] {});
    release(c, mem);
    await_destruction(c, mem);
    expect_references(c, memory, before + 1);
    close(bystander);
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
  // Only Arm's extension names an error for the last.
  for (const auto& call : Span(calls, importer == arm ? 3 : 2)) {
    for_each_exporter(test, call.name, [&](const Case& c, Exporter exporter) {
      import_buffer(c, importer, frame(c, exporter).part(0, call.size), CL_MEM_READ_WRITE | call.flags,
                    call.error);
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
    {"import_khr_order", "an acquire takes what a dma-buf holds when its wait is over", need_khr, order},
    {"import_khr_closed", "imports keep their dma-buf when its descriptor is closed", need_khr, closed},
    {"import_khr_descriptors", "a released import gives up its descriptor, and no other", need_khr,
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
