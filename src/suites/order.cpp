// Every memory command waits for what it must. A gate holds the earlier work back, so nothing is left to
// chance.
#include "base/system.hpp"
#include "suites/jobs.hpp"

namespace clmemtest {
namespace {

enum Mode {
  on_user_event,  // the wait list holds the gate itself
  in_order,       // no wait list: the earlier commands are on the same queue
  across_queues,
  across_devices,
  out_of_order,
  behind_barrier,  // on an out-of-order queue, with no wait list
  behind_marker,   // the same, waiting for a marker of all that came before
  blocking_call,
};

// The length of the wait list, and where in it the one pending event stands.
struct Place {
  size_t length;
  size_t index;
};
constexpr Place places[] = {{1, 0}, {2, 0}, {5, 2}, {12, 11}};

constexpr double time_to_jump = 0.001;  // for a driver that does not wait

// Changes the job's operands once `ready` is complete, and makes that the event to wait for.
void change_operands(Test& t, const Job& job, const List<Mem, 2>& replacements, const Mem& spare,
                     cl_event& ready) {
  for (size_t i = 0; i < replacements.size(); ++i)
    copy(t, job.operands()[i], replacements[i], chained(ready));
  if (replacements.empty()) copy(t, spare, spare.part(8, 8), chained(ready));
}

void waits(Test& t, Op op, Mode mode, Place place) {
  const Scope scope(t);
  Job job(t, op, 4 * KiB);
  List<Mem, 2> replacements;
  for (const Mem& mem : job.operands()) replacements.add(twin(t, mem));
  const Mem spare = buffer(t, 16);
  cl_event done[12] = {};
  for (cl_event& event : Span(done, place.length - 1))
    copy(t, spare, spare.part(8, 8), non_blocking().signal(event));
  finish(t);

  Queue* plain_queue = t.queue;
  const bool any_order = mode >= out_of_order && mode != blocking_call;
  if (any_order) t.queue = add_queue(t, 0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  Gate& gate = add_gate(t, mode == blocking_call ? 2 * time_to_jump : 0.025);
  cl_event ready = gate.event;
  if (mode != on_user_event) change_operands(t, job, replacements, spare, ready);
  if (mode == behind_barrier) barrier(t, plainly);
  if (mode == behind_marker) marker(t, non_blocking().signal(ready));
  if (mode == across_queues || mode == across_devices || mode == blocking_call)
    t.queue = add_queue(t, t.context.devices.size() - 1);

  cl_event own = nullptr;
  How how = blocking(mode == blocking_call).signal(own);
  for (size_t i = 0; i < place.length && mode != in_order && mode != behind_barrier; ++i)
    how.after(i == place.index ? ready : done[i - (i > place.index ? 1 : 0)]);
  job.run(how);
  flush(t);
  if (mode != blocking_call) sleep_for(time_to_jump);
  const bool over = mode == blocking_call || is_complete(t, own);
  t.expect(!over || gate.opening, "the %s was over before what it had to wait for (event %zu of %zu)",
           op_name(op), place.index + 1, how.waits.size());
  open(t, gate);
  wait_for(t, own);
  if (any_order) t.queue = plain_queue;
  job.conclude();
}

void each_command(Test& t, Mode mode, Object::Kind kind) {
  const bool has_list = mode != in_order && mode != behind_barrier && mode != behind_marker;
  for_each_op(t, kind, [&](Op op) {
    // Before OpenCL 2.2 a blocking write only had to take a copy of the data.
    const bool may_return_early =
        t.device.version < 220 && (op == Op::write || op == Op::write_rect || op == Op::write_image);
    if (mode == blocking_call && (!can_block(op) || may_return_early)) return;
    for (const Place& place : Span(places, has_list ? count_of(places) : 1)) waits(t, op, mode, place);
  });
}

constexpr Needs any_order = need::feature(out_of_order_queues);

// clang-format off
#define MODE_ROWS(name, purpose, mode, needs) \
  {"order_" name "_buffers", purpose, needs, with<each_command, mode, Object::buffer>}, \
  {"order_" name "_images", purpose, (needs) | need::images, with<each_command, mode, Object::image>}, \
  {"order_" name "_svm", \
   purpose, (needs) | need::feature(svm_coarse), with<each_command, mode, Object::svm>}
// clang-format on

constexpr Row rows[] = {
    MODE_ROWS("user_event", "each command waits for a user event, anywhere in its wait list", on_user_event,
              need::nothing),
    MODE_ROWS("one_queue", "each command stays behind the earlier ones of its queue", in_order,
              need::nothing),
    MODE_ROWS("two_queues", "each command waits for commands of another queue", across_queues, need::nothing),
    MODE_ROWS("two_devices", "each command waits for commands of another device", across_devices,
              need::several),
    MODE_ROWS("out_of_order", "each command honours its wait list on an out-of-order queue", out_of_order,
              any_order),
    MODE_ROWS("barrier", "each command stays behind a barrier on an out-of-order queue", behind_barrier,
              any_order | need::v1_2),
    MODE_ROWS("marker", "a marker stands for all earlier commands of an out-of-order queue", behind_marker,
              any_order | need::v1_2),
    MODE_ROWS("blocking", "each blocking call returns only after its wait list", blocking_call,
              need::nothing),
};

}  // namespace

constexpr Family order_tests = rows;

}  // namespace clmemtest
