// Every memory command waits for what it depends on. A gate holds the earlier work back, so the result does
// not depend on timing.
#include "suites/common/samples.hpp"

namespace clmemtest {
namespace {

// The length of a wait list, and the index of its one pending event. The other events are complete.
struct WaitListPosition {
  const char* name;
  size_t length;
  size_t index;
};
constexpr WaitListPosition positions[] = {
    {"", 1, 0}, {".first_of_2", 2, 0}, {".third_of_5", 5, 2}, {".last_of_12", 12, 11}};

// A command for `queue`, and earlier work that changes its operands, so that running too early gives wrong
// data. The gate is closed from construction on.
class GatedCommand {
 public:
  GatedCommand(const Case& c, Op op, const WaitListPosition& position, Queue* queue)
      : c_(c), op_(op), position_(position), queue_(queue), sample_(c, op, 4 * KiB), gate_(c, prepare()) {}

  cl_event gate() const { return gate_.event(); }

  // Enqueues the earlier work behind the gate. Returns the event of its last command.
  cl_event enqueue_earlier_work(Queue* queue) {
    cl_event ready = gate();
    const Case c = c_.on(queue);
    for (size_t i = 0; i < replacements_.size(); ++i)
      copy(c, sample_.operands()[i], replacements_[i], chained(ready));
    if (replacements_.empty()) copy(c, scratch_, scratch_.part(8, 8), chained(ready));
    return ready;
  }

  // Enqueues the command, checks that it waits until the gate opens, and verifies its result. If `pending` is
  // null, the command has no wait list.
  void expect_it_to_wait(cl_event pending, bool blocks = false) {
    cl_event event = nullptr;
    EnqueueOptions options = blocking(blocks).signal(event);
    for (size_t i = 0; i < position_.length; ++i)
      options.after(i == position_.index ? pending : complete_events_[i]);
    gate_.arm(blocks);
    sample_.run(c_.on(queue_), options);
    if (blocks) {
      gate_.expect_opened(op_name(op_));
      wait_for(c_, event);
    } else {
      flush(c_.on(queue_));
      gate_.expect_waiting_then_open(event, op_name(op_));
    }
    sample_.verify_result(c_);
  }

 private:
  // Makes all that is needed while the gate is closed. Returns how many seconds the command takes.
  double prepare() {
    for (const Mem& mem : sample_.operands()) replacements_.add(similar_object(c_, mem));
    scratch_ = buffer(c_, 16);
    for (size_t i = 0; i < position_.length; ++i) {
      if (i != position_.index)
        copy(c_, scratch_, scratch_.part(8, 8), non_blocking().signal(complete_events_[i]));
    }
    finish(c_);
    return seconds_to_run(c_, op_, queue_);
  }

  const Case& c_;
  const Op op_;
  const WaitListPosition& position_;
  Queue* const queue_;
  SampleCommand sample_;
  List<Mem, 2> replacements_;
  Mem scratch_;
  cl_event complete_events_[12] = {};
  Gate gate_;
};

Queue* out_of_order_queue(const Case& c) { return add_queue(c, 0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE); }

// On another device, if the test's context has one.
Queue* other_queue(const Case& c) { return add_queue(c, c.test.context.devices.size() - 1); }

void on_user_event(const Case& c, Op op, const WaitListPosition& position) {
  GatedCommand command(c, op, position, c.queue);
  command.expect_it_to_wait(command.gate());
}

void in_order(const Case& c, Op op, const WaitListPosition& position) {
  GatedCommand command(c, op, position, c.queue);
  command.enqueue_earlier_work(c.queue);
  command.expect_it_to_wait(nullptr);
}

void across_queues(const Case& c, Op op, const WaitListPosition& position) {
  GatedCommand command(c, op, position, other_queue(c));
  command.expect_it_to_wait(command.enqueue_earlier_work(c.queue));
}

void out_of_order(const Case& c, Op op, const WaitListPosition& position) {
  Queue* queue = out_of_order_queue(c);
  GatedCommand command(c, op, position, queue);
  command.expect_it_to_wait(command.enqueue_earlier_work(queue));
}

void behind_barrier(const Case& c, Op op, const WaitListPosition& position) {
  Queue* queue = out_of_order_queue(c);
  GatedCommand command(c, op, position, queue);
  command.enqueue_earlier_work(queue);
  barrier(c.on(queue));
  command.expect_it_to_wait(nullptr);
}

void behind_marker(const Case& c, Op op, const WaitListPosition& position) {
  Queue* queue = out_of_order_queue(c);
  GatedCommand command(c, op, position, queue);
  command.enqueue_earlier_work(queue);
  cl_event all_so_far = nullptr;
  marker(c.on(queue), non_blocking().signal(all_so_far));
  command.expect_it_to_wait(all_so_far);
}

void blocking_call(const Case& c, Op op, const WaitListPosition& position) {
  const bool writes = op == Op::write || op == Op::write_rect || op == Op::write_image;
  if (writes && c.device.claimed_version < 220)
    return c.skip("before OpenCL 2.2 a blocking write only has to take a copy of the data");
  Queue* queue = other_queue(c);
  in_two_trials(c, [&] {
    GatedCommand command(c, op, position, queue);
    command.expect_it_to_wait(command.enqueue_earlier_work(c.queue), true);
  });
}

using Dependency = void (*)(const Case&, Op, const WaitListPosition&);

void each_command(Test& test, Dependency dependency, size_t position_count, Operands kind) {
  for_each_op(test, kind, [&](Op op) {
    if (dependency == blocking_call && !can_block(op)) return;
    for (const WaitListPosition& position : Span(positions, position_count))
      run_case(
          test,
          variation_if(position.length != 1 && position.length != 12, {"%s%s", op_name(op), position.name}),
          [&](const Case& c) { dependency(c, op, position); });
  });
}

constexpr Needs need_out_of_order = need::capability(out_of_order_queues);
constexpr size_t all_positions = count_of(positions);

// clang-format off
#define MODE_ROWS(name, purpose, dependency, position_count, needs) \
  {"order_" name "_buffers", "buffer " purpose, needs, \
   with<each_command, dependency, position_count, Operands::buffers>}, \
  {"order_" name "_images", "image " purpose, (needs) | need::images, \
   with<each_command, dependency, position_count, Operands::images>}, \
  {"order_" name "_svm", "SVM " purpose, (needs) | need::capability(svm_coarse), \
   with<each_command, dependency, position_count, Operands::svm>}
// clang-format on

constexpr Row rows[] = {
    MODE_ROWS("user_event", "commands wait for a user event anywhere in the wait list", on_user_event,
              all_positions, need::nothing),
    MODE_ROWS("one_queue", "commands stay behind earlier ones of their queue", in_order, 1, need::nothing),
    MODE_ROWS("two_queues", "commands wait for those of another queue", across_queues, all_positions,
              need::nothing),
    MODE_ROWS("two_devices", "commands wait for those of another device", across_queues, all_positions,
              need::several | mark::variation),
    MODE_ROWS("out_of_order", "commands honour wait lists on an out-of-order queue", out_of_order,
              all_positions, need_out_of_order),
    MODE_ROWS("barrier", "commands stay behind a barrier on an out-of-order queue", behind_barrier, 1,
              need_out_of_order | need::v1_2),
    MODE_ROWS("marker", "commands wait for a marker of an out-of-order queue", behind_marker, 1,
              need_out_of_order | need::v1_2),
    MODE_ROWS("blocking", "calls that block return only after their wait list", blocking_call, all_positions,
              need::nothing),
};

}  // namespace

extern constexpr Suite order_tests{rows, Rule::commands_keep_order};

}  // namespace clmemtest
