#include "runner/process/executor.hpp"

#include <cstring>

#include "base/system.hpp"
#include "runner/plan.hpp"
#include "runner/process/last_calls.hpp"
#include "suites/common/suite.hpp"

namespace clmemtest {
namespace {

constexpr size_t calls_before_a_failure = 14;

void move_64_bytes(const Case& c) { verify(c, buffer(c, 64), Path::transfer); }
constexpr Row probe_row{"probe", "", need::nothing, move_64_bytes};

// A graphics card is made to be shared, and other devices may not be. Each process costs some hundred
// megabytes on the card and on the host, which the tests must not miss.
bool has_room_for_spares(const Facts& facts, const Settings& settings) {
  return facts.graphics_card && facts.global_memory >= 4 * GiB &&
         settings.memory_limit() <= facts.global_memory / 16 && free_host_memory() >= 2 * GiB;
}

}  // namespace

Executor::Executor(const Options& options, Span<const u8> kernel_binary, Shared& shared)
    : options_(options),
      shared_(shared),
      session_{options.settings, *this, shared.worker_status},
      startup_(options, kernel_binary, session_) {}

void Executor::remark(Remark kind, const char* text) {
  if (kind == Remark::header) trace("about %s", text);
  CaseReport report = current_case(shared_.worker_status);
  report.outcome = Outcome::fail;
  send_remark(*send_, kind, text, report);
}

bool Executor::selects(const char* name) {
  if (task_->row == nullptr) return true;
  const char* test = task_->row->name;
  if (halted_ || !selects_case(options_, test, name)) return false;
  const Expected expected = expected_of_case(test, name, Expected::pass);
  if (expected == Expected::skip) {
    if (counting_)
      concluded({"", Outcome::skip, Rule::none, CallId::none, Restart::none, false, 0}, listed_as_skip);
    return false;
  }
  if (cases_seen_++ < task_->first_case || counting_) return false;
  shared_.cases_begun = cases_seen_;
  listed_ = covers(expected, Expected::fail);
  session_.explains = failures_[listed_ ? 1 : 0] < most_explained;
  const u64 cases_to_go = max(shared_.cases, cases_seen_) - cases_seen_ + 1;
  const double start = now();
  session_.deadline = start + (task_->deadline - start) / static_cast<double>(cases_to_go);
  session_.least_rounds = task_->least_rounds;
  session_.test_start = task_->test_start;
  return true;
}

void Executor::concluded(const CaseReport& report, const char* reason) {
  const bool failed = report.outcome == Outcome::fail;
  failures_[listed_ ? 1 : 0] += failed ? 1 : 0;
  if (task_->kind == Task::look && !failed) {
    halted_ = *reason == '\0';
    shared_.cases_passed = halted_ ? 1 : 0;
    return;
  }
  halted_ = task_->kind != Task::run ||
            (failed && (report.restart == Restart::before_next_case || report.steps != 0));
  if (report.outcome == Outcome::pass) {
    ++shared_.cases_passed;
    if (task_->row == nullptr || !is_failure(expected_of_case(task_->row->name, report.name, Expected::pass)))
      return;
  }
  (*send_)({Message::case_ended, {}, report, {report.outcome, Line("%s", reason)}});
}

Outcome Executor::run(const Row& row, Line& why) {
  const Task& task = *task_;
  session_.explains = true;
  session_.stops_at_first_object = task.kind == Task::look;
  // The cases are counted first, so that those which a crash leaves can be. Later rounds print no notes.
  counting_ = task.row != nullptr && task.cases == 0;
  shared_.cases = task.cases;
  cases_seen_ = 0;
  failures_[0] = failures_[1] = 0;
  halted_ = false;
  if (counting_) {
    Line ignored;
    if (run_test(session_, *this, row, task.round + 1, ignored) == Outcome::fail) return Outcome::fail;
    shared_.cases = cases_seen_;
    if (task.kind == Task::count) return Outcome::skip;
  }
  counting_ = false;
  cases_seen_ = 0;
  memcpy(session_.dropped_steps, task.dropped.bits, sizeof session_.dropped_steps);
  session_.calls_to_show = task.kind == Task::show_case ? calls_of_a_short_sequence : calls_before_a_failure;
  const Outcome outcome = run_test(session_, *this, row, task.round, why);
  if (!halted_) shared_.cases = shared_.cases_begun.load();
  return outcome;
}

void Executor::describe_device() {
  const Facts& facts = startup_.facts();
  Devices roots;
  Line ignored;
  session_.platform.find(Group::alone, roots, ignored);
  Line name("%s", device_text(roots[0], CL_DEVICE_NAME).c_str());
  name.add(" %s", device_text(roots[0], CL_DRIVER_VERSION).c_str());
  session_.platform.find(Group::roots, roots, ignored);
  // A runtime may keep a copy of each object for each device or sub-device, and one more on the host.
  constexpr u64 most_sub_devices = 4;
  const u64 copies = 1 + (roots.size() > 1 ? roots.size() : most_sub_devices);
  const u64 budget = min(options_.settings.memory_limit(), unlimited / 2 / copies);
  device_ = {startup_.device_index(), crc32(name.c_str(), name.size()), options_.arena + copies * budget,
             has_room_for_spares(facts, options_.settings)};
}

Outcome Executor::carry_out(Line& why) {
  const Task::Kind kind = task_->kind;
  if (task_->row != nullptr) return run(*task_->row, why);
  if (kind == Task::list_devices) return startup_.list_devices(why) ? Outcome::pass : Outcome::fail;
  if (kind == Task::reach) return startup_.check_reach(why) ? Outcome::pass : Outcome::fail;
  if (kind != Task::probe) {
    if (!startup_.start(kind == Task::start, why)) return Outcome::fail;
    describe_device();
  }
  return kind == Task::probe || kind == Task::stand_by ? run(probe_row, why) : Outcome::pass;
}

Result Executor::perform(const Task& task, Hear send) {
  task_ = &task;
  send_ = &send;
  shared_.begin_task();
  record_calls_in(shared_.worker_status.calls);
  trace_to(task.traced ? options_.trace_fd : -1);
  if (task.kind == Task::start || task.kind == Task::restart) trace("worker");
  Result result;
  result.outcome = carry_out(result.why);
  result.device = device_;
  trace_to(options_.trace_fd);
  return result;
}

}  // namespace clmemtest
