// Launches of one kernel in a row, with arguments that change in between.
#include <utility>

#include "harness/objects/svm.hpp"
#include "suites/arguments/arg_logger.hpp"

namespace clmemtest {
namespace {

using namespace logging;

// When the device may start a launch: after all are enqueued (a gate holds them), whenever the driver likes,
// after a flush of each, or with a clFinish after each.
enum Submission : u8 { held, queued, flushed, waited };
constexpr const char* submission_names[] = {"held", "queued", "flushed", "waited"};

constexpr u32 usual_queued = 60;

// `change` sets arguments before each launch. `most_queued` is the number of launches of the `queued` case.
void launch_in_a_row(Test& test, const char* name, Callback<void(Logger&)> change,
                     u32 most_queued = usual_queued) {
  for (const Submission submission : {held, queued, flushed, waited}) {
    run_case(test,
             variation_if(submission != held && most_queued == usual_queued,
                          {"%s.%s", name, submission_names[submission]}),
             [&](const Case& c) {
               const u32 launches = submission == queued ? most_queued : 16;
               Pool pool(c, launches + 1);
               Logger logger(c, pool);
               {
                 Gate gate(c, seconds_to_run(c, [&] { logger.launch(); }));
                 if (submission != held) gate.open();
                 EnqueueOptions options = non_blocking().after(gate.event());
                 options.flush = submission == flushed;
                 for (u32 i = 0; i < launches; ++i) {
                   change(logger);
                   logger.launch(options);
                   if (submission == waited) finish(c);
                 }
                 // Arguments that no launch should get. A driver that reads them late logs these instead.
                 for (const Argument argument : arguments) logger.change(argument);
               }
               pool.verify_logs(c);
             });
  }
}

constexpr auto change_some = [](Logger& logger) { logger.change_some(); };

void launches(Test& test) {
  launch_in_a_row(test, "none", [](Logger&) {});
  for (const Argument argument : arguments)
    launch_in_a_row(test, argument_names[argument], [&](Logger& logger) { logger.change(argument); });
  // More launches than a driver's ring of argument blocks is likely to hold.
  launch_in_a_row(test, "some", change_some, test.settings.full ? 2500 : 600);
  launch_in_a_row(test, "all", [](Logger& logger) {
    for (const Argument argument : arguments) logger.change(argument);
  });
}

constexpr u32 rounds = 40;

// `prepare` may change the pool and the arguments before each launch.
void run_rounds(Test& test, const CaseName& name, Callback<void(Logger&)> prepare,
                Mem (*make)(const Case&, u64) = plain_buffer) {
  run_case(test, name, [&](const Case& c) {
    Pool pool(c, rounds, make);
    Logger logger(c, pool);
    for (u32 round = 0; round < rounds && c.ok(); ++round) {
      prepare(logger);
      logger.launch();
    }
    pool.verify_logs(c);
  });
}

// Sets the arguments in each permutation of those from `first` on, and launches after each permutation.
void in_each_order(Logger& logger, Span<Argument> order, size_t first) {
  if (first == order.size()) {
    for (const Argument argument : order) logger.change(argument);
    logger.launch();
  }
  for (size_t i = first; i < order.size(); ++i) {
    std::swap(order[first], order[i]);
    in_each_order(logger, order, first + 1);
    std::swap(order[first], order[i]);
  }
}

Mem sub_buffer_at_offset(const Case& c, u64 size) {
  return sub_buffer(c, blank_buffer(c, c.device.alignment + size).from(c.device.alignment));
}

Mem buffer_or_svm(const Case& c, u64 size) {
  return c.random.one_in(2) ? blank_buffer(c, size) : blank_svm(c, vector_size + size).from(vector_size);
}

void rebinding(Test& test) {
  run_case(test, "each_order", [](const Case& c) {
    Argument order[] = {output, input, constant, value, local};
    Pool pool(c, 5 * 4 * 3 * 2);
    Logger logger(c, pool);
    in_each_order(logger, order, 0);
    pool.verify_logs(c);
  });
  run_rounds(test, "set_twice", [](Logger& logger) {
    logger.change_some();
    logger.change_some();
  });
  // A new object may have the handle, or the address, of the one that the kernel was last given.
  for (const Argument argument : {input, constant}) {
    run_rounds(test, {"recreated.%s", argument_names[argument]}, [&](Logger& logger) {
      finish(logger.c);
      release(logger.c, logger.operand(argument));
      logger.operand(argument) = buffer(logger.c, log_header_size);
      logger.set(argument, 0);
    });
    run_rounds(test, {"rewritten.%s", argument_names[argument]}, [&](Logger& logger) {
      store(logger.c, logger.operand(argument), host_path_in_turn(logger.c.random.below(3)));
    });
  }
  if (test.device.version >= 110) run_rounds(test, "sub_buffers", change_some, sub_buffer_at_offset);
  if (test.device.has(svm_coarse)) run_rounds(test, "buffers_and_svm", change_some, buffer_or_svm);
}

void nulls(Test& test) {
  for (const Argument argument : {output, input, constant}) {
    for (const bool no_value : {false, true}) {
      run_rounds(test, {"%s.%s", argument_names[argument], no_value ? "no_value" : "null_handle"},
                 [&](Logger& logger) {
                   logger.change_some();
                   if (logger.c.random.one_in(2)) return;
                   if (!no_value) return logger.set(argument, null_choice);
                   logger.kernel.at(argument).bytes(nullptr, sizeof(cl_mem));
                   logger.chosen[argument] = null_choice;
                 });
    }
  }
}

// If the input is the log itself, the kernel must read what it has just stored there: its value argument.
void aliases(Test& test) {
  for (const Argument other : {output, constant}) {
    run_rounds(test, {"input_is_%s", argument_names[other]}, [&](Logger& logger) {
      logger.change_some();
      const u32 choice = logger.other_choice(input);
      logger.pool.memory[input][choice] = logger.pool.memory[other][choice];
      logger.set(input, choice);
    });
  }
}

// One kernel object, or a new clone of it, writes each row of data to an image that is chosen at random.
void rebinding_images(const Case& c, bool clones) {
  const Format format = format_of(CL_RGBA, CL_UNSIGNED_INT32);
  Mem pool[choice_count];
  for (Mem& mem : pool) mem = image(c, format, {CL_MEM_OBJECT_IMAGE2D, {8, rounds, 1}});
  Kernel kernel(c, kernels::image_fill);
  kernel.at(3).arg(Pattern::random, 0, 0, 0);
  for (u32 y = 0; y < rounds; ++y) {
    const Mem& to = c.random.pick(pool);
    const Pattern data = c.new_pattern();
    kernel.at(0).arg(to).range(8, 0, y).arg(data.start, data.salt, ~0U, 0);
    clones ? kernel.clone().launch() : kernel.launch();
    track(c, to.part(y * 8 * vector_size, 8 * vector_size), {data});
    mark_written(c, to, Path::kernel);
  }
  for (const Mem& mem : pool) verify(c, mem);
}

constexpr Row rows[] = {
    {"arg_launches", "launches in a row each get their own arguments, with all, some or none changed",
     need_logger | need::version(110), launches},
    {"arg_rebinding", "arguments are set again in each order, to new objects and to other kinds of memory",
     need_logger, rebinding},
    {"arg_null", "pointer arguments change between null and buffers", need_logger, nulls},
    {"arg_aliases", "the same buffer is passed as two arguments of a launch", need_logger, aliases},
    {"arg_images", "launches in a row each write to their own image",
     need::images | need::kernel(kernels::image_fill), with<rebinding_images, false>},
    {"arg_image_clones", "a cloned kernel writes to the image that its source had",
     need::images | need::kernel(kernels::image_fill) | need::version(210), with<rebinding_images, true>,
     Rule::clone_copies_arguments},
};

}  // namespace

extern constexpr Suite arg_tests{rows, Rule::launch_captures_arguments};

}  // namespace clmemtest
