#include "harness/check/sweep.hpp"

#include "base/system.hpp"
#include "harness/check/pattern_kernel.hpp"
#include "harness/enqueue/events.hpp"
#include "harness/objects/contents.hpp"
#include "harness/objects/host.hpp"
#include "harness/objects/scope.hpp"

namespace clmemtest {
namespace {

constexpr double dispatch_seconds = 0.025;  // far below any watchdog, far above the cost of a launch
constexpr u64 smallest_dispatch = 64 * KiB;

// A piece never crosses the end of a lap of the pattern, since the kernels compute with 32-bit indices.
Mem next_piece(const Mem& mem, const Source& source, bool downwards, u64 done, u64 limit) {
  const u64 left = mem.size - done;
  if (!downwards)
    return mem.part(done,
                    min(min(limit, left), Pattern::lap_bytes - (source.offset + done) % Pattern::lap_bytes));
  const u64 size = min(min(limit, left), (source.offset + left - 1) % Pattern::lap_bytes + 1);
  return mem.part(left - size, size);
}

// Calls `dispatch` for one piece after another, with its data. The time that a piece took sets the size of
// the next, and the queue remembers that size for later sweeps.
void for_each_dispatch(const Case& c, const PatternKernel& kernel, const Mem& mem, const Source& source,
                       bool downwards, Callback<void(const Mem&, const Source&)> dispatch) {
  for (u64 done = 0; done < mem.size && c.ok();) {
    u64& limit = c.queue->dispatch_bytes[mem.is(image_kind) ? 1 : 0];
    limit = clamp(limit, smallest_dispatch, kernel.largest_piece());
    const Mem piece = next_piece(mem, source, downwards, done, limit);
    if (mem.size - done > smallest_dispatch) trace_picked("dispatch_bytes", piece.size);
    const double start = now();
    dispatch(piece, source.advanced(piece.offset - mem.offset));
    const double ideal = static_cast<double>(piece.size) * dispatch_seconds / (now() - start + 1e-6);
    // A piece below the limit mostly measures the cost of a launch, so it counts only if it was too slow.
    if (piece.size == limit || ideal < static_cast<double>(piece.size))
      limit = round_down(clamp(static_cast<u64>(ideal), limit / 4, limit * 16), smallest_dispatch);
    done += piece.size;
  }
}

// `block` is host memory for the records.
Mismatch check_piece(const Case& c, PatternKernel& kernel, const PatternCheck& check, const Mem& block,
                     Callback<void(const Mismatch&)> found) {
  cl_mem results = kernel.results();
  if (!c.ok()) return {};
  const size_t bytes = narrow(check.records * sizeof(Tally));
  write_bytes(block.pointer(), bytes, {Pattern::from_key(0, solid(0xa5a5a5a5))});
  submit(c, default_options, [&](const Command& command) {
    return command.enqueue(api.clEnqueueWriteBuffer, results, CL_TRUE, 0, bytes, block.pointer());
  });
  kernel.launch_check();
  submit(c, default_options, [&](const Command& command) {
    return command.enqueue(api.clEnqueueReadBuffer, results, CL_TRUE, 0, bytes, block.pointer());
  });
  c.test.session.worker_status.slow = 0;
  c.verdict.suspect = CallId::clEnqueueNDRangeKernel;
  check_watched_events(c);
  return c.ok() ? evaluate_records(c, check, block, found) : Mismatch{};
}

}  // namespace

bool sweepable(const Mem& mem, const Source& source) {
  const Object& object = *mem.object;
  const u8* address = object.handle == nullptr ? object.data : object.host_pointer;
  const bool plain_pixels = object.shape.type == CL_MEM_OBJECT_IMAGE2D &&
                            object.format.id.image_channel_order == CL_RGBA &&
                            object.format.id.image_channel_data_type == CL_UNSIGNED_INT32;
  // A lap of the pattern must not end inside a vector.
  const bool one_lap = source.offset % Pattern::lap_bytes + mem.size <= Pattern::lap_bytes;
  return (mem.offset | mem.size | reinterpret_cast<uintptr_t>(address)) % vector_bytes == 0 &&
         source.period == 0 && source.offset % (one_lap ? 4 : vector_bytes) == 0 &&
         source.pattern.mask.compared == ~0U && (!mem.is(image_kind) || plain_pixels);
}

void sweep_fill(const Case& c, const Mem& mem, const Source& source, bool blocking, u64 times) {
  const Scope scope(c);
  PatternKernel kernel(c, mem.is(image_kind) ? kernels::image_fill : kernels::pattern_fill, times);
  cl_event previous = nullptr;
  for_each_dispatch(c, kernel, mem, source, false, [&](const Mem& piece, const Source& data) {
    cl_event event = nullptr;
    kernel.fill(piece, data, chained(event));
    // The first piece is always waited for, because its time sets the size of the next.
    wait_for(c, blocking || piece.offset == mem.offset ? event : previous);
    previous = event;
  });
  track(c, mem, source);
  mark_written(c, mem, Path::kernel);
}

Mismatch sweep_pass(const Case& c, const Mem& mem, const Source& source, Pass pass,
                    Callback<void(const Mismatch&)> found, u64 times) {
  // The repeats can be a loop within the kernel, except on a CPU, which would serve them from its cache.
  const bool loops = times > 1 && !c.device.cpu && can_run(c, kernels::pattern_recheck) &&
                     times * mem.size <= c.device.compute_units * KiB * longest_run * vector_bytes;
  const KernelId& checker = mem.is(image_kind) ? kernels::image_check
                            : loops            ? kernels::pattern_recheck
                                               : kernels::pattern_check;
  const Scope scope(c);
  PatternKernel kernel(c, pass == Pass::check ? checker : kernels::pattern_invert, times);
  const Mem block = blank_host(c, most_record_bytes);
  const bool downwards = pass == Pass::invert_downwards;
  Mismatch result;
  for_each_dispatch(c, kernel, mem, source, downwards, [&](const Mem& piece, const Source& data) {
    result.add(check_piece(c, kernel, kernel.prepare_check(piece, data, downwards), block, found));
  });
  if (pass != Pass::check) track(c, mem, {source.pattern.inverted(), source.offset});
  return result;
}

Mismatch sweep_check(const Case& c, const Mem& mem, const Source& source, u64 times) {
  return sweep_pass(
      c, mem, source, Pass::check, [](const Mismatch&) {}, times);
}

}  // namespace clmemtest
