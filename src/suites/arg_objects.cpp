// Several holders of one kernel's arguments: kernel objects, clones, threads and recorded commands.
#include "harness/enqueue/mutable.hpp"
#include "suites/arg_logger.hpp"

namespace clmemtest {
namespace {

using namespace logging;

constexpr u32 rounds = 20;

Logger second_of(const Logger& first, bool cloned) {
  return cloned ? Logger(first, first.kernel.clone()) : Logger(first.c, first.pool);
}

void two_objects(Test& test, bool cloned) {
  for (const bool releases : {false, true}) {
    run_case(test, {releases ? "released_in_flight" : "by_turns"}, [&](const Case& c) {
      Pool pool(c, 3 * rounds);
      Logger first(c, pool);
      for (u32 round = 0; round < rounds; ++round) {
        Logger second = second_of(first, cloned);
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
    Logger second = second_of(first, true);
    first.kernel.release();
    // It may take the place of the first.
    Logger(c, pool).change(value);
    second.launch();
    pool.verify_logs(c);
  });
}

// The harness is for one thread, so this calls the driver itself.
struct Launcher {
  static constexpr u32 launches = 100;

  static void* run(void* self) {
    Launcher& launcher = *static_cast<Launcher*>(self);
    enter_thread(launcher.number);
    const Logger& logger = launcher.logger;
    cl_kernel kernel = logger.kernel.handle();
    const size_t one = 1;
    cl_int error = CL_SUCCESS;
    for (u32 i = 0; i < launches && error == CL_SUCCESS; ++i) {
      error = api.clSetKernelArg(kernel, value, cell, logger.pool.value_of(i % choices).s);
      if (error == CL_SUCCESS) error = bind_memory_object(kernel, output, logger.pool.memory[output][i % 2]);
      if (error == CL_SUCCESS)
        error = api.clEnqueueNDRangeKernel(logger.c.queue->handle, kernel, 1, nullptr, &one, &one, 0, nullptr,
                                           nullptr);
    }
    launcher.error = error;
    launcher.call = last_call().id;
    return nullptr;
  }

  void conclude() {
    const Case& c = logger.c;
    c.queue->last_use = ++c.resources.clock;
    c.verdict.suspect = call;
    if (error != CL_SUCCESS)
      c.fail(Rule::legal_call_succeeds, "%s returned %s", call_name(call), error_text(error).c_str());
    for (u32 i = 0; i < launches; ++i) {
      logger.chosen[value] = i % choices;
      logger.chosen[output] = i % 2;
      logger.predict();
    }
    logger.pool.verify_logs(c);
  }

  Launcher(const Case& c, u32 number) : number(number), pool(c, launches), logger(c, pool) {}

  u32 number;
  Pool pool;
  Logger logger;
  cl_int error = CL_SUCCESS;
  CallId call = CallId::none;
};

void from_threads(Test& test) {
  for (const bool sharing : {false, true}) {
    run_case(test, {sharing ? "one_queue" : "a_queue_each"}, [&](const Case& c) {
      const auto launcher = [&](u32 number) { return Launcher(sharing ? c : c.on(add_queue(c)), number); };
      Launcher launchers[] = {launcher(1), launcher(2), launcher(3), launcher(4)};
      List<pthread_t, count_of(launchers)> threads;
      test.session.worker_status.slow = 1;  // the first launch may compile
      for (Launcher& each : launchers) {
        pthread_t thread = {};
        if (c.ok() && pthread_create(&thread, nullptr, Launcher::run, &each) != 0)
          c.skip("the host has no thread to give");
        if (c.ok()) threads.add(thread);
      }
      for (const pthread_t thread : threads) pthread_join(thread, nullptr);
      trace("joined");
      for (Launcher& each : launchers) each.conclude();
    });
  }
}

// New values for some arguments of a recorded command.
struct Changes {
  void add(Logger& logger, Argument argument) {
    const u32 choice = logger.chosen[argument] = logger.another(argument);
    if (argument == local) {
      cells = local_cells(choice);
      list.add({local, narrow(cells * cell), nullptr});
      list.add({local + 1, narrow(cells * cell), nullptr});
      list.add({local + 2, sizeof cells, &cells});
    } else if (argument == value) {
      bytes = logger.pool.value_of(choice);
      list.add({value, cell, &bytes});
    } else {
      list.add({argument, sizeof(cl_mem), &logger.operand(argument).object->handle});
    }
  }

  List<ext::ArgumentUpdate, 7> list;
  cl_uint4 bytes = {};
  u32 cells = 0;
};

// Two commands are recorded from one kernel object. `changed` has a bit for each argument.
void update_arguments(const Case& c, u32 changed, bool waits) {
  MutableRecording commands(c, ext::field_arguments);
  Pool pool(c, 2 * rounds + 1);
  Logger live(c, pool);
  Logger recorded[] = {live, live};
  for (const Logger& logger : recorded) commands.record(logger.kernel, one_item);
  finalize(c, commands.recording);
  const Case replaying = c.on(commands.recording.queues[0]);
  for (u32 round = 0; round < rounds; ++round) {
    replay(c, commands.recording, default_options);
    for (Logger& logger : recorded) logger.predict();
    if (waits) finish(replaying);
    Changes changes[count_of(recorded)];
    const u64 spared = c.random.below(3);
    for (u32 i = 0; i < count_of(recorded); ++i) {
      if (i == spared) continue;
      for (const Argument argument : arguments) {
        if ((changed >> argument & 1) != 0) changes[i].add(recorded[i], argument);
      }
      commands.change(
          i, {nullptr, static_cast<cl_uint>(changes[i].list.size()), 0, 0, 0, changes[i].list.begin()});
    }
    commands.update();
  }
  finish(replaying);
  // The kernel object still has its own.
  live.launch();
  pool.verify_logs(c);
}

void mutable_arguments(Test& test) {
  for (const Argument argument : arguments) {
    run_case(test, {"%s", argument_names[argument]},
             [&](const Case& c) { update_arguments(c, 1U << argument, true); });
  }
  run_case(test, "all", [](const Case& c) { update_arguments(c, ~0U, true); });
  if (test.device.has(simultaneous_use))
    run_case(test, "all.in_flight", [](const Case& c) { update_arguments(c, ~0U, false); });
}

constexpr Row rows[] = {
    {"arg_kernel_objects", "two objects of one kernel keep their arguments apart", logs,
     with<two_objects, false>},
    {"arg_clones", "a cloned kernel starts with its source's arguments, and then has its own",
     logs | need::version(210), with<two_objects, true>, Rule::clone_copies_arguments},
    {"arg_threads", "four threads launch one kernel, each with an object of its own", logs | need::rules(110),
     from_threads, Rule::calls_are_thread_safe},
    {"arg_mutable_arguments", "a recorded kernel's arguments are updated between replays",
     logs | need::capability(mutable_dispatch), mutable_arguments, Rule::update_changes_dispatch},
};

}  // namespace

extern constexpr Suite arg_objects_tests{rows, Rule::launch_captures_arguments};

}  // namespace clmemtest
