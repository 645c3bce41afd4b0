// Single commands, drawn so that each meets every legal pair of the choices in pair_table.hpp.
#include <optional>

#include "harness/enqueue/recording.hpp"
#include "harness/enqueue/threads.hpp"
#include "suites/common/load.hpp"
#include "suites/model/pair_operands.hpp"

namespace clmemtest {
namespace {

using pairs::Choice;
using pairs::Verb;

class DrawnCommand {
 public:
  DrawnCommand(const Case& c, const pairs::CommandRow& command, const pairs::Choices& draw)
      : c_(c),
        command_(command),
        draw_(draw),
        operands_(c, command, draw),
        pattern_(c.new_pattern(operands_.fill_mask)) {}

  void enqueue_and_verify() {
    const Case on_queue = c_.on(choose_queue());
    EnqueueOptions options = blocking(draw_[Choice::blocking]);
    if (!draw_[Choice::idle] || !draw_[Choice::waits_for_nothing]) scratch_ = blank_buffer(c_, 64);
    add_dependency(on_queue, options);
    cl_event done = nullptr;
    {
      std::optional<Gate> gate;
      if (draw_[Choice::after_user_event]) {
        gate.emplace(c_, 0);
        gate->open_after_stall(0.02);  // the driver may block behind it
        options.after(gate->event());
      }
      if (!draw_[Choice::idle]) earlier_command(on_queue, 0, draw_[Choice::flushed]);
      call_on_chosen_thread(on_queue, options.signal(done));
    }
    // A case that has ended early still waits for these, since they write to its host memory, and on some
    // drivers clFinish does not wait for what was flushed.
    for (size_t i = 0; i < earlier_.size() && !c_.ok(); ++i) api.clWaitForEvents(1, &earlier_[i]);
    wait_for(on_queue, done);
    if (mapping_.object != nullptr && c_.ok()) {
      check_and_write_mapping(on_queue, mapping_, mapping_);
      unmap(on_queue, mapping_);
    }
    finish_behind_marker(on_queue);
    operands_.verify_all();
  }

  void record_and_verify() {
    Queues queues;
    const Case on_queue = c_.on(queues.add(add_queue(c_, 0, c_.device.recording_queue_properties)));
    const Recording recording = start_recording(c_, queues);
    call_on_chosen_thread(on_queue, recorded(recording));
    finalize(c_, recording);
    replay(c_, recording, non_blocking());
    call(on_queue, predicted());
    finish(on_queue);
    operands_.verify_all();
  }

 private:
  Queue* choose_queue() const {
    cl_command_queue_properties properties = 0;
    if (draw_[Choice::profiling] || draw_[Choice::out_of_order_profiling])
      properties |= CL_QUEUE_PROFILING_ENABLE;
    if (draw_[Choice::out_of_order] || draw_[Choice::out_of_order_profiling])
      properties |= CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    // Intel's runtime can deadlock when an out-of-order queue of its second sub-device is released.
    if (draw_[Choice::second_device] && c_.test.context.has_sub_devices)
      properties &= ~CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    if (properties == 0 && !draw_[Choice::second_device] && !draw_[Choice::used_on_other_queue])
      return c_.queue;
    return add_queue(c_, draw_[Choice::second_device] ? 1 : 0, properties, c_.random.one_in(2));
  }

  // Reads of one buffer, which may run at the same time.
  cl_event earlier_command(const Case& on_queue, u64 offset, bool flushes) {
    cl_event event = nullptr;
    EnqueueOptions options = untracked(non_blocking().signal(event));
    options.flush = flushes;
    copy(on_queue, blank_host(c_, 16), scratch_.part(offset, 16), options);
    if (event != nullptr) earlier_.add(event);
    return event;
  }

  void add_dependency(const Case& on_queue, EnqueueOptions& options) {
    const bool several = draw_[Choice::after_several_events];
    if (draw_[Choice::after_own_event] || several) options.after(earlier_command(on_queue, 0, false));
    if (draw_[Choice::after_other_queue] || several)
      options.after(earlier_command(c_.on(add_queue(c_, draw_[Choice::second_device] ? 1 : 0)), 16, true));
    if (draw_[Choice::after_barrier])
      barrier(on_queue, non_blocking().after(earlier_command(on_queue, 0, false)));
    if (!draw_[Choice::after_marker]) return;
    cl_event marked = earlier_command(on_queue, 0, false);
    marker(on_queue, chained(marked));
    options.after(marked);
  }

  void call_on_chosen_thread(const Case& on_queue, const EnqueueOptions& options) {
    // The program is built beforehand, so that the trace has it on the test's own thread.
    if (command_.verb == Verb::launch)
      can_copy_by(on_queue, CopyMethod::kernel, operands_.to.mem, operands_.from.mem);
    const auto make_call = [&] { call(on_queue, options); };
    draw_[Choice::second_thread] && c_.ok() ? on_second_thread(c_, make_call) : make_call();
  }

  void call(const Case& c, const EnqueueOptions& options) {
    if (!c.ok()) return;
    const Window& to = operands_.to;
    const Window& from = operands_.from;
    const Vec3& region = operands_.region;
    const bool of_pixels = command_.has(pairs::Operand::image);
    switch (command_.verb) {
      case Verb::copy:
        return of_pixels ? copy_pixels(c, to, from, region, options) : copy(c, to.mem, from.mem, options);
      case Verb::copy_rect: return copy_rect(c, to, from, region, options);
      case Verb::fill:
        return of_pixels ? fill_pixels(c, to.mem, {to.origin, region}, pattern_, options)
                         : fill(c, to.mem, pattern_, operands_.pattern_size, options);
      case Verb::map:
        mapping_ = of_pixels ? map_pixels(c, from.mem, {from.origin, region}, operands_.map_flags, options)
                             : map(c, from.mem, operands_.map_flags, options);
        return;
      case Verb::migrate:
        return migrate(c, to.mem.whole(), draw_[Choice::to_host] ? CL_MIGRATE_MEM_OBJECT_HOST : 0, options);
      case Verb::launch: return copy_by(c, CopyMethod::kernel, to.mem, from.mem, options);
    }
  }

  const Case& c_;
  const pairs::CommandRow& command_;
  const pairs::Choices& draw_;
  const pairs::Operands operands_;
  const Pattern pattern_;
  Mem scratch_;
  Mem mapping_;
  List<cl_event, 4> earlier_;
};

enum class Subject : u8 { buffers, images, svm, usm, command_buffers, devices };

bool is_about(const pairs::CommandRow& command, Subject subject) {
  using pairs::Operand;
  if (command.is_recorded()) return subject == Subject::command_buffers;
  if (command.has(Operand::usm)) return subject == Subject::usm;
  return subject == Subject::devices || subject == (command.has(Operand::svm)     ? Subject::svm
                                                    : command.has(Operand::image) ? Subject::images
                                                                                  : Subject::buffers);
}

void draws(Test& test, Subject subject) {
  constexpr size_t quick_draws = 4;
  const pairs::Offer offer = pairs::offer_of(test.context, pairs::largest_operand(test.budget));
  for (size_t index = 0; index < pairs::commands().size(); ++index) {
    const pairs::CommandRow& command = pairs::commands()[index];
    if (!is_about(command, subject)) continue;
    size_t number = 0;
    const auto run = [&](const pairs::Choices& draw) {
      run_case(test, variation_if(number >= quick_draws, {"%s.%zu", command.name, number}),
               [&](const Case& c) {
                 DrawnCommand drawn(c, command, draw);
                 command.is_recorded() ? drawn.record_and_verify() : drawn.enqueue_and_verify();
               });
      ++number;
    };
    if (!test.listing())
      pairs::for_each_draw(offer, index, scramble(test.settings.seed) + scramble(~test.round), run);
    while (test.listing() && number < pairs::most_draws) run({});
  }
}

constexpr Row rows[] = {
    {"model_pairs_buffers",
     "each buffer command with every legal pair of flags, queues, waits, sizes and offsets",
     mark::random_sequences, with<draws, Subject::buffers>},
    {"model_pairs_images",
     "each image command with every legal pair of types, formats, flags, queues and regions",
     need::images | mark::random_sequences, with<draws, Subject::images>},
    {"model_pairs_svm", "each SVM command with every legal pair of queues, waits, sizes and offsets",
     need::capability(svm_coarse) | mark::random_sequences, with<draws, Subject::svm>},
    {"model_pairs_usm", "each USM command with every legal pair of types, queues, waits, sizes and offsets",
     need::capability(usm_device) | mark::random_sequences, with<draws, Subject::usm>},
    {"model_pairs_command_buffers", "each recorded command with every legal pair of flags, sizes and regions",
     need::capability(command_buffers | command_buffer_version_known) | mark::random_sequences,
     with<draws, Subject::command_buffers>},
    {"model_pairs_devices", "each command on a second device, with each of those choices",
     need::several | mark::variation | mark::random_sequences, with<draws, Subject::devices>},
};

}  // namespace

extern constexpr Suite pairs_tests{rows, Rule::commands_match_model};

}  // namespace clmemtest
