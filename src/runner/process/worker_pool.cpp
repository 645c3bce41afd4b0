#include "runner/process/worker_pool.hpp"

#include "base/system.hpp"

namespace clmemtest {
namespace {

constexpr double seconds_for_spare = 5;  // then a plain restart takes over

}  // namespace

// --kmsg ties each message to a test, and a trace is of one process at a time.
WorkerPool::WorkerPool(const Options& options, Span<const u8> kernel_binary)
    : spares_allowed_(!options.isolate && !options.kmsg && options.trace == nullptr) {
  for (size_t i = 0; i < most_workers; ++i) workers_[i].attach(options, kernel_binary, driver_output_, i);
}

// One at a time: they queue for the same lock in the kernel, and the first is needed first.
void WorkerPool::start_spares() {
  for (size_t i = 1; keeps_spares_ && i < count_of(workers_); ++i) {
    Worker& spare = workers_[(current_ + i) % count_of(workers_)];
    Line ignored;
    if (spare.gone()) spare.assign({Task::stand_by}, ignored);
    if (!spare.answered()) return;
  }
}

// The failure may have reset the device under the spare, so it has to show that it still moves data.
Result WorkerPool::promote_spare(Hear hear, Callback<bool()> keep_waiting) {
  current_ = (current_ + 1) % count_of(workers_);
  Worker& spare = workers_[current_];
  Line ignored;
  if (!spare.started()) {
    spare.stop();
    if (!spare.assign({Task::stand_by}, ignored)) return {Outcome::fail, {}};
  }
  const auto listener = [&](const Message& message) {
    if (message.is(Remark::output)) hear(message);
  };
  const double deadline = now() + seconds_for_spare;
  const auto in_time = [&] { return now() < deadline && keep_waiting(); };
  Result result = spare.await(listener, in_time);
  if (result.outcome == Outcome::pass) result = spare.perform({Task::probe}, listener, in_time);
  spares_allowed_ = result.outcome == Outcome::pass;
  return result;
}

Result WorkerPool::perform(const Task& task, Hear hear, Callback<bool()> keep_waiting) {
  if (task.kind == Task::restart) {
    if (keeps_spares_) {
      const Result promoted = promote_spare(hear, keep_waiting);
      if (promoted.outcome == Outcome::pass) return promoted;
    }
    stop();
  }
  start_spares();
  const Result result = workers_[current_].perform(task, hear, [&] {
    start_spares();
    return keep_waiting();
  });
  if (task.kind == Task::restart) keeps_spares_ = spares_allowed_ && result.device.room_for_spares;
  // A device that hangs may need all of its users gone.
  if (result.outcome == Outcome::timeout) stop();
  return result;
}

void WorkerPool::retire() { keeps_spares_ ? workers_[current_].kill() : stop(); }

void WorkerPool::stop() {
  keeps_spares_ = false;
  for (Worker& worker : workers_) worker.kill();
  for (Worker& worker : workers_) worker.stop();
}

}  // namespace clmemtest
