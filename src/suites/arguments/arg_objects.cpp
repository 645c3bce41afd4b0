// Each kernel object, clone and recorded command has arguments of its own, also when several threads use
// them.
#include "harness/enqueue/mutable.hpp"
#include "suites/arguments/arg_logger.hpp"
#include "suites/common/mutable_copy.hpp"

namespace clmemtest {
namespace {

using namespace logging;

constexpr u32 rounds = 20;

Logger second_kernel_object(const Logger& first, bool cloned) {
  return cloned ? Logger(first, first.kernel.clone()) : Logger(first.c, first.pool);
}

void two_objects(Test& test, bool cloned) {
  for (const bool releases : {false, true}) {
    run_case(test, {releases ? "released_in_flight" : "by_turns"}, [&](const Case& c) {
      Pool pool(c, 3 * rounds);
      Logger first(c, pool);
      for (u32 round = 0; round < rounds; ++round) {
        Logger second = second_kernel_object(first, cloned);
        first.change_some();
        second.launch();
        second.change_some();
        first.launch();
        second.launch();
        if (releases) second.kernel.release();
      }
      pool.verify_logs(c);
    });
  }
  if (!cloned) return;
  run_case(test, "original_released", [](const Case& c) {
    Pool pool(c, 1);
    Logger first(c, pool);
    Logger second = second_kernel_object(first, true);
    first.kernel.release();
    // This new kernel object is likely to get the memory of the released one.
    Logger(c, pool).change(value);
    second.launch();
    pool.verify_logs(c);
  });
}

// One thread with its own kernel object. The harness is not thread-safe, so the thread calls the driver
// directly.
struct LaunchThread {
  static constexpr u32 launches = 100;

  static void* run(void* self) {
    LaunchThread& launch_thread = *static_cast<LaunchThread*>(self);
    enter_thread(launch_thread.number);
    const Logger& logger = launch_thread.logger;
    cl_kernel kernel = logger.kernel.handle();
    const size_t one = 1;
    cl_int error = CL_SUCCESS;
    for (u32 i = 0; i < launches && error == CL_SUCCESS; ++i) {
      error = api.clSetKernelArg(kernel, value, vector_size, logger.pool.value_of(i % choice_count).s);
      if (error == CL_SUCCESS) error = bind_memory_object(kernel, output, logger.pool.memory[output][i % 2]);
      if (error == CL_SUCCESS)
        error = api.clEnqueueNDRangeKernel(logger.c.queue->handle, kernel, 1, nullptr, &one, &one, 0, nullptr,
                                           nullptr);
    }
    launch_thread.error = error;
    launch_thread.call = last_call().id;
    return nullptr;
  }

  void judge_results() {
    const Case& c = logger.c;
    c.queue->last_use = ++c.resources.clock;
    c.verdict.suspect = call;
    if (error != CL_SUCCESS)
      c.fail(Rule::legal_call_succeeds, "%s returned %s", call_name(call), error_text(error).c_str());
    for (u32 i = 0; i < launches; ++i) {
      logger.chosen[value] = i % choice_count;
      logger.chosen[output] = i % 2;
      logger.predict();
    }
    logger.pool.verify_logs(c);
  }

  LaunchThread(const Case& c, u32 number) : number(number), pool(c, launches), logger(c, pool) {}

  u32 number;
  Pool pool;
  Logger logger;
  cl_int error = CL_SUCCESS;
  CallId call = CallId::none;
};

void from_threads(Test& test) {
  for (const bool sharing : {false, true}) {
    run_case(test, {sharing ? "one_queue" : "a_queue_each"}, [&](const Case& c) {
      const auto launch_thread = [&](u32 number) {
        return LaunchThread(sharing ? c : c.on(add_queue(c)), number);
      };
      LaunchThread launch_threads[] = {launch_thread(1), launch_thread(2), launch_thread(3),
                                       launch_thread(4)};
      List<pthread_t, count_of(launch_threads)> threads;
      test.session.worker_status.slow = 1;  // the first launch may compile
      for (LaunchThread& each : launch_threads) {
        pthread_t thread = {};
        if (c.ok() && pthread_create(&thread, nullptr, LaunchThread::run, &each) != 0)
          c.skip("the host has no thread to give");
        if (c.ok()) threads.add(thread);
      }
      for (const pthread_t thread : threads) pthread_join(thread, nullptr);
      trace("joined");
      for (LaunchThread& each : launch_threads) each.judge_results();
    });
  }
}

// New values for some arguments of a recorded command.
struct ArgumentUpdates {
  void add(Logger& logger, Argument argument) {
    const u32 choice = logger.chosen[argument] = logger.other_choice(argument);
    if (argument == local) {
      vectors = local_vectors(choice);
      list.add({local, narrow(vectors * vector_size), nullptr});
      list.add({local + 1, narrow(vectors * vector_size), nullptr});
      list.add({local + 2, sizeof vectors, &vectors});
    } else if (argument == value) {
      bytes = logger.pool.value_of(choice);
      list.add({value, vector_size, &bytes});
    } else {
      list.add({argument, sizeof(cl_mem), &logger.operand(argument).object->handle});
    }
  }

  List<ext::ArgumentUpdate, 7> list;
  cl_uint4 bytes = {};
  u32 vectors = 0;
};

// Records two commands from one kernel object, and updates their arguments between replays. `changed` has a
// bit for each Argument that is updated.
void update_arguments(const Case& c, u32 changed, bool waits) {
  MutableRecording commands(c, ext::field_arguments);
  Pool pool(c, 2 * rounds + 1);
  Logger kernel_object(c, pool);
  Logger recorded[] = {kernel_object, kernel_object};
  for (const Logger& logger : recorded) commands.record(logger.kernel, one_work_item);
  finalize(c, commands.recording);
  const Case replaying = c.on(commands.recording.queues[0]);
  for (u32 round = 0; round < rounds; ++round) {
    replay(c, commands.recording, default_options);
    for (Logger& logger : recorded) logger.predict();
    if (waits) finish(replaying);
    ArgumentUpdates updates[count_of(recorded)];
    const u64 unchanged = c.random.below(3);
    for (u32 i = 0; i < count_of(recorded); ++i) {
      if (i == unchanged) continue;
      for (const Argument argument : arguments) {
        if ((changed >> argument & 1) != 0) updates[i].add(recorded[i], argument);
      }
      commands.change(
          i, {nullptr, static_cast<cl_uint>(updates[i].list.size()), 0, 0, 0, updates[i].list.begin()});
    }
    commands.update();
  }
  finish(replaying);
  // The updates must not have changed the arguments of the kernel object.
  kernel_object.launch();
  pool.verify_logs(c);
}

void mutable_arguments(Test& test) {
  for (const Argument argument : arguments) {
    run_case(test, variation_if(true, {"%s", argument_names[argument]}),
             [&](const Case& c) { update_arguments(c, 1U << argument, true); });
  }
  run_case(test, "all", [](const Case& c) { update_arguments(c, ~0U, true); });
  if (test.device.has(simultaneous_use))
    run_case(test, "all.in_flight", [](const Case& c) { update_arguments(c, ~0U, false); });
}

void mutable_pointers(const Case& c) {
  MutableCopy copying(c);
  for (u32 round = 0; round < rounds && c.ok(); ++round) {
    copying.replay_and_verify();
    copying.update();
  }
}

constexpr Row rows[] = {
    {"arg_kernel_objects", "two kernel objects of one kernel function keep separate arguments", need_logger,
     with<two_objects, false>},
    {"arg_clones", "a cloned kernel starts with its source's arguments, and then has its own",
     need_logger | need::version(210), with<two_objects, true>, Rule::clone_copies_arguments},
    {"arg_threads", "four threads launch one kernel function, each with its own kernel object",
     need_logger | need::rules(110), from_threads, Rule::calls_are_thread_safe},
    {"arg_mutable_arguments", "a recorded kernel's arguments are updated between replays",
     need_logger | need::capability(mutable_dispatch), mutable_arguments, Rule::update_changes_dispatch},
    {"arg_mutable_pointers", "a recorded kernel's SVM pointer is updated between replays", need_mutable_copy,
     mutable_pointers, Rule::update_changes_dispatch},
};

}  // namespace

extern constexpr Suite arg_objects_tests{rows, Rule::launch_captures_arguments};

}  // namespace clmemtest
