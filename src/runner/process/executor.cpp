#include "runner/process/executor.hpp"

#include "base/system.hpp"
#include "harness/create.hpp"
#include "harness/routes.hpp"

namespace clmemtest {
namespace {

constexpr Row probe_row{"probe", "", need::nothing,
                        [](Test& t) { verify(t, buffer(t, 64), Route::transfer); }};

// A graphics card is made to be shared, and other devices may not be. Each process costs some hundred
// megabytes on the card and on the host, which the tests must not miss.
bool has_room_for_spares(const Facts& facts, const Settings& settings) {
  return facts.graphics_card && facts.global_memory >= 4 * GiB &&
         settings.memory_limit() <= facts.global_memory / 16 && free_host_memory() >= 2 * GiB;
}

}  // namespace

Executor::Executor(const Options& options, Span<const u8> kernel_binary, Reporter& reporter, Pulse& pulse)
    : options_(options),
      session_{options.settings, reporter, pulse},
      startup_(options, kernel_binary, session_) {}

Outcome Executor::run(const Row& row, u64 repeat, double seconds, Line& why) {
  const double deadline = now() + seconds;
  Outcome outcome = Outcome::pass;
  u64 round = 0;
  for (; outcome == Outcome::pass && (round < repeat || now() < deadline); ++round) {
    session_.pulse.round = static_cast<u32>(round);
    outcome = run_row(session_, row, round, why);
    // The old arena stays mapped, since the driver may still write to it.
    if (session_.arena_floor != 0 && session_.arena.reserve(options_.arena)) session_.arena_floor = 0;
  }
  if (round > 1)
    session_.reporter.remark(Remark::measure, Phrase("%s rounds %llu count", row.name, round).c_str());
  return outcome;
}

Outcome Executor::carry_out(const Task& task, Line& why) {
  if (task.kind == Task::run) return run(*task.row, options_.repeat, task.seconds, why);
  if (task.kind == Task::list_devices) return startup_.list_devices(why) ? Outcome::pass : Outcome::fail;
  if (task.kind != Task::probe && !startup_.start(task.kind == Task::start, why)) return Outcome::fail;
  return task.kind == Task::probe || task.kind == Task::stand_by ? run(probe_row, 1, 0, why) : Outcome::pass;
}

Result Executor::perform(const Task& task) {
  Result result;
  result.outcome = carry_out(task, result.why);
  result.room_for_spares =
      task.kind == Task::restart && has_room_for_spares(startup_.facts(), options_.settings);
  return result;
}

}  // namespace clmemtest
