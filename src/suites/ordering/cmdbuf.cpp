// cl_khr_command_buffer, on one queue and across queues and devices.
#include "harness/enqueue/recording.hpp"
#include "suites/common/samples.hpp"

namespace clmemtest {
namespace {

enum QueueSetup : u8 { one_queue, out_of_order, two_queues, all_devices };

Queues queues_for(const Case& c, QueueSetup setup) {
  const cl_command_queue_properties properties =
      c.device.recording_queue_properties |
      (setup == out_of_order ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0);
  Queues queues = add_queues(c, properties);
  if (setup == two_queues) queues.add(add_queue(c, 0, properties));
  return queues;
}

void replay_and_wait(const Case& c, const Recording& recording, Queue* substitute = nullptr) {
  cl_event done = nullptr;
  replay(c, recording, chained(done), substitute);
  wait_for(c, done);
}

// A recorded pipeline that adds two frames tile by tile. All tiles share the scratch buffers, so each tile
// waits for the barrier that ends the tile before it.
class Pipeline {
 public:
  static constexpr u64 tiles = 16;
  static constexpr u64 frame_bytes = 1024 * sizeof(cl_int);
  static constexpr u64 tile_bytes = frame_bytes / tiles;

  explicit Pipeline(const Case& c)
      : c_(c),
        inputs_{buffer(c, frame_bytes), buffer(c, frame_bytes)},
        result_(buffer(c, frame_bytes)),
        scratch_{buffer(c, tile_bytes, CL_MEM_READ_ONLY), buffer(c, tile_bytes, CL_MEM_READ_ONLY)},
        scratch_sum_(buffer(c, tile_bytes, CL_MEM_WRITE_ONLY)),
        frames_{blank_host(c, frame_bytes), blank_host(c, frame_bytes)} {}

  Recording record(const Queues& queues) {
    const Recording recording = start_recording(c_, queues);
    ext::SyncPoint cleared = 0;
    for (u64 tile = 0; tile < tiles; ++tile)
      record_tile(c_.on(queues[tile % queues.size()]), recording, tile, cleared);
    finalize(c_, recording);
    return recording;
  }

  void run_frames(const Recording& recording) {
    for (int frame = 0; frame < 60 && c_.ok(); ++frame) {
      run_frame(recording);
    }
    for (const Mem& mem : scratch_) {
      track(c_, mem, {zeros});
      verify(c_, mem);
      store(c_, mem);
    }
  }

 private:
  static constexpr Pattern zeros{Pattern::random, 0, 0, solid(0)};

  void record_tile(const Case& c, const Recording& recording, u64 tile, ext::SyncPoint& cleared) {
    ext::SyncPoint copied[2] = {};
    ext::SyncPoint added = 0;
    ext::SyncPoint stored = 0;
    ext::SyncPoint filled[2] = {};
    EnqueueOptions first = recorded(recording);
    if (tile != 0) first.after_point(cleared);
    copy(c, scratch_[0], inputs_[0].part(tile * tile_bytes, tile_bytes), first.signal_point(copied[0]));
    copy_rect(c, {scratch_[1], {}, 32}, {inputs_[1], {0, tile * tile_bytes / 32}, 32},
              {32, tile_bytes / 32, 1}, first.signal_point(copied[1]));
    add_by_kernel(c, scratch_sum_, scratch_[0], scratch_[1], 0,
                  recorded(recording).after_point(copied[0]).after_point(copied[1]).signal_point(added));
    copy(c, result_.from(tile * tile_bytes), scratch_sum_,
         recorded(recording).after_point(added).signal_point(stored));
    for (size_t i = 0; i < 2; ++i)
      fill(c, scratch_[i], zeros, sizeof(cl_int),
           recorded(recording).after_point(added).signal_point(filled[i]));
    barrier(
        c, recorded(recording).after_point(stored).after_point(filled[0]).after_point(filled[1]).signal_point(
               cleared));
  }

  void run_frame(const Recording& recording) {
    const Scope scope(c_);
    const Addition addition = fresh_addition(c_, false);
    store(c_, frames_[0], Path::direct, addition.a);
    store(c_, frames_[1], Path::direct, addition.b);
    cl_event written[2] = {};
    for (size_t i = 0; i < 2; ++i)
      copy(c_.on(recording.queues[i % recording.queues.size()]), inputs_[i], frames_[i], chained(written[i]));
    cl_event done = written[0];
    replay(c_, recording, chained(done).after(written[1]));
    track(c_, result_, addition.sum);
    mark_written(c_, result_, Path::copy);
    const Mem mapping = map(c_, result_, CL_MAP_READ, blocking().after(done));
    verify(c_, mapping);
    unmap(c_, mapping);
  }

  const Case& c_;
  Mem inputs_[2];
  Mem result_;
  Mem scratch_[2];
  Mem scratch_sum_;
  Mem frames_[2];
};

void pipeline(const Case& c, QueueSetup setup) {
  Pipeline frames(c);
  frames.run_frames(frames.record(queues_for(c, setup)));
}

void remapped(const Case& c, QueueSetup setup, bool automatic) {
  Pipeline frames(c);
  const Queues queues = queues_for(c, setup);
  const Recording original = frames.record(queues);
  frames.run_frames(original);
  Queues others;
  for (size_t i = 0; i < (automatic ? 1 : queues.size()); ++i) others.add(queues[queues.size() - 1 - i]);
  frames.run_frames(remap(c, original, others, automatic));
  frames.run_frames(original);
}

// Recording a command must not change memory. Each replay must work on the data that its operands hold at
// that time.
void one_command(const Case& c, Op op) {
  const Queues queues = queues_for(c, one_queue);
  SampleCommand sample(c, op, 4 * KiB);
  sample.has_buffer_offset = true;
  const Recording recording = start_recording(c, queues);
  sample.run(c, recorded(recording));
  finalize(c, recording);
  for (int round = 0; round < 3; ++round) {
    verify(c, sample.to);
    for (const Mem& mem : sample.operands()) store(c, mem);
    replay_and_wait(c, recording);
    sample.run(c, predicted());
  }
  for (const Mem& mem : sample.operands()) verify(c, mem);
}

void fill_patterns(Test& test) {
  for (u32 size = 1; size <= largest_type_size(test.device); size *= 2) {
    run_case(test, {"pattern_%u", size}, [&](const Case& c) {
      const Mem mem = buffer(c, 2 * KiB);
      const Pattern patterns[] = {c.new_pattern(), c.new_pattern()};
      const auto fill_both = [&](const EnqueueOptions& options) {
        fill(c, mem.part(size, 5 * size), patterns[0], size, options);
        fill(c, mem.part(KiB, 3 * size), patterns[1], size, options);
      };
      const Recording recording = start_recording(c, queues_for(c, one_queue));
      fill_both(recorded(recording).reusing_arguments());
      finalize(c, recording);
      for (int round = 0; round < 2; ++round) {
        store(c, mem);
        replay_and_wait(c, recording);
        fill_both(predicted());
        verify(c, mem);
      }
    });
  }
}

// One kernel object is recorded twice with different arguments, and gets a third set before the replay.
void captures_arguments(const Case& c) {
  const Mem from = buffer(c, KiB);
  const Mem targets[] = {buffer(c, KiB), buffer(c, KiB), buffer(c, KiB)};
  Kernel kernel(c, kernels::copy_bytes);
  const Recording recording = start_recording(c, queues_for(c, one_queue));
  for (u32 i = 0; i < 3; ++i) {
    kernel.at(0).arg(targets[i]).arg(from).range(100 + i).arg(10 * i, 0, 300 * i, 0);
    if (i < 2) kernel.launch(recorded(recording));
  }
  finalize(c, recording);
  replay_and_wait(c, recording);
  for (u32 i = 0; i < 2; ++i) track_copy(c, targets[i].from(10 * i), from.part(300 * i, 100 + i));
  for (const Mem& mem : targets) verify(c, mem);
}

// Each replay rotates a buffer by one word, so a replay that is lost, repeated or incomplete shows in the
// data.
void many_replays(const Case& c, bool waiting) {
  const Mem ring = buffer(c, 4 * 61);
  const Mem scratch = buffer(c, ring.size);
  const Recording recording = start_recording(c, queues_for(c, one_queue));
  const auto rotate = [&](EnqueueOptions options) {
    ext::SyncPoint points[2] = {};
    copy(c, scratch, ring.from(4), options.signal_point(points[0]));
    copy(c, scratch.from(ring.size - 4), ring.part(0, 4), options.signal_point(points[1]));
    options.point = nullptr;
    copy(c, ring, scratch, options.after_point(points[0]).after_point(points[1]));
  };
  rotate(recorded(recording));
  finalize(c, recording);
  for (int batch = 0; batch < 100 && c.ok(); ++batch) {
    {
      const Scope scope(c);
      cl_event last = nullptr;
      for (int i = 0; i < 30; ++i) {
        waiting ? replay_and_wait(c, recording) : replay(c, recording, chained(last));
        rotate(predicted());
      }
    }
    verify(c, ring);
  }
}

void honours_wait_list(const Case& c) {
  const Mem to = buffer(c, KiB);
  const Mem from = buffer(c, KiB);
  const Mem later = buffer(c, KiB);
  const Recording recording = start_recording(c, queues_for(c, one_queue));
  copy(c, to, from, recorded(recording));
  finalize(c, recording);
  Gate gate(c, seconds_to_run(c, [&] { replay_and_wait(c, recording); }));
  cl_event last = gate.event();
  copy(c, from, later, chained(last));
  gate.arm();
  replay(c, recording, chained(last));
  gate.expect_waiting_then_open(last, "command buffer");
  copy(c, to, from, predicted());
  verify(c, to);
}

// Some drivers pass a replay's wait list on to its recorded commands, and lose it if there are none.
void empty_honours_wait_list(const Case& c) {
  const Recording recording = start_recording(c, queues_for(c, one_queue));
  finalize(c, recording);
  Gate gate(c, seconds_to_run(c, [&] { replay_and_wait(c, recording); }));
  cl_event last = gate.event();
  gate.arm();
  replay(c, recording, chained(last));
  gate.expect_waiting_then_open(last, "command buffer");
}

// A command buffer retains its operands, and may be enqueued on another queue with the same properties.
void holds_operands(const Case& c) {
  const Mem to = buffer(c, KiB);
  const Mem from = buffer(c, KiB);
  const Recording recording = start_recording(c, queues_for(c, one_queue));
  copy(c, to, from, recorded(recording));
  finalize(c, recording);
  expect_destroyed(c, from);
  release(c, from);
  const Mem successor = buffer(c, KiB);
  expect_alive(c, from, "a command buffer");
  replay_and_wait(c, recording, queues_for(c, one_queue)[0]);
  copy(c, to, from, predicted());
  for (const Mem& mem : {to, successor}) verify(c, mem);
}

EnqueueOptions refused_by(const Recording& recording, cl_int error) {
  EnqueueOptions options = recorded(recording);
  options.refusal = error;
  return options;
}

// A call that is refused must leave the command buffer as it was.
void errors(Test& test) {
  const auto run = [&](const char* name, bool finalized,
                       void (*call)(const Case&, const Recording&, const Mem&, const Mem&)) {
    run_case(test, {"%s", name}, [&](const Case& c) {
      const Mem mem = buffer(c, KiB);
      const Mem other = buffer(c, KiB);
      const Recording recording = start_recording(c, queues_for(c, one_queue));
      copy(c, mem, other.part(0, 16), recorded(recording));
      if (!finalized) call(c, recording, mem, other);
      finalize(c, recording);
      if (finalized) call(c, recording, mem, other);
      replay_and_wait(c, recording);
      copy(c, mem, other.part(0, 16), predicted());
      verify(c, mem);
    });
  };
  run("copy_ends_late", false,
      [](const Case& c, const Recording& recording, const Mem& mem, const Mem& other) {
        copy(c, mem.from(1), other, refused_by(recording, CL_INVALID_VALUE));
      });
  run("copy_overlaps", false, [](const Case& c, const Recording& recording, const Mem& mem, const Mem&) {
    copy(c, mem.from(99), mem.part(0, 100), refused_by(recording, CL_MEM_COPY_OVERLAP));
  });
  run("fill_ends_late", false, [](const Case& c, const Recording& recording, const Mem& mem, const Mem&) {
    fill(c, mem.part(4, KiB), c.new_pattern(), 4, refused_by(recording, CL_INVALID_VALUE));
  });
  run("replay_too_early", false, [](const Case& c, const Recording& recording, const Mem&, const Mem&) {
    replay(c, recording, refused(CL_INVALID_OPERATION));
  });
  run("record_too_late", true,
      [](const Case& c, const Recording& recording, const Mem& mem, const Mem& other) {
        copy(c, mem, other, refused_by(recording, CL_INVALID_OPERATION));
      });
}

constexpr Needs need_recording = need::capability(command_buffers | command_buffer_version_known);
constexpr Needs need_pipeline = need_recording | need::kernel(kernels::add_words);
constexpr Needs on_two_queues =
    need_pipeline | need::capability(multi_device_recording | multi_queue_recording);
constexpr Needs on_all_devices =
    need_pipeline | need::capability(multi_device_recording | cross_device_sync) | need::several;
constexpr Needs need_remapping = need::capability(remapping);
constexpr Needs need_automatic_remapping = need::capability(remapping | automatic_remapping);

// clang-format off
#define OP_ROW(op, needs) \
  {"cmdbuf_" #op, "a recorded " #op ", replayed on changing data", \
   need_recording | (needs), with<one_command, Op::op>}
// clang-format on

constexpr Row rows[] = {
    OP_ROW(copy, need::nothing),
    OP_ROW(copy_rect, need::nothing),
    OP_ROW(fill, need::nothing),
    OP_ROW(kernel, need::kernels),
    OP_ROW(copy_image, need::images),
    OP_ROW(fill_image, need::images),
    OP_ROW(image_to_buffer, need::images),
    OP_ROW(buffer_to_image, need::images),
    OP_ROW(svm_copy, need::capability(svm_coarse | recorded_svm)),
    OP_ROW(svm_fill, need::capability(svm_coarse | recorded_svm)),
    {"cmdbuf_fill_patterns", "a fill's pattern is captured at recording", need_recording, fill_patterns,
     Rule::recording_captures_arguments},
    {"cmdbuf_kernel_arguments", "a kernel's arguments are captured at recording",
     need_recording | need::kernels | need::capability(captured_arguments), captures_arguments,
     Rule::recording_captures_arguments},
    {"cmdbuf_wait_list", "a replay honours its wait list", need_recording,
     with<in_several_trials, honours_wait_list>, Rule::commands_keep_order},
    {"cmdbuf_empty_wait_list", "the replay of an empty command buffer honours its wait list", need_recording,
     with<in_several_trials, empty_honours_wait_list>, Rule::commands_keep_order},
    {"cmdbuf_holds_operands", "a replay on a substitute queue works after an operand's release",
     need_recording | need::capability(retained_operands), holds_operands, Rule::object_lives_while_used},
    {"cmdbuf_replays", "each of 3000 replays takes effect once, with a wait after each",
     need_recording | mark::variation, with<many_replays, true>},
    {"cmdbuf_replays_queued", "each of 3000 replays takes effect once, enqueued back to back",
     need_recording | need::capability(queued_replays), with<many_replays, false>},
    {"cmdbuf_pipeline_one_queue", "60 frames through a recorded pipeline of 16 tiles", need_pipeline,
     with<pipeline, one_queue>},
    {"cmdbuf_pipeline_out_of_order", "a recorded pipeline on an out-of-order queue",
     need_pipeline | need::capability(out_of_order_queues | recorded_out_of_order) | mark::variation,
     with<pipeline, out_of_order>},
    {"cmdbuf_pipeline_two_queues", "a recorded pipeline, spread over two queues of one device", on_two_queues,
     with<pipeline, two_queues>},
    {"cmdbuf_pipeline_all_devices", "a recorded pipeline, spread over all devices",
     on_all_devices | mark::variation, with<pipeline, all_devices>},
    {"cmdbuf_remap_explicit_two_queues", "a pipeline remapped to its queues in another order",
     on_two_queues | need_remapping, with<remapped, two_queues, false>},
    {"cmdbuf_remap_explicit_all_devices", "a pipeline remapped to its queues in another order",
     on_all_devices | need_remapping | mark::variation, with<remapped, all_devices, false>},
    {"cmdbuf_remap_automatic_two_queues", "a pipeline remapped to one queue",
     on_two_queues | need_automatic_remapping | mark::variation, with<remapped, two_queues, true>},
    {"cmdbuf_remap_automatic_all_devices", "a pipeline remapped to one queue",
     on_all_devices | need_automatic_remapping | mark::variation, with<remapped, all_devices, true>},
    {"cmdbuf_errors", "recording bad ranges, and calls in the wrong state, are refused", need_recording,
     errors},
};

}  // namespace

extern constexpr Suite cmdbuf_tests{rows, Rule::replay_equals_enqueue};

}  // namespace clmemtest
