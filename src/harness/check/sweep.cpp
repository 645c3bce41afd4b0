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
constexpr u64 longest_run = 8192;           // llvmpipe cuts a loop off after 65535 turns
constexpr u64 most_records = 1024;
constexpr u64 half_folded = 16 * most_records;

// As in kernels/pattern.cl.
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

  // Calls `dispatch` for each piece, and sizes the next piece by how long that took.
  void run(Callback<void(const Mem&)> dispatch) {
    for (u64 done = 0; done < mem_.size && c_.ok();) {
      u64& pace = c_.queue->pace[mem_.is(image_kind) ? 1 : 0];
      // A trace is to be the same in each run.
      if (tracing()) pace = round_up(max(MiB, mem_.size / 64), MiB);
      pace = clamp(pace, 64 * KiB, min(8 * GiB, most_items() * longest_run * vector_bytes));
      const Mem piece = next_piece(done, pace);
      const double start = now();
      dispatch(piece);
      const double fitting = static_cast<double>(piece.size) * dispatch_seconds / (now() - start + 1e-6);
      if (piece.size == pace || fitting < static_cast<double>(piece.size)) {
        pace = round_down(clamp(static_cast<u64>(fitting), pace / 4, pace * 16), 64 * KiB);
      }
      done += piece.size;
    }
  }

  void fill(const Mem& piece, const EnqueueOptions& options) {
    arguments(piece, 0);
    launch(options);
  }

  Mismatch check_piece(const Mem& piece, Callback<void(const Mismatch&)> found) {
    const u32 token = c_.data.token();
    arguments(piece, token);
    const u64 items = kernel_.items();
    const bool folded = items > most_records;
    cl_mem results = scratch(0, most_records);
    if (block_.object == nullptr) block_ = blank_host(c_, most_records * sizeof(Tally));
    if (!c_.ok()) return {};
    const Span<Tally> tallies(reinterpret_cast<Tally*>(block_.pointer()), narrow(min(items, most_records)));
    const size_t bytes = tallies.size() * sizeof(Tally);
    write_bytes(block_.pointer(), bytes, {Pattern::from_key(0, solid(0xa5a5a5a5))});
    submit(c_, default_options, [&](const Command& command) {
      return command.enqueue(api.clEnqueueWriteBuffer, results, CL_TRUE, 0, bytes, tallies.begin());
    });
    kernel_.arg(folded ? scratch(1, kernel_.most_items()) : results);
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

  // A piece stays within one lap of the pattern.
  Mem next_piece(u64 done, u64 pace) const {
    const u64 left = mem_.size - done;
    if (!downwards_)
      return mem_.part(
          done, min(min(pace, left), Pattern::lap_bytes - (source_.offset + done) % Pattern::lap_bytes));
    const u64 size = min(min(pace, left), (source_.offset + left - 1) % Pattern::lap_bytes + 1);
    return mem_.part(left - size, size);
  }

  Kernel& arguments(const Mem& piece, u32 token) {
    const Pattern pattern = source_.pattern.from_word(source_of(piece).offset / 4);
    const u64 first = piece.offset / vector_bytes;
    const u64 base = piece.is(image_kind) ? piece.object->shape.extent.x : 1ULL << 32;
    kernel_.at(0).arg(piece.whole());
    kernel_.range(piece.size / vector_bytes, static_cast<u32>(first % base), static_cast<u32>(first / base),
                  most_items());
    return kernel_.arg(pattern.start, pattern.salt, pattern.mask.keep, pattern.mask.flip)
        .arg(pattern.kind, token, downwards_ ? 1 : 0, static_cast<u32>(passes_));
  }

  // Kept for the life of the context: making them costs as much as checking a gigabyte.
  cl_mem scratch(size_t which, u64 tallies) {
    if (!c_.ok()) return nullptr;
    Context& context = *c_.queue->context;
    if (context.scratch[which] == nullptr) {
      cl_int error = CL_SUCCESS;
      name_next_result(lasting_name("records"));
      context.scratch[which] = create_buffer_in(context, nullptr, CL_MEM_READ_WRITE,
                                                narrow(tallies * sizeof(Tally)), nullptr, &error);
      check(c_, error);
    }
    return context.scratch[which];
  }

  // A work-item reads one record after the other, so many are first merged where they lie.
  void fold(u64 items, cl_mem results) {
    Kernel folding(c_, kernels::fold_records);
    cl_mem records = scratch(1, kernel_.most_items());
    if (items > 2 * half_folded) {
      folding.arg(records).arg(static_cast<u32>(items)).arg(records).exactly(half_folded).launch();
      items = half_folded;
    }
    folding.at(0).arg(records).arg(static_cast<u32>(items)).arg(results).exactly(most_records).launch();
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
  Mem block_;  // for the records
  Source source_;
  bool downwards_;
  u64 times_;
  u64 passes_;  // how many of those one launch makes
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
    // The first piece is always waited for: its time sets the pace.
    wait_for(c, blocking || piece.offset == mem.offset ? event : previous);
    previous = event;
  });
  track(c, mem, source);
  mark_written(c, mem, Path::kernel);
}

Mismatch sweep_pass(const Case& c, const Mem& mem, const Source& source, Pass pass,
                    Callback<void(const Mismatch&)> found, u64 times) {
  // A CPU would find each work-item's stretch in its cache.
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
