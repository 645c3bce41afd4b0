#include "harness/check/sweep.hpp"

#include "base/system.hpp"
#include "harness/enqueue/events.hpp"
#include "harness/enqueue/kernel.hpp"
#include "harness/objects/contents.hpp"
#include "harness/objects/host.hpp"
#include "harness/objects/scope.hpp"

namespace clmemtest {
namespace {

constexpr u64 vector_bytes = 16;
constexpr double dispatch_seconds = 0.025;  // far below any watchdog, far above the cost of a launch
constexpr u64 smallest_dispatch = 64 * KiB;
constexpr u64 longest_run = 8192;  // vectors per work-item; llvmpipe ends a loop after 65535 iterations
// The most records that the host reads back. If there are more, a kernel merges them first.
constexpr u64 most_records = 1024;
// The number of records after the first of two merging steps.
constexpr u64 half_folded = 16 * most_records;

// The two buffers of Context::result_buffers.
enum ResultBuffer { for_host, for_merging };

// The record in which a work-item reports what it checked. kernels/pattern.cl has the same structure. The
// token proves that the kernel ran.
struct Tally {
  u32 token;
  u32 vectors;
  u32 wrong;
  u32 bits;
  u32 first;
  u32 got;
};

class Sweep : NonCopyable {
 public:
  Sweep(const Case& c, const KernelId& id, const Mem& mem, const Source& source, bool downwards, u64 times)
      : c_(c),
        scope_(c),
        kernel_(c, id),
        mem_(mem),
        source_(source),
        downwards_(downwards),
        times_(times),
        passes_(&id == &kernels::pattern_recheck ? times : 1) {}

  // Calls `dispatch` for one piece after another. The time that a piece took sets the size of the next, and
  // the queue remembers that size for later sweeps.
  void run(Callback<void(const Mem&)> dispatch) {
    for (u64 done = 0; done < mem_.size && c_.ok();) {
      u64& limit = c_.queue->dispatch_bytes[mem_.is(image_kind) ? 1 : 0];
      limit = clamp(limit, smallest_dispatch, min(8 * GiB, most_items() * longest_run * vector_bytes));
      const Mem piece = next_piece(done, limit);
      if (mem_.size - done > smallest_dispatch) trace_picked("dispatch_bytes", piece.size);
      const double start = now();
      dispatch(piece);
      const double ideal = static_cast<double>(piece.size) * dispatch_seconds / (now() - start + 1e-6);
      // A piece below the limit mostly measures the cost of a launch, so it counts only if it was too slow.
      if (piece.size == limit || ideal < static_cast<double>(piece.size))
        limit = round_down(clamp(static_cast<u64>(ideal), limit / 4, limit * 16), smallest_dispatch);
      done += piece.size;
    }
  }

  void fill(const Mem& piece, const EnqueueOptions& options) {
    set_arguments(piece, 0);
    launch(options);
  }

  Mismatch check_piece(const Mem& piece, Callback<void(const Mismatch&)> found) {
    const u32 token = c_.data.token();
    set_arguments(piece, token);
    const u64 items = kernel_.items();
    const bool folded = items > most_records;
    cl_mem results = result_buffer(for_host, most_records);
    if (block_.object == nullptr) block_ = blank_host(c_, most_records * sizeof(Tally));
    if (!c_.ok()) return {};
    const Span<Tally> tallies(reinterpret_cast<Tally*>(block_.pointer()), narrow(min(items, most_records)));
    const size_t bytes = tallies.size() * sizeof(Tally);
    write_bytes(block_.pointer(), bytes, {Pattern::from_key(0, solid(0xa5a5a5a5))});
    submit(c_, default_options, [&](const Command& command) {
      return command.enqueue(api.clEnqueueWriteBuffer, results, CL_TRUE, 0, bytes, tallies.begin());
    });
    kernel_.arg(folded ? result_buffer(for_merging, kernel_.most_items()) : results);
    launch(default_options);
    if (folded) fold(items, results);
    submit(c_, default_options, [&](const Command& command) {
      return command.enqueue(api.clEnqueueReadBuffer, results, CL_TRUE, 0, bytes, tallies.begin());
    });
    c_.test.session.worker_status.slow = 0;
    c_.verdict.suspect = CallId::clEnqueueNDRangeKernel;
    check_watched_events(c_);
    return c_.ok() ? evaluate(piece, tallies, static_cast<u32>(token * items), found) : Mismatch{};
  }

 private:
  void launch(const EnqueueOptions& options) {
    for (u64 i = passes_; i < times_; ++i) kernel_.launch();
    kernel_.launch(options);
  }

  u64 most_items() const { return can_run(c_, kernels::fold_records) ? kernel_.most_items() : most_records; }
  Source source_of(const Mem& piece) const { return source_.advanced(piece.offset - mem_.offset); }

  // A piece never crosses the end of a lap of the pattern, since the kernels compute with 32-bit indices.
  Mem next_piece(u64 done, u64 limit) const {
    const u64 left = mem_.size - done;
    if (!downwards_)
      return mem_.part(
          done, min(min(limit, left), Pattern::lap_bytes - (source_.offset + done) % Pattern::lap_bytes));
    const u64 size = min(min(limit, left), (source_.offset + left - 1) % Pattern::lap_bytes + 1);
    return mem_.part(left - size, size);
  }

  Kernel& set_arguments(const Mem& piece, u32 token) {
    const Pattern pattern = source_.pattern.from_word(source_of(piece).offset / 4);
    const u64 first = piece.offset / vector_bytes;
    const u64 base = piece.is(image_kind) ? piece.object->shape.extent.x : 1ULL << 32;
    kernel_.at(0).arg(piece.whole());
    kernel_.range(piece.size / vector_bytes, static_cast<u32>(first % base), static_cast<u32>(first / base),
                  most_items());
    return kernel_.arg(pattern.start, pattern.salt, pattern.mask.keep, pattern.mask.flip)
        .arg(pattern.kind, token, downwards_ ? 1 : 0, static_cast<u32>(passes_));
  }

  // These buffers are kept for the life of the context, since creating one takes as long as checking a
  // gigabyte.
  cl_mem result_buffer(ResultBuffer which, u64 tallies) {
    if (!c_.ok()) return nullptr;
    Context& context = *c_.queue->context;
    if (context.result_buffers[which] == nullptr) {
      cl_int error = CL_SUCCESS;
      name_next_result(lasting_name("records"));
      context.result_buffers[which] = create_buffer_in(context, nullptr, CL_MEM_READ_WRITE,
                                                       narrow(tallies * sizeof(Tally)), nullptr, &error);
      check(c_, error);
    }
    return context.result_buffers[which];
  }

  // Merges the records of all work-items into `most_records` records. Each merging work-item reads its
  // records one after another, so a very large number is first reduced in place by more work-items.
  void fold(u64 items, cl_mem results) {
    Kernel folding(c_, kernels::fold_records);
    cl_mem records = result_buffer(for_merging, kernel_.most_items());
    if (items > 2 * half_folded) {
      folding.arg(records).arg(static_cast<u32>(items)).arg(records).with_work_items(half_folded).launch();
      items = half_folded;
    }
    folding.at(0)
        .arg(records)
        .arg(static_cast<u32>(items))
        .arg(results)
        .with_work_items(most_records)
        .launch();
    folding.release();
  }

  Mismatch mismatch_of(const Mem& piece, const Tally& tally) const {
    const u64 offset = 4ULL * tally.first;
    const Mismatch word = compare(source_of(piece).advanced(offset), piece.position() + offset,
                                  {reinterpret_cast<const u8*>(&tally.got), 4});
    return {0,        tally.wrong, word.wrong != 0 ? word.first : piece.position() + offset, word.expected,
            word.got, tally.bits};
  }

  Mismatch evaluate(const Mem& piece, Span<Tally> tallies, u32 token,
                    Callback<void(const Mismatch&)> found) const {
    trace("tally %s %zu 0x%x %llu", block_.name().c_str(), tallies.size(), token, passes_ * piece.size);
    Mismatch result;
    bool plausible = true;
    for (const Tally& tally : tallies) {
      token -= tally.token;
      result.compared += tally.vectors * vector_bytes;
      plausible = plausible && (tally.wrong != 0) == (tally.first < piece.size / 4);
    }
    if (token != 0 || result.compared != passes_ * piece.size || !plausible) {
      c_.fail(
          Rule::kernel_runs_in_full,
          "the checking kernel did not run in full on %s, or its record came back wrong: the token is %s, "
          "and it counts %llu of %llu bytes",
          piece.description().c_str(), token == 0 ? "right" : "wrong", result.compared, passes_ * piece.size);
      return {};
    }
    for (const Tally& tally : tallies) {
      if (tally.wrong == 0) continue;
      const Mismatch part = mismatch_of(piece, tally);
      found(part);
      result.add(part);
    }
    if (result.wrong != 0)
      trace("differs %llu %llu", round_down(result.first - piece.position(), 4), result.wrong);
    return result;
  }

  const Case& c_;
  Scope scope_;
  Kernel kernel_;
  Mem mem_;
  Mem block_;  // the host's copy of the records
  Source source_;
  bool downwards_;
  u64 times_;   // how often each piece is processed
  u64 passes_;  // how many of those times a single launch covers
};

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
  Sweep sweep(c, mem.is(image_kind) ? kernels::image_fill : kernels::pattern_fill, mem, source, false, times);
  cl_event previous = nullptr;
  sweep.run([&](const Mem& piece) {
    cl_event event = nullptr;
    sweep.fill(piece, chained(event));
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
  Sweep sweep(c, pass == Pass::check ? checker : kernels::pattern_invert, mem, source,
              pass == Pass::invert_downwards, times);
  Mismatch result;
  sweep.run([&](const Mem& piece) { result.add(sweep.check_piece(piece, found)); });
  if (pass != Pass::check) track(c, mem, {source.pattern.inverted(), source.offset});
  return result;
}

Mismatch sweep_check(const Case& c, const Mem& mem, const Source& source, u64 times) {
  return sweep_pass(
      c, mem, source, Pass::check, [](const Mismatch&) {}, times);
}

}  // namespace clmemtest
