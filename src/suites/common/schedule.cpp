#include "suites/common/schedule.hpp"

#include "suites/common/load.hpp"

namespace clmemtest {

Schedule::Schedule(const Case& c, Style style, cl_event gate)
    : c_(c), style_(style), gate_(gate), queue_(c.queue) {
  constexpr cl_command_queue_properties any_order = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  const size_t devices = c.test.context.devices.size();
  const size_t count = devices > 1 ? 4 : 3;
  for (size_t i = 0; i < count; ++i) {
    cl_command_queue_properties properties = i == 0 ? c.device.recording_queue_properties : 0;
    if (i == 2 && style != Style::serial && c.device.has(out_of_order_queues)) properties = any_order;
    queues_.add({add_queue(c, i % devices, properties), (properties & any_order) == 0});
  }
}

void Schedule::follow(Use* earlier, const Lane& lane, EnqueueOptions& options) {
  if (earlier == nullptr || earlier == &uses_.last() || (earlier->queue == lane.queue && lane.in_order))
    return;
  if (earlier->event == nullptr) return drain(c_.on(earlier->queue));
  if (earlier->queue != lane.queue && !earlier->flushed) {
    flush(c_.on(earlier->queue));
    earlier->flushed = true;
  }
  options.after(earlier->event);
}

void Schedule::enter(const Mem& mem, bool writes, const Lane& lane, EnqueueOptions& options) {
  if (mem.on_host()) return;
  Users& users = users_[style_ == Style::serial ? 0 : mem.root().object->name.number];
  auto& readers = users.readers;
  follow(users.writer, lane, options);
  const bool read_elsewhere = !readers.empty() && readers[0]->queue->device != lane.queue->device;
  if (!writes && style_ != Style::serial && !read_elsewhere && readers.try_add(&uses_.last())) return;
  for (Use* reader : readers) follow(reader, lane, options);
  readers.truncate(0);
  users.writer = &uses_.last();
}

EnqueueOptions Schedule::next(Random& random, const Mem& to, const Mem& from, unsigned demands) {
  // One queue gets the most, so that there are runs of commands with no event between them.
  const bool first = random.one_in(3) || (demands & first_queue) != 0;
  const Lane& lane = queues_[first ? 0 : random.below(queues_.size())];
  EnqueueOptions options = blocking((random.one_in(3) && host_may_wait()) || (demands & blocks) != 0);
  options.flush = random.one_in(3);
  if (random.one_in(8) || uses_.empty()) options.after(gate_);
  Use& use = uses_.add({lane.queue, nullptr, options.flush});
  enter(to, true, lane, options);
  if (to.root().object != from.root().object) enter(from, (demands & writes_both) != 0, lane, options);
  queue_ = lane.queue;
  return random.one_in(3) && host_may_wait() ? options : options.signal(use.event);
}

void Schedule::flush_all() const {
  for (const Lane& lane : queues_) flush(c_.on(lane.queue));
}

void Schedule::finish_all() const {
  flush_all();
  for (const Lane& lane : queues_) drain(c_.on(lane.queue));
}

}  // namespace clmemtest
