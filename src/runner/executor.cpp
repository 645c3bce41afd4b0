#include "runner/executor.hpp"

#include <cstdio>

#include "base/system.hpp"
#include "harness/create.hpp"
#include "harness/routes.hpp"
#include "runner/device_choice.hpp"
#include "runner/kernel_file.hpp"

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
    : options_(options), kernel_binary_(kernel_binary), session_{options.settings, reporter, pulse} {}

void Executor::stage(const char* what) {
  snprintf(session_.pulse.call, sizeof session_.pulse.call, "%s", what);
  session_.pulse.slow = 1;
  session_.pulse.beat();
}

void Executor::tell(Remark kind, const char* format, ...) const {
  Line text;
  va_list arguments;
  va_start(arguments, format);
  text.add_list(format, arguments);
  va_end(arguments);
  session_.reporter.remark(kind, text.c_str());
}

bool Executor::load(Line& why) {
  stage("loading the OpenCL library and listing its devices");
  List<Line, 32> tried;
  if (library_.open(options_.library, [&](const Line& cause) { tried.add(cause); })) return true;
  for (const Line& cause : tried) tell(Remark::detail, "tried %s", cause.c_str());
  why.add(
      "no OpenCL device found. Install the driver and register it in /etc/OpenCL/vendors, or name its "
      "library with --library. "
      "If it is there, check that you may open its device node in /dev.");
  return false;
}

void Executor::print_devices(Remark kind) const {
  size_t index = 0;
  for (const ListedDevice& device : library_.devices()) {
    tell(kind, "%zu %s: %s (%s)", index++, type_text(device.type), device.name.c_str(),
         device.platform_name.c_str());
  }
}

void Executor::print_header(const ListedDevice& device, const char* chosen_as, const Facts& facts) const {
  tell(Remark::header, "library: %s", library_.name());
  tell(Remark::header, "platform: %s", device.platform_name.c_str());
  tell(Remark::header, "device: %s", device.name.c_str());
  tell(Remark::header, "chosen: %s %zu of %zu, %s", type_text(device.type),
       static_cast<size_t>(&device - library_.devices().begin()), library_.devices().size(), chosen_as);
  tell(Remark::header, "driver: %s; %s; %s", device_text(device.id, CL_DRIVER_VERSION).c_str(),
       device_text(device.id, CL_DEVICE_VERSION).c_str(), device_text(device.id, CL_DEVICE_PROFILE).c_str());
  const u64 limit = options_.settings.memory_limit();
  tell(Remark::header, "limits: global memory %s%s, largest allocation %s, budget %s, arena %s",
       size_text(facts.global_memory).c_str(), facts.shares_host_memory ? " (shared with the host)" : "",
       size_text(facts.max_alloc).c_str(), limit == unlimited ? "full" : size_text(limit).c_str(),
       size_text(options_.arena).c_str());
}

bool Executor::start(bool first, Line& why) {
  if (!session_.arena.reserve(options_.arena)) {
    why.add("cannot reserve an arena of %s; lower --arena", size_text(options_.arena).c_str());
    return false;
  }
  if (!load(why)) return false;
  const char* chosen_as = "";
  const ListedDevice* device = choose_device(options_, library_.devices(), chosen_as);
  if (device == nullptr) {
    print_devices(Remark::detail);
    why.add("no device matches %s '%s'; choose one of those above with --device",
            options_.device_from_environment ? "CL_DEVICE_TYPE" : "--device", options_.device);
    return false;
  }
  library_.use(device->platform);
  Devices roots;
  roots.add(device->id);
  const Devices alone = roots;
  for (const ListedDevice& other : library_.devices()) {
    if (other.platform == device->platform && &other != device) roots.add(other.id);
  }

  stage("querying the device");
  Facts facts;
  if (!gather_facts(device->platform, alone, session_.arena, facts, why)) return false;
  if (first) print_header(*device, chosen_as, facts);
  room_for_spares_ = has_room_for_spares(facts, options_.settings);
  if (facts.version < 110) {
    why.add("the device has only OpenCL 1.0, and the tests need 1.1");
    return false;
  }
  stage(kernel_binary_.size() == 0
            ? "clCreateContext"
            : "loading the kernel binary, which may be cut short or for another driver");
  session_.platform.attach(device->platform, roots, &session_.arena, kernel_binary_);
  Context* context = nullptr;
  if (session_.platform.open(alone, context, why) != Supply::available) {
    if (context == nullptr)
      why.add("; check that you may open the device's node in /dev, or choose another with --device");
    return false;
  }
  if (!first || options_.save_kernel_binary == nullptr) return true;

  stage("building the kernels for --save-kernel-binary");
  why.add("--save-kernel-binary: %s", facts.has(compiler) ? "" : "the device has no compiler");
  return facts.has(compiler) && context->programs.export_binary(
                                    [&](Span<const u8> binary) {
                                      return save_kernel_binary(options_.save_kernel_binary, binary, why);
                                    },
                                    why);
}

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
  if (round > 1) tell(Remark::measure, "%s rounds %llu count", row.name, round);
  return outcome;
}

Outcome Executor::carry_out(const Task& task, Line& why) {
  if (task.kind == Task::run) return run(*task.row, options_.repeat, task.seconds, why);
  if (task.kind == Task::list_devices) {
    if (!load(why)) return Outcome::fail;
    print_devices(Remark::header);
    return Outcome::pass;
  }
  if (task.kind != Task::probe && !start(task.kind == Task::start, why)) return Outcome::fail;
  return task.kind == Task::probe || task.kind == Task::stand_by ? run(probe_row, 1, 0, why) : Outcome::pass;
}

Result Executor::perform(const Task& task) {
  Result result;
  result.outcome = carry_out(task, result.why);
  result.room_for_spares = room_for_spares_;
  return result;
}

}  // namespace clmemtest
