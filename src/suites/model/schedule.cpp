#include "suites/model/schedule.hpp"

#include <utility>

#include "suites/common/load.hpp"

namespace clmemtest {

// The first queue is the one for command buffers. With several devices, the queues go to them in turn.
Schedule::Schedule(const Case& c, Ordering ordering, unsigned features, cl_event gate)
    : c_(c), ordering_(ordering), gate_(gate) {
  const size_t devices = c.test.context.devices.size();
  for (size_t i = 0; i < (devices > 1 ? 5 : 4); ++i) {
    cl_command_queue_properties properties =
        c.random.one_in(2) && !c.device.custom ? CL_QUEUE_PROFILING_ENABLE : 0;
    if (i == 0) properties = c.device.recording_queue_properties;
    // They stay on the first device: Intel's runtime can deadlock when one of its second sub-device is
    // released.
    const bool out_of_order = i == 2 || (i == 3 && devices == 1 && c.random.one_in(2));
    if (out_of_order && ordering != Ordering::serial && c.device.has(out_of_order_queues))
      properties |= CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    Queue* queue = add_queue(c, i == 2 ? 0 : i % devices, properties, c.random.one_in(2));
    if (c.resume_after_exclusion()) {
      properties = 0;
      queue = add_queue(c);
    }
    queues_.add({queue, properties});
  }

  const auto add_link = [&](Link link, SequenceFeature feature, bool is_possible) {
    if ((features & feature) != 0 && is_possible) links_.add(link);
  };
  links_.add(Link::wait_list);
  add_link(Link::barrier, with_barriers, c.device.version >= 120);
  add_link(Link::marker, with_barriers, c.device.version >= 120);
  add_link(Link::callback, with_user_events, true);
  // The gate's watchdog would take a waiting thread for a stalled call, and a semaphore's calls may block.
  add_link(Link::thread, with_user_events, gate == nullptr);
  add_link(Link::semaphore, with_semaphores, gate == nullptr && devices == 1 && c.device.has(semaphores));
}

// Also after a failure, no command may be left that the scope cannot wait for.
Schedule::~Schedule() {
  wait_for_user_events();
  for (cl_event& last : released_queues_) api.clWaitForEvents(1, &last);
}

void Schedule::flush_queue_of(Enqueued& command) {
  if (!std::exchange(command.flushed, true)) flush(c_.on(command.queue));
}

bool Schedule::mark(Enqueued& command) {
  if (c_.device.version < 120) return false;
  command.flushed = false;
  c_.try_unless_excluded([&] { marker(c_.on(command.queue), non_blocking().signal(command.event)); });
  return command.event != nullptr;
}

cl_event Schedule::link_to(Random& random, Link link, Enqueued& earlier, const QueueInfo& target) {
  const Case waiter = c_.on(target.queue);
  cl_event event = earlier.event;
  switch (link) {
    case Link::wait_list: return event;
    case Link::barrier:
      // Without a wait list a barrier waits for all that is before it in its queue.
      barrier(waiter,
              non_blocking().after(earlier.queue == target.queue && random.one_in(2) ? nullptr : event));
      return nullptr;
    case Link::marker:
      if (target.in_order() && random.one_in(2)) {
        marker(waiter, non_blocking().after(event));
        return nullptr;
      }
      flush_queue_of(earlier);
      marker(c_.on(queues_[random.below(queues_.size())].queue), chained(event));
      return event;
    case Link::semaphore:
      flush_queue_of(earlier);
      return pass_through_semaphore(earlier.queue != nullptr ? c_.on(earlier.queue) : waiter, waiter, event);
    default:
      if (relays_started_ == count_of(relays_)) return event;
      flush_queue_of(earlier);
      return relays_[relays_started_++].start(c_, event,
                                              link == Link::thread ? Relay::thread : Relay::callback);
  }
}

void Schedule::add_dependency(Random& random, Enqueued* earlier, const QueueInfo& target,
                              EnqueueOptions& options) {
  if (earlier == nullptr || earlier == &commands_.last() ||
      (earlier->queue == target.queue && target.in_order()))
    return;
  const Link link = links_[random.below(links_.size())];
  const bool host_waits = link == Link::wait_list && host_may_wait();
  if (earlier->event == nullptr && (host_waits || !mark(*earlier)))
    return finish_behind_marker(c_.on(earlier->queue));
  // A command may wait for an event of another queue only once that queue is flushed.
  if (earlier->queue != target.queue) flush_queue_of(*earlier);
  cl_event event = nullptr;
  if (!c_.try_unless_excluded([&] { event = link_to(random, link, *earlier, target); }))
    event = earlier->event;
  options.after(event);
}

void Schedule::add_access(Random& random, const Mem& mem, bool writes, const QueueInfo& target,
                          EnqueueOptions& options) {
  if (mem.on_host()) return;
  // A serial sequence treats all memory as one object, so that every command conflicts with the last.
  ObjectUsers& users = users_[ordering_ == Ordering::serial ? 0 : mem.root().object->name.number];
  changed_by_last_.add({&users, users});
  auto& readers = users.readers;
  add_dependency(random, users.writer, target, options);
  const bool read_elsewhere = !readers.empty() && readers[0]->device != target.queue->device;
  if (!writes && ordering_ != Ordering::serial && !read_elsewhere && readers.try_add(&commands_.last()))
    return;
  for (Enqueued* reader : readers) add_dependency(random, reader, target, options);
  readers.truncate(0);
  users.writer = &commands_.last();
}

Schedule::Slot Schedule::next(Random& random, const Mem& to, const Mem& from, unsigned demands) {
  if (relays_started_ == count_of(relays_) && host_may_wait()) wait_for_user_events();
  // The first queue gets the most commands, so that there are runs of them with no event in between.
  const bool first = random.one_in(3) || (demands & first_queue) != 0;
  const QueueInfo& target = queues_[first ? 0 : random.below(queues_.size())];
  EnqueueOptions options = blocking((random.one_in(3) && host_may_wait()) || (demands & blocks) != 0);
  options.flush = random.one_in(3);
  if (random.one_in(8) || commands_.empty()) options.after(gate_);
  Enqueued& command = commands_.add({target.queue, target.queue->device, nullptr, options.flush});
  changed_by_last_.truncate(0);
  // The number of dependencies varies with the steps that are left out, so their draws must not change the
  // step's others.
  Random for_links(random.next());
  add_access(for_links, to, true, target, options);
  if (to.root().object != from.root().object)
    add_access(for_links, from, (demands & writes_both) != 0, target, options);
  // Where the host may wait, some commands get no event, so that what follows them needs a clFinish.
  if (!(random.one_in(3) && host_may_wait())) options.signal(command.event);
  return {target.queue, options};
}

void Schedule::cancel_last() {
  for (size_t i = changed_by_last_.size(); i-- > 0;) *changed_by_last_[i].place = changed_by_last_[i].before;
  commands_.truncate(commands_.size() - 1);
}

// Only the release flushes the queue. The marker's event then stands for all of its commands.
void Schedule::release_queue(Random& random) {
  const QueueInfo& chosen = queues_[random.between(1, queues_.size() - 1)];
  Enqueued last{chosen.queue, chosen.queue->device, nullptr, false};
  if (!may_release_early(c_, CallId::clReleaseCommandQueue, chosen.queue->handle) || !mark(last)) return;
  wait_for_user_events();
  if (!c_.try_unless_excluded([&] { renew_queue(c_, *chosen.queue, chosen.properties); }) || !c_.ok()) return;
  released_queues_.add(last.event);
  for (Enqueued& command : commands_) {
    if (command.queue == chosen.queue)
      command = {nullptr, command.device, command.event != nullptr ? command.event : last.event, true};
  }
}

void Schedule::release_event(Random& random) {
  const u64 age = random.between(1, 3);
  if (age > commands_.size()) return;
  Enqueued& command = commands_[commands_.size() - age];
  if (command.queue == nullptr || command.event == nullptr ||
      !may_release_early(c_, CallId::clReleaseEvent, command.event))
    return;
  wait_for_user_events();  // a relay may be waiting for this event
  describe_next_call(Trait::early_release);
  release_owned(c_, std::exchange(command.event, nullptr));
}

void Schedule::wait_for_user_events() {
  for (Relay& relay : Span(relays_, std::exchange(relays_started_, 0))) relay.wait();
}

cl_event Schedule::earlier_event() {
  for (size_t i = commands_.size() - 1; i-- > 0;) {
    if (commands_[i].event == nullptr || commands_[i].queue == nullptr) continue;
    flush_queue_of(commands_[i]);
    return commands_[i].event;
  }
  return nullptr;
}

void Schedule::flush_all() const {
  for (const QueueInfo& each : queues_) flush(c_.on(each.queue));
}

void Schedule::finish_all() {
  flush_all();
  for (const QueueInfo& each : queues_) finish_behind_marker(c_.on(each.queue));
  wait_for_user_events();
  for (cl_event& last : released_queues_) {
    if (c_.ok()) check(c_, api.clWaitForEvents(1, &last));
  }
  if (c_.ok()) released_queues_.truncate(0);
}

}  // namespace clmemtest
