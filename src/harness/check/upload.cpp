#include "harness/check/upload.hpp"

#include <pthread.h>
#include <semaphore.h>

#include "base/system.hpp"
#include "harness/check/filled.hpp"
#include "harness/enqueue/commands.hpp"
#include "harness/enqueue/events.hpp"
#include "harness/objects/host.hpp"
#include "harness/objects/scope.hpp"

namespace clmemtest {
namespace {

constexpr size_t most_makers = 12;

void await(sem_t& semaphore) {
  while (sem_wait(&semaphore) != 0) {
  }
}

// A thread with a block of host memory, which it fills on request. Without a thread the block is filled when
// it is sent.
class Maker : Unique {
 public:
  Maker() {
    sem_init(&asked_, 0, 0);
    sem_init(&made_, 0, 0);
  }
  ~Maker() {
    if (started_) {
      if (busy_) await(made_);
      piece_.size = 0;
      sem_post(&asked_);
      pthread_join(thread_, nullptr);
    }
    sem_destroy(&asked_);
    sem_destroy(&made_);
  }

  void start(const Case& c, const Mem& block) {
    block_ = block;
    started_ = c.ok() && pthread_create(&thread_, nullptr, work, this) == 0;
  }

  // Takes the next piece off `rest`, once the block's last write is done.
  void make(const Case& c, Mem& rest, const Pattern& pattern) {
    wait_for(c, written_);
    if (rest.size == 0 || !c.ok()) return;
    piece_ = first_piece(rest, block_.size);
    rest = rest.from(piece_.size);
    pattern_ = pattern;
    busy_ = true;
    if (started_) sem_post(&asked_);
  }

  // False if there was nothing left to send.
  bool send(const Case& c, bool blocks) {
    if (!busy_) return false;
    started_ ? await(made_) : generate();
    busy_ = false;
    trace_bytes("store", block_.pointer(), piece_.size, {pattern_, piece_.offset});
    copy(c, piece_, block_.part(0, piece_.size), untracked(blocks ? default_options : chained(written_)));
    return c.ok();
  }

 private:
  void generate() const { pattern_.generate(piece_.offset, {block_.pointer(), narrow(piece_.size)}); }

  static void* work(void* self) {
    Maker& maker = *static_cast<Maker*>(self);
    for (await(maker.asked_); maker.piece_.size != 0; await(maker.asked_)) {
      maker.generate();
      sem_post(&maker.made_);
    }
    return nullptr;
  }

  pthread_t thread_ = {};
  sem_t asked_ = {};
  sem_t made_ = {};
  bool started_ = false;
  bool busy_ = false;
  Mem block_;
  Mem piece_;
  Pattern pattern_;
  cl_event written_ = nullptr;
};

}  // namespace

void upload(const Case& c, const Mem& to, bool blocks) {
  const Scope scope(c);
  // Over a bus, large pieces from pinned memory are fastest, but pinning takes as long as many transfers.
  // In shared memory, pieces that stay in the cache are fastest.
  // A runtime with a copy on the host sends from there, so pinning would only use up a bank.
  const bool over_bus = !c.device.shares_host_memory && !c.device.keeps_host_copy;
  const size_t count = clamp(processor_count(), 3, most_makers);
  const u64 block = min(over_bus ? 8 * MiB : MiB,
                        power_of_two_below(min(c.budget.arena() / (over_bus ? 1 : 2),
                                               over_bus ? max(to.size / 32, 256 * KiB) : to.size) /
                                           count));
  const Mem staging = over_bus ? pinned_host(c, count * block) : blank_host(c, count * block);
  const Pattern pattern = c.fresh();

  Maker makers[most_makers];
  Mem rest = to;
  for (size_t i = 0; i < count; ++i) {
    makers[i].start(c, staging.part(i * block, block));
    if (i + 1 < count) makers[i].make(c, rest, pattern);
  }
  // A block is made anew only after the next one was sent, so that the link always has a write to work on.
  for (size_t i = 0; makers[i % count].send(c, blocks); ++i)
    makers[(i + count - 1) % count].make(c, rest, pattern);
  finish(c);
  track(c, to, {pattern, to.offset});
  mark_written(c, to, Route::transfer);
}

}  // namespace clmemtest
