#include "suites/pointers/frames.hpp"

#include <unistd.h>

#include "base/system.hpp"
#include "suites/common/suite.hpp"

namespace clmemtest {
namespace {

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

}  // namespace

void for_each_exporter(Test& test, const char* variant, Callback<void(const Case&, Exporter)> body) {
  for (size_t i = 0; i < count_of(exporter_names); ++i)
    run_case(test, {"%s%s", exporter_names[i], variant},
             [&](const Case& c) { body(c, static_cast<Exporter>(i)); });
}

void access_on_cpu(const Case& c, const Mem& memory, Callback<void(const Mem&)> use) {
  memory.on_host() ? use(memory) : access_dma_buf(c, memory, use);
}

void write_on_cpu(const Case& c, const Mem& memory) {
  access_on_cpu(c, memory, [&](const Mem& view) { store(c, view); });
}

void verify_on_cpu(const Case& c, const Mem& memory) {
  access_on_cpu(c, memory, [&](const Mem& view) { verify(c, view); });
}

Mem dma_buf_with_frame(const Case& c, Exporter exporter, u64 size) {
  const Mem dma_buf = blank_dma_buf(c, exporter, size);
  write_on_cpu(c, dma_buf);
  return dma_buf.part(0, size);
}

void verify_and_write_rows(const Case& c, const Window& rows, const Mem& image) {
  const Shape& shape = image.object->shape;
  track_pixels(c, rows, {image}, shape.extent);
  // The padding between the rows may hold anything.
  access_on_cpu(c, rows.mem, [&](const Mem& view) {
    for (u64 y = 0; y < shape.extent.y; ++y)
      verify(c, view.part(y * rows.row_pitch, image.object->row_bytes()));
    store(c, view);
  });
}

void expect_references_restored(const Case& c, const Mem& dma_buf, Callback<Mem()> import,
                                Callback<void(const Mem&)> use) {
  const u64 before = references_to(dma_buf);
  if (before == 0) c.skip("/proc/self/fdinfo does not count a dma-buf's references");
  const Mem mem = import();
  if (!c.ok()) return;
  // If the driver has closed its descriptor, this one gets the same number, and shows if the driver closes
  // it again.
  trace("dup %s", dma_buf.name().c_str());
  const int other_descriptor = dup(dma_buf.object->descriptor);
  use(mem);
  release(c, mem);
  await_destruction(c, mem);
  expect_references(c, dma_buf, before + 1);
  close(other_descriptor);
}

}  // namespace clmemtest
