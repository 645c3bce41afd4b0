// Every memory command waits for what it must. A gate holds the earlier work back, so nothing is left to
// chance.
#include "suites/common/samples.hpp"

namespace clmemtest {
namespace {

// The length of the wait list, and where in it the one pending event stands.
struct Place {
  const char* name;
  size_t length;
  size_t index;
};
constexpr Place places[] = {
    {"", 1, 0}, {".first_of_2", 2, 0}, {".third_of_5", 5, 2}, {".last_of_12", 12, 11}};

// A command that goes to `queue`, and earlier work that changes its operands. Once this is made the gate is
// shut.
class Trial {
 public:
  Trial(const Case& c, Op op, const Place& place, Queue* queue)
      : c_(c), op_(op), place_(place), queue_(queue), sample_(c, op, 4 * KiB), gate_(c, prepare()) {}

  cl_event gate() const { return gate_.event(); }

  // Behind the gate. Returns the event of the last command.
  cl_event earlier_work(Queue* queue) {
    cl_event ready = gate();
    const Case c = c_.on(queue);
    for (size_t i = 0; i < replacements_.size(); ++i)
      copy(c, sample_.operands()[i], replacements_[i], chained(ready));
    if (replacements_.empty()) copy(c, spare_, spare_.part(8, 8), chained(ready));
    return ready;
  }

  // With no `pending` event the command has no wait list.
  void expect_it_to_wait(cl_event pending, bool blocks = false) {
    cl_event own = nullptr;
    EnqueueOptions options = blocking(blocks).signal(own);
    for (size_t i = 0; i < place_.length; ++i) options.after(i == place_.index ? pending : done_[i]);
    gate_.arm(blocks);
    sample_.run(c_.on(queue_), options);
    if (blocks) {
      gate_.expect_opened(op_name(op_));
      wait_for(c_, own);
    } else {
      flush(c_.on(queue_));
      gate_.expect_waiting_then_open(own, op_name(op_));
    }
    sample_.conclude(c_);
  }

 private:
  // Returns the seconds that the command takes.
  double prepare() {
    for (const Mem& mem : sample_.operands()) replacements_.add(similar_object(c_, mem));
    spare_ = buffer(c_, 16);
    for (size_t i = 0; i < place_.length; ++i) {
      if (i != place_.index) copy(c_, spare_, spare_.part(8, 8), non_blocking().signal(done_[i]));
    }
    finish(c_);
    return seconds_to_run(c_, op_, queue_);
  }

  const Case& c_;
  const Op op_;
  const Place& place_;
  Queue* const queue_;
  Sample sample_;
  List<Mem, 2> replacements_;
  Mem spare_;
  cl_event done_[12] = {};
  Gate gate_;
};

Queue* any_order_queue(const Case& c) { return add_queue(c, 0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE); }

// On another device, if the test's context has one.
Queue* other_queue(const Case& c) { return add_queue(c, c.test.context.devices.size() - 1); }

void on_user_event(const Case& c, Op op, const Place& place) {
  Trial trial(c, op, place, c.queue);
  trial.expect_it_to_wait(trial.gate());
}

void in_order(const Case& c, Op op, const Place& place) {
  Trial trial(c, op, place, c.queue);
  trial.earlier_work(c.queue);
  trial.expect_it_to_wait(nullptr);
}

void across_queues(const Case& c, Op op, const Place& place) {
  Trial trial(c, op, place, other_queue(c));
  trial.expect_it_to_wait(trial.earlier_work(c.queue));
}

void out_of_order(const Case& c, Op op, const Place& place) {
  Queue* queue = any_order_queue(c);
  Trial trial(c, op, place, queue);
  trial.expect_it_to_wait(trial.earlier_work(queue));
}

void behind_barrier(const Case& c, Op op, const Place& place) {
  Queue* queue = any_order_queue(c);
  Trial trial(c, op, place, queue);
  trial.earlier_work(queue);
  barrier(c.on(queue));
  trial.expect_it_to_wait(nullptr);
}

void behind_marker(const Case& c, Op op, const Place& place) {
  Queue* queue = any_order_queue(c);
  Trial trial(c, op, place, queue);
  trial.earlier_work(queue);
  cl_event all_so_far = nullptr;
  marker(c.on(queue), non_blocking().signal(all_so_far));
  trial.expect_it_to_wait(all_so_far);
}

void blocking_call(const Case& c, Op op, const Place& place) {
  const bool writes = op == Op::write || op == Op::write_rect || op == Op::write_image;
  if (writes && c.device.claimed_version < 220)
    return c.skip("before OpenCL 2.2 a blocking write only has to take a copy of the data");
  Queue* queue = other_queue(c);
  in_two_trials(c, [&] {
    Trial trial(c, op, place, queue);
    trial.expect_it_to_wait(trial.earlier_work(c.queue), true);
  });
}

using Mode = void (*)(const Case&, Op, const Place&);

void each_command(Test& test, Mode mode, size_t place_count, Operands kind) {
  for_each_op(test, kind, [&](Op op) {
    if (mode == blocking_call && !can_block(op)) return;
    for (const Place& place : Span(places, place_count))
      run_case(test, {"%s%s", op_name(op), place.name}, [&](const Case& c) { mode(c, op, place); });
  });
}

constexpr Needs any_order = need::capability(out_of_order_queues);
constexpr size_t each_place = count_of(places);

// clang-format off
#define MODE_ROWS(name, purpose, mode, place_count, needs) \
  {"order_" name "_buffers", "buffer " purpose, needs, \
   with<each_command, mode, place_count, Operands::buffers>}, \
  {"order_" name "_images", "image " purpose, (needs) | need::images, \
   with<each_command, mode, place_count, Operands::images>}, \
  {"order_" name "_svm", "SVM " purpose, (needs) | need::capability(svm_coarse), \
   with<each_command, mode, place_count, Operands::svm>}
// clang-format on

constexpr Row rows[] = {
    MODE_ROWS("user_event", "commands wait for a user event anywhere in the wait list", on_user_event,
              each_place, need::nothing),
    MODE_ROWS("one_queue", "commands stay behind earlier ones of their queue", in_order, 1, need::nothing),
    MODE_ROWS("two_queues", "commands wait for those of another queue", across_queues, each_place,
              need::nothing),
    MODE_ROWS("two_devices", "commands wait for those of another device", across_queues, each_place,
              need::several),
    MODE_ROWS("out_of_order", "commands honour wait lists on an out-of-order queue", out_of_order, each_place,
              any_order),
    MODE_ROWS("barrier", "commands stay behind a barrier on an out-of-order queue", behind_barrier, 1,
              any_order | need::v1_2),
    MODE_ROWS("marker", "commands wait for a marker of an out-of-order queue", behind_marker, 1,
              any_order | need::v1_2),
    MODE_ROWS("blocking", "calls that block return only after their wait list", blocking_call, each_place,
              need::nothing),
};

}  // namespace

extern constexpr Suite order_tests{rows, Rule::commands_keep_order};

}  // namespace clmemtest
