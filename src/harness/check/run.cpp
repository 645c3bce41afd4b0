#include "harness/check/run.hpp"

#include <cstdio>
#include <cstring>

#include "base/system.hpp"
#include "harness/objects/queues.hpp"
#include "harness/objects/scope.hpp"

namespace clmemtest {
namespace {

// The cases of a test share its first queue. After a failure it is replaced, since the failure may have left
// it unusable.
void drop_first_queue(Test& test) {
  for (const Queue& queue : test.resources.queues) api.clReleaseCommandQueue(queue.handle);
  test.resources.queues.truncate(0);
  test.first_queue = nullptr;
}

void run_body(Test& test, const Body& body) {
  if (body.cases != nullptr) return body.cases(test);
  run_case(test, "all", [&](const Case& c) { body.only_case(c); });
}

// Notes which devices the test runs on, for failure messages, unless that is just the chosen device.
void describe_devices(const Session& session, const Context& context, const Needs& needs) {
  const bool sub_devices = context.has_sub_devices;
  if (!sub_devices && context.devices.size() == 1 && !needs.separate_contexts) return;
  Word text = needs.separate_contexts ? Word("several") : Word("%zu", context.devices.size());
  text.add(" %sdevices", sub_devices ? "sub-" : "");
  memcpy(session.worker_status.devices, text.c_str(), text.size() + 1);
}

// A device that has every capability, so that listing a test's cases leaves none out.
DeviceFacts ideal_facts() {
  DeviceFacts facts;
  facts.version = facts.claimed_version = 900;
  facts.capabilities = ~decltype(facts.capabilities){0};
  facts.max_alloc = facts.global_memory = 1024 * GiB;
  facts.alignment = 128;
  facts.command_buffer_version = ~0U;
  return facts;
}

class Lister final : public Reporter, public CaseWatcher {
 public:
  explicit Lister(Callback<void(const char*)> visit) : visit_(visit) {}

  bool selects(const char* name) override {
    visit_(name);
    return false;
  }
  void concluded(const CaseReport& /*report*/, const char* /*reason*/) override {}
  void remark(Remark /*kind*/, const char* /*text*/) override {}
  void measure(const Measure& /*measure*/) override {}

 private:
  Callback<void(const char*)> visit_;
};

}  // namespace

CaseName::CaseName(const char* format, ...) { FORMAT_INTO(*this, format); }

CaseName variation_if(bool is_variation, CaseName name) {
  name.is_variation = name.is_variation || is_variation;
  return name;
}

void run_case(Test& test, const CaseName& name, Callback<void(const Case&)> body) {
  if (test.settings.quick && name.is_variation) return;
  if (!test.watcher.selects(name.c_str())) return;
  WorkerStatus& worker_status = test.session.worker_status;
  CaseReport& report = worker_status.current = {};
  memcpy(report.name, name.c_str(), name.size());
  worker_status.calls.case_start = worker_status.calls.count;
  worker_status.calls.traits.clear();
  worker_status.permille = 0;
  restart_numbers();
  Verdict verdict(&report);
  CaseData data(test.settings.seed, test.name, test.round, name.c_str());
  trace("case %s/%s", test.name, name.c_str());
  if (test.first_queue == nullptr) test.first_queue = add_queue({test, verdict, data, nullptr});
  const Case c(test, verdict, data, test.first_queue);
  // Creating the queue is no trait of the case. It follows each failure, and would be blamed for a row of
  // them.
  if (c.ok()) worker_status.calls.traits.clear();
  {
    const Scope scope(c);
    if (c.ok()) body(c);
  }
  c.stop_if_excluded();
  if (verdict.failed_rounds != 0) verdict.state = Verdict::failed;
  if (c.ok() && verdict.checks == 0 && report.steered) {
    verdict.state = Verdict::excluded;
    if (verdict.reason.empty()) verdict.reason = Line("ruled out: all that the case would compare");
  }
  if (verdict.checks == 0) c.fail(Rule::test_can_run, "the case compared nothing");
  report.excluded = verdict.state == Verdict::excluded;
  if (c.failed() || test.first_queue->handle == nullptr) drop_first_queue(test);

  if (c.ok()) {
    report.outcome = Outcome::pass;
    ++test.passes;
  } else if (c.failed()) {
    report.outcome = Outcome::fail;
    ++test.failures;
  } else {
    report.outcome = Outcome::skip;
  }
  if (report.outcome == Outcome::skip && test.skip_reason.empty()) test.skip_reason = verdict.reason;
  trace("done");
  test.watcher.concluded(report, verdict.reason.c_str());
  report = {};
}

Outcome run_test(Session& session, CaseWatcher& watcher, const Row& row, u64 round, Line& why) {
  WorkerStatus& worker_status = session.worker_status;
  Devices group;
  Context* context = nullptr;
  snprintf(worker_status.stage, sizeof worker_status.stage, "making the test's devices and context");
  worker_status.devices[0] = '\0';
  worker_status.calls.case_start = worker_status.calls.count;
  worker_status.calls.traits.clear();
  worker_status.slow = 1;
  const Availability availability = prepare(session.platform, row.needs, group, context, why);
  worker_status.slow = 0;
  worker_status.stage[0] = '\0';
  // A test that can do with the chosen device alone has already fallen back to it.
  const Traits* exclusion = take_exclusion();
  if (exclusion != nullptr && availability != Availability::available) {
    why = ruled_out_text(*exclusion);
    return Outcome::skip;
  }
  if (availability == Availability::lacking) return Outcome::skip;
  if (availability == Availability::available) describe_devices(session, *context, row.needs);

  Resources resources;
  Test test(session, watcher, resources, row.name, round, *context, group);
  test.data_rule =
      row.rule != Rule::none && class_of(row.rule) == FindingClass::data ? row.rule : row.data_rule;
  if (class_of(row.rule) == FindingClass::validation) test.validation_rule = row.rule;
  test.needs_kernels = row.needs.path_kernels || row.needs.kernel != nullptr;
  if (availability == Availability::available) {
    run_body(test, row.body);
  } else {
    test.refusal = why;
  }
  if (!test.refusal.empty()) {
    // A call that was needed before any case could run has failed. That is reported whichever cases were
    // selected.
    session.reporter.remark(Remark::failure, test.refusal.c_str());
    CaseReport report = failure_outside_cases(Outcome::fail, Rule::legal_call_succeeds, last_call().id);
    report.restart = Restart::before_next_test;
    watcher.concluded(report, "");
    ++test.failures;
  }
  drop_first_queue(test);
  // If the driver never let go of some host memory, switch to a new arena. The old one stays mapped, since
  // the driver may still write to it.
  if (session.arena_floor != 0 && session.arena.reserve(session.arena.size())) session.arena_floor = 0;

  if (test.failures != 0) return Outcome::fail;
  if (test.passes != 0) return Outcome::pass;
  why = test.skip_reason.empty() ? Line("this device has none of the selected cases") : test.skip_reason;
  return Outcome::skip;
}

void list_cases(const Row& row, Callback<void(const char*)> visit, bool quick) {
  if (quick && !row.needs.in_quick_run) return;
  Lister lister(visit);
  Settings settings;
  settings.full = true;
  settings.quick = quick;
  WorkerStatus worker_status = {};
  Session session{settings, lister, worker_status};
  Context context;
  context.facts = ideal_facts();
  while (!context.devices.full()) context.devices.add(nullptr);
  context.programs.attach(nullptr, &context.devices, &context.facts);
  Resources resources;
  Test test(session, lister, resources, row.name, 0, context, context.devices);
  run_body(test, row.body);
}

}  // namespace clmemtest
