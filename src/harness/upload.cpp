#include "harness/upload.hpp"

#include <semaphore.h>

#include "base/system.hpp"
#include "harness/commands.hpp"
#include "harness/create.hpp"
#include "harness/events.hpp"

namespace clmemtest {
namespace {

constexpr size_t most_makers = 12;

void await(sem_t& semaphore) {
  while (sem_wait(&semaphore) != 0) {
  }
}

// A thread with a block of host memory, which it fills on request.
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

  void start(Test& t, const Mem& block) {
    block_ = block;
    started_ = t.ok() && pthread_create(&thread_, nullptr, work, this) == 0;
    if (!started_) t.fail("cannot start a thread");
  }

  // Takes the next piece off `rest`, once the block's last write is done.
  void make(Test& t, Mem& rest, const Pattern& pattern) {
    wait_for(t, written_);
    if (rest.size == 0 || !t.ok()) return;
    piece_ = first_piece(rest, block_.size);
    rest = rest.from(piece_.size);
    pattern_ = pattern;
    busy_ = true;
    sem_post(&asked_);
  }

  // False if there was nothing left to send.
  bool send(Test& t, bool blocks) {
    if (!busy_) return false;
    await(made_);
    busy_ = false;
    copy(t, piece_, block_.part(0, piece_.size), untracked(blocks ? plainly : chained(written_)));
    return t.ok();
  }

 private:
  static void* work(void* self) {
    Maker& maker = *static_cast<Maker*>(self);
    for (await(maker.asked_); maker.piece_.size != 0; await(maker.asked_)) {
      maker.pattern_.generate(maker.piece_.offset,
                              {maker.block_.pointer(), static_cast<size_t>(maker.piece_.size)});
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

void upload(Test& t, const Mem& to, bool blocks) {
  if (!t.call("upload %llu bytes to %s, %s", to.size, to.name().c_str(),
              blocks ? "blocking" : "non-blocking"))
    return;
  const Test::Compound compound(t);
  const Scope scope(t);
  // Over a bus, large pieces from pinned memory are fastest, but pinning takes as long as many transfers.
  // In shared memory, pieces that stay in the cache are fastest.
  const bool over_bus = !t.device.shares_host_memory;
  const size_t count = clamp(processor_count(), 3, most_makers);
  const u64 block = min(over_bus ? 8 * MiB : MiB,
                        power_of_two_below(min(t.session.arena.size() / (over_bus ? 1 : 2),
                                               over_bus ? max(to.size / 32, 256 * KiB) : to.size) /
                                           count));
  const Mem staging = over_bus ? pinned_host(t, count * block) : blank_host(t, count * block);
  const Pattern pattern = t.fresh();

  Maker makers[most_makers];
  Mem rest = to;
  for (size_t i = 0; i < count; ++i) {
    makers[i].start(t, staging.part(i * block, block));
    if (i + 1 < count) makers[i].make(t, rest, pattern);
  }
  // A block is made anew only after the next one was sent, so that the link always has a write to work on.
  for (size_t i = 0; makers[i % count].send(t, blocks); ++i)
    makers[(i + count - 1) % count].make(t, rest, pattern);
  finish(t);
  track(t, to, {pattern, to.offset});
  to.object->came_by = Route::transfer;
}

}  // namespace clmemtest
