// Dma-bufs on Qualcomm's Adreno, through cl_qcom_ext_host_ptr and cl_qcom_dmabuf_host_ptr.
#include "harness/objects/import_qcom.hpp"

#include "suites/common/suite.hpp"
#include "suites/pointers/frames.hpp"

namespace clmemtest {
namespace {

constexpr Shape frame_shape{CL_MEM_OBJECT_IMAGE2D, {50, 9, 1}};

// The format that the pattern kernels take.
Format frame_format() { return format_of(CL_RGBA, CL_UNSIGNED_INT32); }

// The padding is the driver's, and is not checked.
Mem padded_frame(const Case& c, Exporter exporter, u64 size) {
  return dma_buf_with_frame(c, exporter, size + qcom_padding(c)).part(0, size);
}

void while_mapped(const Case& c, const Mem& mem, cl_map_flags flags, Callback<void()> use) {
  const Scope scope(c);
  const Mem mapping = map(c, mem, flags);
  use();
  unmap(c, mapping);
}

void for_each_path(Test& test, Callback<void(const Case&, Exporter, Path)> body) {
  for (const Path path : all_paths) {
    for_each_exporter(test, Word(".%s", path_name(path)).c_str(), [&](const Case& c, Exporter exporter) {
      if (path == Path::kernel && !can_run(c, kernels::paths))
        c.skip("%s", missing_capability_text(compiler));
      body(c, exporter, path);
    });
  }
}

// Several frames pass through one import, which shows a driver that keeps an old copy. The CPU uses the
// dma-buf itself, and also the mapped pointer, where the driver alone keeps the caches consistent.
void pass_frames(const Case& c, const Mem& memory, cl_uint cache_policy, Path path) {
  const Mem mem = import_qcom_buffer(c, memory, {cache_policy});
  for (u64 turn = 0; turn < 3; ++turn) {
    verify(c, mem, path);
    store(c, mem.from(turn * 4099), path);
    verify(c, mem, Path::map);
    while_mapped(c, mem, CL_MAP_READ, [&] { verify_on_cpu(c, memory); });
    store(c, mem, Path::map);
    verify(c, mem, path);
    while_mapped(c, mem, CL_MAP_WRITE, [&] { write_on_cpu(c, memory); });
  }
}

void buffers(Test& test, cl_uint cache_policy) {
  for_each_path(test, [&](const Case& c, Exporter exporter, Path path) {
    pass_frames(c, padded_frame(c, exporter, frame_size), cache_policy, path);
  });
  // A dma-buf of this size consists of many runs of pages, of several lengths.
  for_each_exporter(test, ".large", [&](const Case& c, Exporter exporter) {
    pass_frames(c, padded_frame(c, exporter, min(3 * MiB, c.budget.share(2)) - 64), cache_policy,
                can_run(c, kernels::paths) ? Path::kernel : Path::transfer);
  });
}

// The heaps' memory is cached, so both policies describe it. Qualcomm's own software uses the coherent one.
QcomImport usual_import(const Case& c) {
  return {c.device.has(qcom_coherent_import) ? ext::qcom_io_coherent : ext::qcom_write_back};
}

Window frame_rows(const Case& c, Exporter exporter, u64 pitch) {
  return {padded_frame(c, exporter, pitch * frame_shape.extent.y), {}, pitch};
}

void images(Test& test) {
  for_each_path(test, [](const Case& c, Exporter exporter, Path path) {
    const QcomPitches pitches = qcom_pitches(c, frame_format(), frame_shape);
    // More than the least pitch, which a driver that ignores ours would take. Whole pixels, as OpenCL
    // demands.
    const Window rows =
        frame_rows(c, exporter, round_up(pitches.least + 1, pitches.alignment * frame_format().pixel_bytes));
    const Mem image = import_qcom_image(c, frame_format(), frame_shape, rows, usual_import(c));
    for (int turn = 0; turn < 2; ++turn) {
      track_pixels(c, {image}, rows, frame_shape.extent);
      verify(c, image, path);
      store(c, image, path);
      while_mapped(c, image, CL_MAP_READ | CL_MAP_WRITE, [&] { verify_and_write_rows(c, rows, image); });
    }
  });
}

void descriptors(Test& test) {
  for_each_exporter(test, "", [](const Case& c, Exporter exporter) {
    const Mem memory = padded_frame(c, exporter, frame_size);
    expect_references_restored(
        c, memory, [&] { return import_qcom_buffer(c, memory, usual_import(c)); },
        [&](const Mem& mem) { verify(c, mem); });
  });
}

// The extension names errors only for images.
void errors(Test& test) {
  using Change = void (*)(QcomImport&);
  static constexpr struct {
    const char* name;
    Change change;
  } calls[] = {{".copy_host_ptr", [](QcomImport& import) { import.placement = CL_MEM_COPY_HOST_PTR; }},
               {".allocation_type", [](QcomImport& import) { import.allocation_type = 1; }},
               {".cache_policy", [](QcomImport& import) { import.cache_policy = 1; }}};
  for (const auto& call : calls) {
    for_each_exporter(test, call.name, [&](const Case& c, Exporter exporter) {
      QcomImport import = usual_import(c);
      import.refusal = CL_INVALID_VALUE;
      call.change(import);
      const Window rows = frame_rows(c, exporter, qcom_pitches(c, frame_format(), frame_shape).least);
      import_qcom_image(c, frame_format(), frame_shape, rows, import);
    });
  }
}

constexpr Needs need_qcom = need::capability(qcom_dma_buf_import);

constexpr Row rows[] = {
    {"import_qcom_buffer", "maps pass frames both ways between a cached dma-buf and its buffer", need_qcom,
     with<buffers, ext::qcom_write_back>},
    {"import_qcom_coherent", "frames pass both ways between an I/O-coherent dma-buf and its buffer",
     need_qcom | need::capability(qcom_coherent_import), with<buffers, ext::qcom_io_coherent>},
    {"import_qcom_image", "rows pass both ways between a dma-buf and its pitched image",
     need_qcom | need::images, images},
    {"import_qcom_descriptors", "a released import leaves a dma-buf's references as they were", need_qcom,
     descriptors},
    {"import_qcom_errors", "an image import with illegal flags or fields is refused",
     need_qcom | need::images, errors},
};

}  // namespace

extern constexpr Suite import_qcom_tests{rows, Rule::import_shares_memory};

}  // namespace clmemtest
