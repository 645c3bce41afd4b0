// Launches of one kernel in a row, with arguments that change in between.
#include <utility>

#include "harness/objects/svm.hpp"
#include "suites/arg_logger.hpp"

namespace clmemtest {
namespace {

using namespace logging;

// When the device may start on a launch.
enum Pace : u8 { held, queued, flushed, waited };
constexpr const char* pace_names[] = {"held", "queued", "flushed", "waited"};

void in_a_row(Test& test, const char* name, Callback<void(Logger&)> change, u32 most_queued = 60) {
  for (const Pace pace : {held, queued, flushed, waited}) {
    run_case(test, {"%s.%s", name, pace_names[pace]}, [&](const Case& c) {
      const u32 launches = pace == queued ? most_queued : 16;
      Pool pool(c, launches + 1);
      Logger logger(c, pool);
      {
        Gate gate(c, seconds_to_run(c, [&] { logger.launch(); }));
        if (pace != held) gate.open();
        EnqueueOptions options = non_blocking().after(gate.event());
        options.flush = pace == flushed;
        for (u32 i = 0; i < launches; ++i) {
          change(logger);
          logger.launch(options);
          if (pace == waited) finish(c);
        }
        // No launch has these.
        for (const Argument argument : arguments) logger.change(argument);
      }
      pool.verify_logs(c);
    });
  }
}

constexpr auto change_some = [](Logger& logger) { logger.change_some(); };

void launches(Test& test) {
  in_a_row(test, "none", [](Logger&) {});
  for (const Argument argument : arguments)
    in_a_row(test, argument_names[argument], [&](Logger& logger) { logger.change(argument); });
  // More than a driver's ring of argument blocks is likely to hold.
  in_a_row(test, "some", change_some, test.settings.full ? 2500 : 600);
  in_a_row(test, "all", [](Logger& logger) {
    for (const Argument argument : arguments) logger.change(argument);
  });
}

constexpr u32 rounds = 40;

// `prepare` may change the pool and the arguments before each launch.
void rounds_of(Test& test, const CaseName& name, Callback<void(Logger&)> prepare,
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

// Sets the arguments from `first` on in each of their orders, with a launch after each order.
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

Mem inner_buffer(const Case& c, u64 size) {
  return sub_buffer(c, blank_buffer(c, c.device.alignment + size).from(c.device.alignment));
}

Mem buffer_or_svm(const Case& c, u64 size) {
  return c.random.one_in(2) ? blank_buffer(c, size) : blank_svm(c, cell + size).from(cell);
}

void rebinding(Test& test) {
  run_case(test, "each_order", [](const Case& c) {
    Argument order[] = {output, input, constant, value, local};
    Pool pool(c, 5 * 4 * 3 * 2);
    Logger logger(c, pool);
    in_each_order(logger, order, 0);
    pool.verify_logs(c);
  });
  rounds_of(test, "set_twice", [](Logger& logger) {
    logger.change_some();
    logger.change_some();
  });
  // A new object may have the handle, or the address, of the one that the kernel was last given.
  for (const Argument argument : {input, constant}) {
    rounds_of(test, {"recreated.%s", argument_names[argument]}, [&](Logger& logger) {
      finish(logger.c);
      release(logger.c, logger.operand(argument));
      logger.operand(argument) = buffer(logger.c, head_size);
      logger.set(argument, 0);
    });
    rounds_of(test, {"rewritten.%s", argument_names[argument]}, [&](Logger& logger) {
      store(logger.c, logger.operand(argument), host_path(logger.c.random.below(3)));
    });
  }
  if (test.device.version >= 110) rounds_of(test, "sub_buffers", change_some, inner_buffer);
  if (test.device.has(svm_coarse)) rounds_of(test, "buffers_and_svm", change_some, buffer_or_svm);
}

void nulls(Test& test) {
  for (const Argument argument : {output, input, constant}) {
    for (const bool no_value : {false, true}) {
      rounds_of(test, {"%s.%s", argument_names[argument], no_value ? "no_value" : "null_handle"},
                [&](Logger& logger) {
                  logger.change_some();
                  if (logger.c.random.one_in(2)) return;
                  if (!no_value) return logger.set(argument, null);
                  logger.kernel.at(argument).bytes(nullptr, sizeof(cl_mem));
                  logger.chosen[argument] = null;
                });
    }
  }
}

// The kernel stores its value in the log before it reads the input.
void aliases(Test& test) {
  for (const Argument other : {output, constant}) {
    rounds_of(test, {"input_is_%s", argument_names[other]}, [&](Logger& logger) {
      logger.change_some();
      const u32 choice = logger.another(input);
      logger.pool.memory[input][choice] = logger.pool.memory[other][choice];
      logger.set(input, choice);
    });
  }
}

// The first argument of the kernel takes each pattern to another image.
void rebinding_images(const Case& c) {
  const Format format = format_of(CL_RGBA, CL_UNSIGNED_INT32);
  Mem pool[choices];
  for (Mem& mem : pool) mem = image(c, format, {CL_MEM_OBJECT_IMAGE2D, {8, rounds, 1}});
  Kernel kernel(c, kernels::image_fill);
  kernel.at(3).arg(Pattern::random, 0, 0, 0);
  for (u32 y = 0; y < rounds; ++y) {
    const Mem& to = c.random.pick(pool);
    const Pattern data = c.fresh();
    kernel.at(0).arg(to).range(8, 0, y).arg(data.start, data.salt, ~0U, 0).launch();
    track(c, to.part(y * 8 * cell, 8 * cell), {data});
    mark_written(c, to, Path::kernel);
  }
  for (const Mem& mem : pool) verify(c, mem);
}

constexpr Row rows[] = {
    {"arg_launches", "launches in a row each get their own arguments, with all, some or none changed",
     logs | need::version(110), launches},
    {"arg_rebinding", "arguments are set anew in each order, to new objects and to other kinds of memory",
     logs, rebinding},
    {"arg_null", "pointer arguments become null, and buffers again", logs, nulls},
    {"arg_aliases", "one buffer is two arguments of a launch", logs, aliases},
    {"arg_images", "launches in a row each write to their own image",
     need::images | need::kernel(kernels::image_fill), rebinding_images},
};

}  // namespace

extern constexpr Suite arg_tests{rows, Rule::launch_captures_arguments};

}  // namespace clmemtest
