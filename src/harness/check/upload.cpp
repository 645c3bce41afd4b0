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

// Threads that fill one block at a time with a pattern, slice by slice. They poll for work instead of
// sleeping. A fast link transfers a block in the time that it takes to wake a thread, and in a virtual
// machine Linux tends to put woken threads on the same few cores.
class Generators : NonCopyable {
 public:
  Generators(const Pattern& pattern, u64 threads) : pattern_(pattern) {
    pthread_t thread = {};
    while (threads_.size() < threads && !threads_.full() && pthread_create(&thread, nullptr, work, this) == 0)
      threads_.add(thread);
  }
  ~Generators() {
    stopping_ = true;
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
    if (block_.size != 0) trace_bytes("store", block_.pointer(), block_.size, {pattern_, offset_});
  }

 private:
  static constexpr u64 slice = 64 * KiB;

  void help_until(Callback<bool()> done) {
    for (double last_work = now(); !done();) {
      u32 untaken = slices_untaken_;
      if (untaken == 0) {
        if (now() - last_work < 0.0005) {
          sched_yield();
        } else {
          sleep_for(0.0001);
        }
      } else if (slices_untaken_.compare_exchange_weak(untaken, untaken - 1)) {
        const u64 start = (untaken - 1) * slice;
        const Span<u8> out(block_.pointer() + start, narrow(min(slice, block_.size - start)));
        pattern_.generate(offset_ + start, out);
        --slices_left_;
        last_work = now();
      }
    }
  }

  static void* work(void* self) {
    Generators& generators = *static_cast<Generators*>(self);
    generators.help_until([&] { return generators.stopping_.load(); });
    return nullptr;
  }

  const Pattern pattern_;
  List<pthread_t, 6> threads_;  // with more threads, most of the data would stay in their caches
  Mem block_;
  u64 offset_ = 0;
  std::atomic<u32> slices_untaken_{0};
  std::atomic<u32> slices_left_{0};
  std::atomic<bool> stopping_{false};
};

}  // namespace

void upload(const Case& c, const Mem& to, bool blocks) {
  constexpr size_t count = 4;
  const Scope scope(c);
  // For a device with its own memory, large pieces from pinned memory are fastest, but pinning takes as long
  // as many transfers. With shared memory, pieces that fit the cache are fastest. A runtime that keeps a copy
  // on the host transfers from that copy, so pinning would only use up a memory bank.
  const bool has_own_memory = !c.device.shares_host_memory && !c.device.keeps_host_copy;
  const u64 staged = has_own_memory ? clamp(to.size / 32, 256 * KiB, 32 * MiB) : min(to.size, 4 * MiB);
  const u64 block = power_of_two_below(min(staged, c.budget.arena() / 2) / count);
  Mem staging;
  const bool pinned =
      has_own_memory && c.try_unless_excluded([&] { staging = pinned_host(c, count * block); });
  if (!pinned) staging = blank_host(c, count * block);
  const Pattern pattern = c.new_pattern();
  if (!c.ok()) return;

  // DMA is slow on data that is still in a core's private cache. So a block is sent only after `lead` later
  // blocks have been generated. Non-blocking writes wait in the driver's queue anyway.
  const size_t lead = blocks ? count - 1 : 1;
  Generators generators(pattern, min(processor_count() - 1, block / (128 * KiB)));
  Mem pieces[count];
  cl_event written[count] = {};
  Mem rest = to;
  for (size_t turn = 0; turn <= lead || pieces[(turn - lead) % count].size != 0; ++turn) {
    const size_t generated = turn % count;
    const size_t sent = (turn + count - lead) % count;
    wait_for(c, written[generated]);
    if (!c.ok()) return;
    pieces[generated] = first_piece(rest, block);
    rest = rest.from(pieces[generated].size);
    generators.begin(staging.part(generated * block, pieces[generated].size), pieces[generated].offset);
    if (turn >= lead) {
      copy(c, pieces[sent], staging.part(sent * block, pieces[sent].size),
           untracked(blocks ? default_options : chained(written[sent])));
    }
    generators.finish();
  }
  finish(c);
  track(c, to, {pattern, to.offset});
  mark_written(c, to, Path::transfer);
}

}  // namespace clmemtest
