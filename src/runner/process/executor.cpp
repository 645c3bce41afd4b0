#include "runner/process/executor.hpp"

#include <fcntl.h>

#include "base/system.hpp"
#include "suites/common/suite.hpp"

namespace clmemtest {
namespace {

constexpr Row probe_row{"probe", "", need::nothing,
                        +[](const Case& c) { verify(c, buffer(c, 64), Route::transfer); }};

class EveryCase final : public CaseWatcher {
 public:
  bool selects(const char* /*name*/) override { return true; }
  void concluded(const CaseReport& /*report*/, const char* /*reason*/) override {}
};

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
      startup_(options, kernel_binary, session_) {
  record_calls_in(pulse.calls);
  if (options.trace != nullptr)
    trace_to(open(options.trace, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
}

Outcome Executor::run(const Row& row, u64 repeat, double seconds, Line& why) {
  const double deadline = now() + seconds;
  Outcome outcome = Outcome::pass;
  u64 round = 0;
  for (; outcome == Outcome::pass && (round < repeat || now() < deadline); ++round) {
    session_.pulse.round = static_cast<u32>(round);
    EveryCase watcher;
    outcome = run_test(session_, watcher, row, data_rule_of(row), round, why);
  }
  if (round > 1)
    session_.reporter.remark(Remark::measure, Phrase("%s rounds %llu count", row.name, round).c_str());
  return outcome;
}

void Executor::describe_device() {
  const Facts& facts = startup_.facts();
  Devices roots;
  Line ignored;
  session_.platform.find(Group::alone, roots, ignored);
  const Line name("%s %s", device_text(roots[0], CL_DEVICE_NAME).c_str(),
                  device_text(roots[0], CL_DRIVER_VERSION).c_str());
  session_.platform.find(Group::roots, roots, ignored);
  // A runtime may keep a copy of each object for each device or sub-device, and one more on the host.
  constexpr u64 most_sub_devices = 4;
  const u64 copies = 1 + (roots.size() > 1 ? roots.size() : most_sub_devices);
  const u64 budget = min(options_.settings.memory_limit(), unlimited / 2 / copies);
  device_ = {startup_.device_index(), crc32(name.c_str(), name.size()), options_.arena + copies * budget,
             has_room_for_spares(facts, options_.settings)};
}

Outcome Executor::carry_out(const Task& task, Line& why) {
  if (task.kind == Task::run) return run(*task.row, options_.repeat, task.seconds, why);
  if (task.kind == Task::list_devices) return startup_.list_devices(why) ? Outcome::pass : Outcome::fail;
  if (task.kind != Task::probe) {
    if (!startup_.start(task.kind == Task::start, why)) return Outcome::fail;
    describe_device();
  }
  return task.kind == Task::probe || task.kind == Task::stand_by ? run(probe_row, 1, 0, why) : Outcome::pass;
}

Result Executor::perform(const Task& task) {
  Result result;
  result.outcome = carry_out(task, result.why);
  result.device = device_;
  return result;
}

}  // namespace clmemtest
