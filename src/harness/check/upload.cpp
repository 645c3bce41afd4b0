#include "harness/check/upload.hpp"

#include <pthread.h>
#include <sched.h>

#include "base/system.hpp"
#include "harness/check/filled.hpp"
#include "harness/enqueue/commands.hpp"
#include "harness/enqueue/events.hpp"
#include "harness/objects/host.hpp"
#include "harness/objects/scope.hpp"

namespace clmemtest {
namespace {

// Threads that fill one block at a time, in slices. They poll: a fast link takes a block in the time that it
// takes to wake a thread, and in a virtual machine Linux crowds woken threads onto few cores.
class Makers : Unique {
 public:
  Makers(const Pattern& pattern, u64 threads, bool over_bus) : pattern_(pattern), over_bus_(over_bus) {
    pthread_t thread = {};
    while (threads_.size() < threads && !threads_.full() && pthread_create(&thread, nullptr, work, this) == 0)
      threads_.add(thread);
  }
  ~Makers() {
    ends_ = true;
    for (const pthread_t thread : threads_) pthread_join(thread, nullptr);
  }

  void begin(const Mem& block, u64 offset) {
    block_ = block;
    offset_ = offset;
    slices_left_ = static_cast<u32>(divide_up(block.size, slice));
    slices_untaken_ = slices_left_.load();
  }

  void finish() {
    help_until([&] { return slices_left_ == 0; });
    trace_bytes("store", block_.pointer(), block_.size, {pattern_, offset_});
  }

 private:
  static constexpr u64 slice = 64 * KiB;

  void help_until(Callback<bool()> done) {
    for (double last_work = now(); !done();) {
      u32 untaken = slices_untaken_;
      if (untaken == 0) {
        now() - last_work < 0.0005 ? void(sched_yield()) : sleep_for(0.0001);
      } else if (slices_untaken_.compare_exchange_weak(untaken, untaken - 1)) {
        const u64 start = (untaken - 1) * slice;
        const Span<u8> out(block_.pointer() + start, narrow(min(slice, block_.size - start)));
        over_bus_ ? pattern_.stream(offset_ + start, out) : pattern_.generate(offset_ + start, out);
        --slices_left_;
        last_work = now();
      }
    }
  }

  static void* work(void* self) {
    Makers& makers = *static_cast<Makers*>(self);
    makers.help_until([&] { return makers.ends_.load(); });
    return nullptr;
  }

  const Pattern pattern_;
  const bool over_bus_;
  List<pthread_t, 12> threads_;
  Mem block_;
  u64 offset_ = 0;
  std::atomic<u32> slices_untaken_{0};
  std::atomic<u32> slices_left_{0};
  std::atomic<bool> ends_{false};
};

}  // namespace

void upload(const Case& c, const Mem& to, bool blocks) {
  constexpr size_t most_blocks = 4;
  const Scope scope(c);
  // Over a bus, large pieces from pinned memory are fastest, but pinning takes as long as many transfers.
  // In shared memory, pieces that stay in the cache are fastest.
  // A runtime with a copy on the host sends from there, so pinning would only use up a bank.
  const bool over_bus = !c.device.shares_host_memory && !c.device.keeps_host_copy;
  const size_t count = blocks ? 2 : most_blocks;
  const u64 staged = over_bus ? clamp(to.size / 128, 256 * KiB, 16 * MiB) : min(to.size, 4 * MiB);
  const u64 block = power_of_two_below(min(staged, c.budget.arena() / 2) / count);
  const Mem staging = over_bus ? pinned_host(c, count * block) : blank_host(c, count * block);
  const Pattern pattern = c.fresh();
  if (!c.ok()) return;

  Makers makers(pattern, min(processor_count() - 1, block / (256 * KiB)), over_bus);
  cl_event written[most_blocks] = {};
  Mem rest = to;
  const auto begin_piece = [&](size_t turn) {
    const Mem piece = first_piece(rest, block);
    rest = rest.from(piece.size);
    wait_for(c, written[turn % count]);
    makers.begin(staging.part(turn % count * block, c.ok() ? piece.size : 0), piece.offset);
    return piece;
  };
  Mem piece = begin_piece(0);
  for (size_t turn = 0; piece.size != 0 && c.ok(); ++turn) {
    makers.finish();
    const Mem next = begin_piece(turn + 1);
    copy(c, piece, staging.part(turn % count * block, piece.size),
         untracked(blocks ? default_options : chained(written[turn % count])));
    piece = next;
  }
  finish(c);
  track(c, to, {pattern, to.offset});
  mark_written(c, to, Route::transfer);
}

}  // namespace clmemtest
