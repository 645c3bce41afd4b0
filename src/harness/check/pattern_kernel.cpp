#include "harness/check/pattern_kernel.hpp"

#include "harness/objects/results.hpp"

namespace clmemtest {
namespace {

// The number of records after the first of two merging steps.
constexpr u64 half_folded = 16 * most_records;

Mismatch mismatch_of(const PatternCheck& check, const Tally& tally) {
  const u64 offset = 4ULL * tally.first;
  const u64 position = check.piece.position() + offset;
  const Mismatch word =
      compare(check.source.advanced(offset), position, {reinterpret_cast<const u8*>(&tally.got), 4});
  return {0, tally.wrong, word.wrong != 0 ? word.first : position, word.expected, word.got, tally.bits};
}

}  // namespace

PatternKernel::PatternKernel(const Case& c, const KernelId& id, u64 times)
    : c_(c), kernel_(c, id), times_(times), passes_(&id == &kernels::pattern_recheck ? times : 1) {}

u64 PatternKernel::most_items() const {
  return can_run(c_, kernels::fold_records) ? kernel_.most_items() : most_records;
}

u64 PatternKernel::largest_piece() const { return min(8 * GiB, most_items() * longest_run * vector_bytes); }

void PatternKernel::set_arguments(const Mem& piece, const Source& source, u32 token, bool downwards) {
  const Pattern pattern = source.pattern.from_word(source.offset / 4);
  const u64 first = piece.offset / vector_bytes;
  const u64 base = piece.is(image_kind) ? piece.object->shape.extent.x : 1ULL << 32;
  kernel_.at(0).arg(piece.whole());
  kernel_.range(piece.size / vector_bytes, static_cast<u32>(first % base), static_cast<u32>(first / base),
                most_items());
  kernel_.arg(pattern.start, pattern.salt, pattern.mask.keep, pattern.mask.flip);
  kernel_.arg(pattern.kind, token, downwards ? 1 : 0, static_cast<u32>(passes_));
}

void PatternKernel::launch(const EnqueueOptions& options) {
  for (u64 i = passes_; i < times_; ++i) kernel_.launch();
  kernel_.launch(options);
}

void PatternKernel::fill(const Mem& piece, const Source& source, const EnqueueOptions& options) {
  set_arguments(piece, source, 0, false);
  launch(options);
}

PatternCheck PatternKernel::prepare_check(const Mem& piece, const Source& source, bool downwards) {
  const u32 token = c_.data.token();
  set_arguments(piece, source, token, downwards);
  const u64 items = kernel_.items();
  return {piece, source, static_cast<u32>(token * items), min(items, most_records), passes_ * piece.size};
}

void PatternKernel::launch_check() {
  const bool folded = kernel_.items() > most_records;
  kernel_.arg(folded ? result_buffer(for_merging, kernel_.most_items()) : results());
  launch(default_options);
  if (folded) fold(kernel_.items());
}

// These buffers are kept for the life of the context, since creating one takes as long as checking a
// gigabyte.
cl_mem PatternKernel::result_buffer(ResultBuffer which, u64 tallies) {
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
void PatternKernel::fold(u64 items) {
  if (!folding_) folding_.emplace(c_, kernels::fold_records);
  cl_mem records = result_buffer(for_merging, kernel_.most_items());
  const auto merge = [&](u64 count, cl_mem to, u64 merged) {
    folding_->at(0).arg(records).arg(static_cast<u32>(count)).arg(to).with_work_items(merged).launch();
  };
  const bool twice = items > 2 * half_folded;
  if (twice) merge(items, records, half_folded);
  merge(twice ? half_folded : items, results(), most_records);
}

Mismatch evaluate_records(const Case& c, const PatternCheck& check, const Mem& records,
                          Callback<void(const Mismatch&)> found) {
  const Span<const Tally> tallies(reinterpret_cast<const Tally*>(records.pointer()), narrow(check.records));
  trace("tally %s %zu 0x%x %llu", records.name().c_str(), tallies.size(), check.token_sum, check.bytes);
  Mismatch result;
  u32 token_sum = 0;
  bool plausible = true;
  for (const Tally& tally : tallies) {
    token_sum += tally.token;
    result.compared += tally.vectors * vector_bytes;
    plausible = plausible && (tally.wrong != 0) == (tally.first < check.piece.size / 4);
  }
  if (token_sum != check.token_sum || result.compared != check.bytes || !plausible) {
    c.fail(Rule::kernel_runs_in_full,
           "the checking kernel did not run in full on %s, or its record came back wrong: the token is %s, "
           "and it counts %llu of %llu bytes",
           check.piece.description().c_str(), token_sum == check.token_sum ? "right" : "wrong",
           result.compared, check.bytes);
    return {};
  }
  for (const Tally& tally : tallies) {
    if (tally.wrong == 0) continue;
    const Mismatch part = mismatch_of(check, tally);
    found(part);
    result.add(part);
  }
  if (result.wrong != 0)
    trace("differs %llu %llu", round_down(result.first - check.piece.position(), 4), result.wrong);
  return result;
}

}  // namespace clmemtest
