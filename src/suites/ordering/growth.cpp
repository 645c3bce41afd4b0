// Leaks of anything but memory objects, which have a destructor callback to miss; see life.cpp for those.
#include "harness/check/growth.hpp"

#include "harness/enqueue/recording.hpp"
#include "harness/enqueue/relay.hpp"
#include "harness/enqueue/submit.hpp"
#include "harness/enqueue/threads.hpp"
#include "harness/objects/context.hpp"
#include "harness/objects/svm.hpp"
#include "harness/objects/usm.hpp"
#include "suites/common/mutable_copy.hpp"
#include "suites/common/samplers.hpp"
#include "suites/common/samples.hpp"
#include "suites/model/run_sequence.hpp"

namespace clmemtest {
namespace {

constexpr Repetitions of_a_command = {128, 2048, 8192};
constexpr Repetitions of_a_sequence = {32, 256, 1024};
constexpr Repetitions of_a_context = {4, 16, 64};

// Each repetition has a scope of its own, which finishes its commands and releases what it has created.
void repeat_in_scopes(const Case& c, const Repetitions& counts, Callback<void()> repeated) {
  expect_to_level_off(c, counts, [&] {
    const Scope scope(c);
    repeated();
  });
}

void commands(Test& test, Operands kind) {
  for_each_op(test, kind, [&](Op op) {
    // A map is repeated with its unmap.
    if (op == Op::unmap || op == Op::svm_unmap) return;
    const bool is_basic = op == Op::write || op == Op::kernel || op == Op::copy_image || op == Op::svm_copy;
    run_case(test, variation_if(!is_basic, {"%s", op_name(op)}), [&](const Case& c) {
      SampleCommand sample(c, op, 4 * KiB);
      repeat_in_scopes(c, of_a_command, [&] {
        cl_event done = nullptr;
        sample.run(c, non_blocking().signal(done));
        // The scope ends a mapping, and early unmaps are another test's subject.
        if (sample.to.object == nullptr || c.random.one_in(2)) wait_for(c, done);
      });
      if (sample.to.object != nullptr) sample.verify_result(c);
    });
  });
}

// What the repetitions of a case share.
struct Lasting {
  Mem to;
  Mem from;
  Mem block;
};

void write_to(const Case& c, const Mem& mem, const Lasting& lasting) {
  copy(c, mem, lasting.block, non_blocking());
}

void use_queue(const Case& c, const Lasting& lasting, cl_command_queue_properties properties) {
  cl_event done = nullptr;
  copy(c.on(add_queue(c, 0, properties)), lasting.to, lasting.from, non_blocking().signal(done));
}

void release_busy_queue(const Case& c, const Lasting& lasting) {
  Queue* queue = add_queue(c);
  cl_event done = nullptr;
  copy(c.on(queue), lasting.to, lasting.from, non_blocking().signal(done));
  renew_queue(c, *queue, 0);
  wait_for(c, done);
}

// A gate would start a thread in each repetition, and under QEMU each thread leaks.
void wait_for_user_event(const Case& c, const Lasting& lasting) {
  cl_event event = user_event(c);
  if (c.ok()) check(c, api.clSetUserEventStatus(event, CL_COMPLETE));
  copy(c, lasting.to, lasting.from, non_blocking().after(event));
}

void wait_for_callback(const Case& c, const Lasting& lasting) {
  cl_event done = nullptr;
  copy(c, lasting.to, lasting.from, chained(done));
  in_callback_of(c, done, 0, [] {});
}

void launch_clone(const Case& c, const Lasting& lasting) {
  if (!can_run(c, kernels::copy_bytes)) return c.skip("the device cannot run the kernel");
  Kernel kernel(c, kernels::copy_bytes);
  kernel.arg(lasting.to).arg(lasting.from).range(lasting.from.size).arg(0, 0, 0, 0).clone().launch();
  track_copy(c, lasting.to, lasting.from);
}

void replay_new_recording(const Case& c, const Lasting& lasting) {
  Queues queues;
  queues.add(add_queue(c, 0, c.device.recording_queue_properties));
  const Recording recording = start_recording(c, queues);
  copy(c.on(queues[0]), lasting.to, lasting.from, recorded(recording));
  finalize(c, recording);
  replay(c, recording, non_blocking());
  copy(c, lasting.to, lasting.from, predicted());
}

void wait_for_semaphore(const Case& c, const Lasting& lasting) {
  cl_event first = nullptr;
  copy(c, lasting.to, lasting.from, chained(first));
  pass_through_semaphore(c, c, first);
}

void free_in_queue(const Case& c, const Lasting& lasting) {
  const Mem mem = blank_svm(c, 256);
  write_to(c, mem, lasting);
  List<void*, 1> list;
  list.add(mem.pointer());
  submit(c, non_blocking(), [&](const Command& command) {
    return command.enqueue(api.clEnqueueSVMFree, 1, command.keep_argument(list), nullptr, nullptr);
  });
  if (c.ok()) mem.object->live = false;
}

Mem new_image(const Case& c, cl_mem_object_type type) {
  return blank_image(c, format_of(CL_RGBA, CL_UNSIGNED_INT32), {type, {16, 1, 1}});
}

// Each creates an object, and uses it once.
constexpr struct Creator {
  const char* name;
  u32 version;
  u64 capabilities;
  void (*create)(const Case&, const Lasting&);
} creators[] = {
    {"queue", 100, 0, [](const Case& c, const Lasting& it) { use_queue(c, it, 0); }},
    {"profiling_queue", 100, 0,
     [](const Case& c, const Lasting& it) { use_queue(c, it, CL_QUEUE_PROFILING_ENABLE); }},
    {"out_of_order_queue", 100, out_of_order_queues,
     [](const Case& c, const Lasting& it) { use_queue(c, it, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE); }},
    {"busy_queue", 100, 0, release_busy_queue},
    {"user_event", 110, 0, wait_for_user_event},
    {"callback", 110, 0, wait_for_callback},
    {"marker_and_barrier", 120, 0,
     [](const Case& c, const Lasting& /*unused*/) {
       cl_event event = nullptr;
       marker(c, chained(event));
       barrier(c, chained(event));
     }},
    {"buffer", 100, 0, [](const Case& c, const Lasting& it) { write_to(c, blank_buffer(c, 256), it); }},
    {"alloc_host_ptr", 100, 0,
     [](const Case& c, const Lasting& it) { write_to(c, blank_buffer(c, 256, alloc_host), it); }},
    {"copy_host_ptr", 100, 0,
     [](const Case& c, const Lasting& it) { write_to(c, buffer(c, 256, copy_host), it); }},
    {"use_host_ptr", 100, 0,
     [](const Case& c, const Lasting& it) { write_to(c, buffer(c, 256, use_host), it); }},
    {"sub_buffer", 110, 0, [](const Case& c, const Lasting& it) { write_to(c, sub_buffer(c, it.to), it); }},
    {"image", 100, images,
     [](const Case& c, const Lasting& it) { write_to(c, new_image(c, CL_MEM_OBJECT_IMAGE2D), it); }},
    {"buffer_image", 120, images,
     [](const Case& c, const Lasting& it) { write_to(c, new_image(c, CL_MEM_OBJECT_IMAGE1D_BUFFER), it); }},
    {"sampler", 100, images,
     [](const Case& c, const Lasting& /*unused*/) { make_sampler(c, CL_ADDRESS_CLAMP); }},
    {"svm", 200, svm_coarse, [](const Case& c, const Lasting& it) { write_to(c, blank_svm(c, 256), it); }},
    {"svm_enqueued_free", 200, svm_coarse, free_in_queue},
    {"usm", 120, usm_device,
     [](const Case& c, const Lasting& it) { write_to(c, blank_usm(c, Usm::device, 256), it); }},
    {"clone", 210, 0, launch_clone},
    {"command_buffer", 120, command_buffers | command_buffer_version_known, replay_new_recording},
    {"semaphore", 120, semaphores, wait_for_semaphore},
};

// Only the newest event of the chain is held, so nothing needs the others.
void event_chain(const Case& c, const Lasting& lasting) {
  cl_event last = nullptr;
  expect_to_level_off(c, of_a_command, [&] {
    cl_event before = last;
    copy(c, lasting.to, lasting.from, chained(last));
    if (!c.ok()) return;
    release_owned(c, before);
    check(c, api.clWaitForEvents(1, &last));
  });
}

void objects(Test& test) {
  const auto run = [&](const CaseName& name, Callback<void(const Case&, const Lasting&)> body) {
    run_case(test, name, [&](const Case& c) {
      const Lasting lasting{buffer(c, 256), buffer(c, 256), host(c, 256)};
      body(c, lasting);
      verify(c, lasting.to);
    });
  };
  run("event_chain", &event_chain);
  for (const Creator& creator : creators) {
    if (test.device.version < creator.version || !test.device.has(creator.capabilities)) continue;
    run(variation_if(creator.create != release_busy_queue, {"%s", creator.name}),
        [&](const Case& c, const Lasting& lasting) {
          repeat_in_scopes(c, of_a_command, [&] { creator.create(c, lasting); });
        });
  }
}

void updates(const Case& c) {
  MutableCopy copying(c);
  expect_to_level_off(c, of_a_command, [&] { copying.update(); });
  copying.replay_and_verify();
}

void repeat_sequence(const Case& c, const Repetitions& counts, Callback<void()> sequence) {
  const Random start = c.random;
  repeat_in_scopes(c, counts, [&] {
    c.random = start;
    sequence();
  });
}

void sequences(Test& test) {
  for (u32 number = 0; number < (test.settings.full ? 32 : 4); ++number) {
    run_case(test, {"sequence_%u", number}, [](const Case& c) {
      repeat_sequence(c, of_a_sequence, [&] { run_sequence(c, Ordering::mixed, with_everything, 8); });
    });
  }
}

// In one case the context is released last, and in the other before its queues and objects.
void contexts(Test& test) {
  constexpr unsigned features = with_sub_buffers | with_images | with_barriers;
  run_case(test, "released_last", [](const Case& c) {
    repeat_sequence(c, of_a_context, [&] {
      in_own_context(
          c, [](const Case& inside) { run_sequence(inside, Ordering::mixed, features | with_svm, 24); });
    });
  });
  run_case(test, "released_first", [](const Case& c) {
    repeat_sequence(c, of_a_context,
                    [&] { run_sequence(c, Ordering::mixed, features | with_context_release, 24); });
  });
}

constexpr Row rows[] = {
    {"life_growth_objects",
     "creating and releasing each kind of object over and over levels off (our policy)", need::nothing,
     objects},
    {"life_growth_buffers", "repeating each buffer command levels off (our policy)", need::nothing,
     with<commands, Operands::buffers>},
    {"life_growth_images", "repeating each image command levels off (our policy)", need::images,
     with<commands, Operands::images>},
    {"life_growth_svm", "repeating each SVM command levels off (our policy)", need::capability(svm_coarse),
     with<commands, Operands::svm>},
    {"life_growth_updates", "updating a recorded kernel over and over levels off (our policy)",
     need_mutable_copy, updates, Rule::update_changes_dispatch},
    {"model_growth", "repeating a short random sequence levels off (our policy)",
     mark::costly | mark::sequences_for_leaks, sequences},
    {"model_growth_devices", "repeating one over several devices levels off (our policy)",
     need::several | mark::costly | mark::sequences_for_leaks, sequences},
    {"model_growth_contexts", "repeating one in contexts that are destroyed levels off (our policy)",
     mark::costly | mark::sequences_for_leaks, contexts},
};

}  // namespace

extern constexpr Suite growth_tests{rows, Rule::transfer_moves_bytes};

}  // namespace clmemtest
