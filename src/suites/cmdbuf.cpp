// Command buffers, on one queue and across queues and devices.
#include "harness/recording.hpp"
#include "suites/jobs.hpp"

namespace clmemtest {
namespace {

enum Spread { one_queue, any_order, two_queues, all_devices };

Queues queues_for(Test& t, Spread spread) {
  const cl_command_queue_properties properties =
      t.device.recording_queue_properties |
      (spread == any_order ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0);
  Queues queues = add_queues(t, properties);
  if (spread == two_queues) queues.add(add_queue(t, 0, properties));
  return queues;
}

// Records with `queue` as the current one.
void on(Test& t, Queue* queue, Callback<void()> record) {
  Queue* current = t.queue;
  t.queue = queue;
  record();
  t.queue = current;
}

void replay_and_wait(Test& t, const Recording& recording, Queue* substitute = nullptr) {
  cl_event done = nullptr;
  replay(t, recording, chained(done), substitute);
  wait_for(t, done);
}

// Adds two frames tile by tile. All tiles share the scratch buffers, so each waits for the barrier before it.
class Pipeline {
 public:
  static constexpr u64 tiles = 16;
  static constexpr u64 frame_bytes = 1024 * sizeof(cl_int);
  static constexpr u64 tile_bytes = frame_bytes / tiles;

  explicit Pipeline(Test& t)
      : t_(t),
        inputs_{buffer(t, frame_bytes), buffer(t, frame_bytes)},
        result_(buffer(t, frame_bytes)),
        scratch_{buffer(t, tile_bytes, CL_MEM_READ_ONLY), buffer(t, tile_bytes, CL_MEM_READ_ONLY)},
        scratch_sum_(buffer(t, tile_bytes, CL_MEM_WRITE_ONLY)),
        frames_{blank_host(t, frame_bytes), blank_host(t, frame_bytes)} {}

  Recording record(const Queues& queues) {
    const Recording recording = start_recording(t_, queues);
    ext::SyncPoint cleared = 0;
    for (u64 tile = 0; tile < tiles; ++tile)
      on(t_, queues[tile % queues.size()], [&] { record_tile(recording, tile, cleared); });
    finalize(t_, recording);
    return recording;
  }

  void run_frames(const Recording& recording) {
    for (int frame = 0; frame < 60 && t_.ok(); ++frame) {
      t_.step("frame %d", frame);
      run_frame(recording);
    }
    for (const Mem& mem : scratch_) {
      track(t_, mem, {zeros});
      verify(t_, mem);
      store(t_, mem);
    }
  }

 private:
  static constexpr Pattern zeros{Pattern::random, 0, 0, solid(0)};

  void record_tile(const Recording& recording, u64 tile, ext::SyncPoint& cleared) {
    ext::SyncPoint copied[2] = {};
    ext::SyncPoint added = 0;
    ext::SyncPoint stored = 0;
    ext::SyncPoint filled[2] = {};
    How first = recorded(recording);
    if (tile != 0) first.after_point(cleared);
    copy(t_, scratch_[0], inputs_[0].part(tile * tile_bytes, tile_bytes), first.signal_point(copied[0]));
    copy_rect(t_, {scratch_[1], {}, 32}, {inputs_[1], {0, tile * tile_bytes / 32}, 32},
              {32, tile_bytes / 32, 1}, first.signal_point(copied[1]));
    add_by_kernel(t_, scratch_sum_, scratch_[0], scratch_[1], 0,
                  recorded(recording).after_point(copied[0]).after_point(copied[1]).signal_point(added));
    copy(t_, result_.from(tile * tile_bytes), scratch_sum_,
         recorded(recording).after_point(added).signal_point(stored));
    for (size_t i = 0; i < 2; ++i)
      fill(t_, scratch_[i], zeros, sizeof(cl_int),
           recorded(recording).after_point(added).signal_point(filled[i]));
    barrier(
        t_,
        recorded(recording).after_point(stored).after_point(filled[0]).after_point(filled[1]).signal_point(
            cleared));
  }

  void run_frame(const Recording& recording) {
    const Scope scope(t_);
    const Source first{t_.fresh()};
    const Source sum{t_.fresh()};
    store(t_, frames_[0], Route::direct, first);
    make_addend(t_, frames_[1], first, 0, sum);
    cl_event written[2] = {};
    for (size_t i = 0; i < 2; ++i) {
      t_.queue = recording.queues[i % recording.queues.size()];
      copy(t_, inputs_[i], frames_[i], chained(written[i]));
    }
    cl_event done = written[0];
    replay(t_, recording, chained(done).after(written[1]));
    track(t_, result_, sum);
    const Mem mapping = map(t_, result_, CL_MAP_READ, blocking().after(done));
    verify(t_, mapping);
    unmap(t_, mapping);
  }

  Test& t_;
  Mem inputs_[2];
  Mem result_;
  Mem scratch_[2];
  Mem scratch_sum_;
  Mem frames_[2];
};

void pipeline(Test& t, Spread spread) {
  Pipeline frames(t);
  frames.run_frames(frames.record(queues_for(t, spread)));
}

void remapped(Test& t, Spread spread, bool automatic) {
  Pipeline frames(t);
  const Queues queues = queues_for(t, spread);
  const Recording original = frames.record(queues);
  frames.run_frames(original);
  Queues others;
  for (size_t i = 0; i < (automatic ? 1 : queues.size()); ++i) others.add(queues[queues.size() - 1 - i]);
  frames.run_frames(remap(t, original, others, automatic));
  frames.run_frames(original);
}

// Recording does nothing. Each replay works on the data of its own time.
void one_command(Test& t, Op op) {
  const Queues queues = queues_for(t, one_queue);
  Job job(t, op, 4 * KiB);
  const Recording recording = start_recording(t, queues);
  job.run(recorded(recording));
  finalize(t, recording);
  for (int round = 0; round < 3; ++round) {
    verify(t, job.to);
    for (const Mem& mem : job.operands()) store(t, mem);
    replay_and_wait(t, recording);
    job.run(predicted());
  }
  for (const Mem& mem : job.operands()) verify(t, mem);
}

void fill_patterns(Test& t) {
  const Mem mem = buffer(t, 8 * KiB);
  const Recording recording = start_recording(t, queues_for(t, one_queue));
  List<Pattern, 8> patterns;
  const auto fill_all = [&](const How& how) {
    for (u32 i = 0; i < patterns.size(); ++i)
      fill(t, mem.part(i * KiB + (1U << i), 5U << i), patterns[i], 1U << i, how);
  };
  while (patterns.size() < (t.device.has(long_integers) ? 8U : 7U)) patterns.add(t.fresh());
  fill_all(recorded(recording));
  finalize(t, recording);
  for (int round = 0; round < 2; ++round) {
    store(t, mem);
    replay_and_wait(t, recording);
    fill_all(predicted());
    verify(t, mem);
  }
}

// One kernel object is recorded twice and then changed again.
void captures_arguments(Test& t) {
  const Mem from = buffer(t, KiB);
  const Mem targets[] = {buffer(t, KiB), buffer(t, KiB), buffer(t, KiB)};
  Kernel kernel(t, KernelId::copy_bytes);
  const Recording recording = start_recording(t, queues_for(t, one_queue));
  for (u32 i = 0; i < 3; ++i) {
    kernel.restart().arg(targets[i]).arg(from).range(100 + i).arg(10 * i, 0, 300 * i, 0);
    if (i < 2) kernel.launch(recorded(recording));
  }
  finalize(t, recording);
  replay_and_wait(t, recording);
  for (u32 i = 0; i < 2; ++i) track_copy(t, targets[i].from(10 * i), from.part(300 * i, 100 + i));
  for (const Mem& mem : targets) verify(t, mem);
}

// Each replay turns a ring by one word, so one that is lost, doubled or done in part shows.
void many_replays(Test& t, bool waiting) {
  const Mem ring = buffer(t, 4 * 61);
  const Mem spare = buffer(t, ring.size);
  const Recording recording = start_recording(t, queues_for(t, one_queue));
  const auto turn = [&](How how) {
    ext::SyncPoint points[2] = {};
    copy(t, spare, ring.from(4), how.signal_point(points[0]));
    copy(t, spare.from(ring.size - 4), ring.part(0, 4), how.signal_point(points[1]));
    how.point = nullptr;
    copy(t, ring, spare, how.after_point(points[0]).after_point(points[1]));
  };
  turn(recorded(recording));
  finalize(t, recording);
  for (int batch = 0; batch < 100 && t.ok(); ++batch) {
    t.step("replays %d to %d", 30 * batch, 30 * batch + 29);
    {
      const Scope scope(t);
      cl_event last = nullptr;
      for (int i = 0; i < 30; ++i) {
        waiting ? replay_and_wait(t, recording) : replay(t, recording, chained(last));
        turn(predicted());
      }
    }
    verify(t, ring);
  }
}

void honours_wait_list(Test& t) {
  const Mem to = buffer(t, KiB);
  const Mem from = buffer(t, KiB);
  const Mem later = buffer(t, KiB);
  const Recording recording = start_recording(t, queues_for(t, one_queue));
  copy(t, to, from, recorded(recording));
  finalize(t, recording);
  Gate& gate = add_gate(t, 0.1);
  cl_event last = gate.event;
  copy(t, from, later, chained(last));
  replay(t, recording, chained(last));
  let_through(t, gate, last, "command buffer");
  copy(t, to, from, predicted());
  verify(t, to);
}

// The command buffer holds its operands, and may run on another queue of the same kind.
void outlives_and_moves(Test& t) {
  const Mem to = buffer(t, KiB);
  const Mem from = buffer(t, KiB);
  const Recording recording = start_recording(t, queues_for(t, one_queue));
  copy(t, to, from, recorded(recording));
  finalize(t, recording);
  expect_destroyed(t, from);
  release(t, from);
  const Mem successor = buffer(t, KiB);
  if (t.ok())
    t.expect(*from.object->destroyed == 0, "a buffer was destroyed while a command buffer still needed it");
  replay_and_wait(t, recording, queues_for(t, one_queue)[0]);
  copy(t, to, from, predicted());
  for (const Mem& mem : {to, successor}) verify(t, mem);
}

void errors(Test& t) {
  const Mem mem = buffer(t, KiB);
  const Mem other = buffer(t, KiB);
  const Recording recording = start_recording(t, queues_for(t, one_queue));
  const auto refusing = [&](cl_int error) {
    How how = recorded(recording);
    how.refusal = error;
    return how;
  };
  t.separately([&] { copy(t, mem.from(1), other, refusing(CL_INVALID_VALUE)); });
  t.separately([&] { copy(t, mem.from(99), mem.part(0, 100), refusing(CL_MEM_COPY_OVERLAP)); });
  t.separately([&] { fill(t, mem.part(4, KiB), t.fresh(), 4, refusing(CL_INVALID_VALUE)); });
  copy(t, mem, other.part(0, 16), recorded(recording));
  t.separately([&] { replay(t, recording, refused(CL_INVALID_OPERATION)); });
  finalize(t, recording);
  t.separately([&] { copy(t, mem, other, refusing(CL_INVALID_OPERATION)); });
  if (t.failed()) return;  // what was wrongly recorded must not run
  replay_and_wait(t, recording);
  copy(t, mem, other.part(0, 16), predicted());
  verify(t, mem);
}

constexpr Needs base = need::feature(command_buffers | command_buffer_version_known);
constexpr Needs adding = base | need::kernel(KernelId::add_words);
constexpr Needs on_two_queues = adding | need::feature(multi_device_recording | multi_queue_recording);
constexpr Needs on_all_devices =
    adding | need::feature(multi_device_recording | cross_device_sync) | need::several;
constexpr Needs explicitly = need::feature(remapping);
constexpr Needs automatically = need::feature(remapping | automatic_remapping);

// clang-format off
#define OP_ROW(op, needs) \
  {"cmdbuf_" #op, "this command alone, with offsets, replayed on changing data", \
   base | (needs), with<one_command, Op::op>}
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
    OP_ROW(svm_copy, need::feature(svm_coarse | recorded_svm)),
    OP_ROW(svm_fill, need::feature(svm_coarse | recorded_svm)),
    {"cmdbuf_fill_patterns", "each pattern size is captured at recording", base, fill_patterns},
    {"cmdbuf_kernel_arguments", "a kernel's arguments are captured at recording", base | need::kernels,
     captures_arguments},
    {"cmdbuf_wait_list", "a replay honours its wait list", base, honours_wait_list},
    {"cmdbuf_holds_operands", "a replay on a substitute queue works after an operand's release", base,
     outlives_and_moves},
    {"cmdbuf_replays", "3000 replays, each waited for, each leave their trace", base,
     with<many_replays, true>},
    {"cmdbuf_replays_queued", "so do 3000 that are enqueued back to back",
     base | need::feature(queued_replays), with<many_replays, false>},
    {"cmdbuf_pipeline_one_queue", "60 frames through a pipeline of 16 tiles", adding,
     with<pipeline, one_queue>},
    {"cmdbuf_pipeline_out_of_order", "the same on an out-of-order queue",
     adding | need::feature(out_of_order_queues | recorded_out_of_order), with<pipeline, any_order>},
    {"cmdbuf_pipeline_two_queues", "the same, dealt to two queues of one device", on_two_queues,
     with<pipeline, two_queues>},
    {"cmdbuf_pipeline_all_devices", "the same, dealt to all devices", on_all_devices,
     with<pipeline, all_devices>},
    {"cmdbuf_remap_explicit_two_queues", "the pipeline with its queues in another order, and the original",
     on_two_queues | explicitly, with<remapped, two_queues, false>},
    {"cmdbuf_remap_explicit_all_devices", "the pipeline with its queues in another order, and the original",
     on_all_devices | explicitly, with<remapped, all_devices, false>},
    {"cmdbuf_remap_automatic_two_queues", "the pipeline remapped to one queue, and the original",
     on_two_queues | automatically, with<remapped, two_queues, true>},
    {"cmdbuf_remap_automatic_all_devices", "the pipeline remapped to one queue, and the original",
     on_all_devices | automatically, with<remapped, all_devices, true>},
    {"cmdbuf_errors", "bad ranges and calls in the wrong state are refused", base, errors},
};

}  // namespace

constexpr Family cmdbuf_tests = rows;

}  // namespace clmemtest
