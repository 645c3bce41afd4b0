#include "suites/model/schedule.hpp"

#include "suites/common/load.hpp"

namespace clmemtest {

Schedule::Schedule(const Case& c, Ordering ordering, cl_event gate)
    : c_(c), ordering_(ordering), gate_(gate) {
  constexpr cl_command_queue_properties out_of_order = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  const size_t devices = c.test.context.devices.size();
  const size_t count = devices > 1 ? 4 : 3;
  for (size_t i = 0; i < count; ++i) {
    cl_command_queue_properties properties = i == 0 ? c.device.recording_queue_properties : 0;
    if (i == 2 && ordering != Ordering::serial && c.device.has(out_of_order_queues))
      properties = out_of_order;
    Queue* queue = add_queue(c, i % devices, properties);
    if (c.resume_after_exclusion()) {
      properties = 0;
      queue = add_queue(c);
    }
    queues_.add({queue, (properties & out_of_order) == 0});
  }
}

void Schedule::add_dependency(Enqueued* earlier, const QueueInfo& target, EnqueueOptions& options) {
  if (earlier == nullptr || earlier == &commands_.last() ||
      (earlier->queue == target.queue && target.in_order))
    return;
  if (earlier->event == nullptr) return finish_behind_marker(c_.on(earlier->queue));
  // A command may wait for an event of another queue only once that queue is flushed.
  if (earlier->queue != target.queue && !earlier->flushed) {
    flush(c_.on(earlier->queue));
    earlier->flushed = true;
  }
  options.after(earlier->event);
}

void Schedule::add_access(const Mem& mem, bool writes, const QueueInfo& target, EnqueueOptions& options) {
  if (mem.on_host()) return;
  // A serial sequence treats all memory as one object, so that every command conflicts with the last.
  ObjectUsers& users = users_[ordering_ == Ordering::serial ? 0 : mem.root().object->name.number];
  changed_by_last_.add({&users, users});
  auto& readers = users.readers;
  add_dependency(users.writer, target, options);
  const bool read_elsewhere = !readers.empty() && readers[0]->queue->device != target.queue->device;
  if (!writes && ordering_ != Ordering::serial && !read_elsewhere && readers.try_add(&commands_.last()))
    return;
  for (Enqueued* reader : readers) add_dependency(reader, target, options);
  readers.truncate(0);
  users.writer = &commands_.last();
}

Schedule::Slot Schedule::next(Random& random, const Mem& to, const Mem& from, unsigned demands) {
  // The first queue gets the most commands, so that there are runs of them with no event in between.
  const bool first = random.one_in(3) || (demands & first_queue) != 0;
  const QueueInfo& target = queues_[first ? 0 : random.below(queues_.size())];
  EnqueueOptions options = blocking((random.one_in(3) && host_may_wait()) || (demands & blocks) != 0);
  options.flush = random.one_in(3);
  if (random.one_in(8) || commands_.empty()) options.after(gate_);
  Enqueued& command = commands_.add({target.queue, nullptr, options.flush});
  changed_by_last_.truncate(0);
  add_access(to, true, target, options);
  if (to.root().object != from.root().object) add_access(from, (demands & writes_both) != 0, target, options);
  // Where the host may wait, some commands get no event, so that what follows them needs a clFinish.
  if (!(random.one_in(3) && host_may_wait())) options.signal(command.event);
  return {target.queue, options};
}

void Schedule::cancel_last() {
  for (size_t i = changed_by_last_.size(); i-- > 0;) *changed_by_last_[i].place = changed_by_last_[i].before;
  commands_.truncate(commands_.size() - 1);
}

void Schedule::flush_all() const {
  for (const QueueInfo& each : queues_) flush(c_.on(each.queue));
}

void Schedule::finish_all() const {
  flush_all();
  for (const QueueInfo& each : queues_) finish_behind_marker(c_.on(each.queue));
}

}  // namespace clmemtest
