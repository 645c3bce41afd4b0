#include "fakes.hpp"

#include <getopt.h>

#include <algorithm>
#include <sstream>

#include "harness/check/run.hpp"
#include "runner/report/result_reader.hpp"

namespace clmemtest {
namespace {

// These bodies are only ever listed.
void no_body(const Case& /*c*/) {}

void three_cases(Test& test) {
  for (const char name : {'a', 'b', 'c'})
    run_case(test, variation_if(name == 'c', {"%c", name}), [](const Case&) {});
}

void twenty_cases(Test& test) {
  for (int i = 0; i < 20; ++i) run_case(test, {"c%d", i}, [](const Case&) {});
}

constexpr Row rows[] = {
    {"one", "", need::nothing, three_cases},
    {"two", "", need::nothing, three_cases},
    {"three", "", need::nothing, three_cases},
    {"four", "", need::nothing, three_cases},
    {"many", "", need::nothing, twenty_cases},
    {"burn", "", need::nothing, no_body, Rule::none, Rounds::by_itself},
    {"slow", "", mark::costly, no_body},
};

void must(bool holds, const Line& problem) {
  if (!holds) stop_with_internal_error(problem.c_str());
}

}  // namespace

Strings split(const std::string& text, char separator) {
  Strings parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) {
    if (!part.empty()) parts.push_back(part);
  }
  return parts;
}

bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

const Table& fake_table() {
  static Table table;
  for (size_t i = table.size(); i < count_of(rows); ++i) table.add(&rows[i]);
  return table;
}

CommandLine::CommandLine(const std::string& arguments) : words(split("clmemtest " + arguments)) {
  std::vector<char*> argv;
  argv.reserve(words.size());
  for (std::string& word : words) argv.push_back(word.data());
  optind = 0;  // makes getopt start afresh
  options = parse_options(static_cast<int>(argv.size()), argv.data());
}

void Lines::write(const OutputLine& line) {
  text += line.with_prefix().c_str();
  if (line.durable) durable.emplace_back(line.text);
}

Strings Lines::with(Key key) const {
  Strings found;
  for (const std::string& whole : split(text, '\n')) {
    const OutputLine line = split_line(whole.c_str());
    if (line.key == key) found.emplace_back(line.text);
  }
  return found;
}

void Records::case_ended(const CaseResult& result) {
  const std::string name =
      Line("%s/%s%s", result.test, result.name, result.is_sequence ? " sequence" : "").c_str();
  std::string calls;
  for (const u32 number : calls_->numbers_of(result.calls))
    calls += Line("%s;", traits_text((*calls_)[number], "+").c_str()).c_str();
  if (!calls.empty()) calls_by_case[name] = calls;
  if (result.outcome == Outcome::pass) return all.push_back("passed " + name);
  if (result.replaces_pass) all.erase(std::find(all.begin(), all.end(), "passed " + name));
  all.emplace_back(Line("%s %s %s %s %s %s", result.known ? "known" : "new", name.c_str(),
                        status_name(status_for(result.outcome)), class_name(result.kind),
                        result.from_message_only ? "message" : rule_id(result.rule).c_str(),
                        call_name(result.call))
                       .c_str());
}

void Records::measured(const char* test, const Measure& measure) {
  all.emplace_back(
      Line("measure %s %s %.3f %s", test, measure.key.c_str(), measure.value, measure.unit.c_str()).c_str());
}

void Records::cases_not_run(const CasesNotRun& cases) {
  all.emplace_back(
      Line("not run %s %u %d %s", cases.test, cases.count, static_cast<int>(cases.reason), cases.text)
          .c_str());
}

void Records::passed_unexpectedly(const UnexpectedPass& pass) {
  all.emplace_back(Line("unexpected %s/%s %s", pass.test, pass.case_name != nullptr ? pass.case_name : "",
                        status_name(pass.listed_as))
                       .c_str());
}

void Records::test_ended(const TestResult& result) {
  statuses.emplace_back(result.status == TestStatus::known_failure ? "known" : tap_word(result.status));
  const bool has_reason = result.status == TestStatus::skip || result.status == TestStatus::known_failure;
  all.emplace_back(Line("result %s %s '%s' %.3f %u", result.test, statuses.back().c_str(),
                        has_reason ? result.reason : "", result.seconds, result.unselected_cases)
                       .c_str());
}

Strings Records::sorted() const {
  Strings records = all;
  std::sort(records.begin(), records.end());
  return records;
}

TaskResult ScriptedWorker::perform(const Task& task, OnMessage send, Callback<bool()> /*keep_waiting*/) {
  const bool loads_driver = task.kind == Task::start || task.kind == Task::restart;
  must(loads_driver != is_running_, Line("a worker must load the driver first, and only once"));
  TaskResult result;
  if (loads_driver) {
    shared_ = std::make_unique<SharedState>();
    ++starts;
    failures_since_start = 0;
    if (task.kind == Task::restart && on_restart) result = on_restart();
  }
  shared_->begin_task();
  if (task.kind == Task::probe) {
    ++probes;
    result.end = run_case("all", probe, send);
    result.outcome = probe.rule != Rule::none ? Outcome::fail : Outcome::pass;
  }
  if (task.row != nullptr) {
    if (before_cases) result = before_cases(task);
    if (result.succeeded()) result = run_cases(task, send);
  }
  is_running_ = result.end == TaskEnd::completed;
  if (result.lost_the_worker()) result.why.add("the scripted worker is lost");
  monitor_.is_stopped = monitor_.is_stopped || result.end == TaskEnd::interrupted;
  return result;
}

Ending ScriptedWorker::ending_of(const std::string& name, const Task& task) const {
  const std::string full_name = task.row->name + ("/" + name);
  if (script) return script(full_name, task);
  for (const std::string& key : {full_name, std::string(task.row->name)}) {
    if (const auto found = endings.find(key); found != endings.end()) return found->second;
  }
  return passes;
}

TaskResult ScriptedWorker::run_cases(const Task& task, OnMessage send) {
  Strings names;
  list_selected_cases(options_, *task.row, [&](const char* name) {
    if (!expectations_.of_case(task.row->name, name).is_skip()) return names.push_back(name);
    Message message{Message::case_ended};
    message.report.outcome = Outcome::skip;
    message.not_run_reason = NotRunReason::listed_as_skip;
    if (task.cases == 0) send(message);
  });
  shared_->cases = static_cast<u32>(names.size());
  TaskResult result{TaskEnd::completed, Outcome::skip, Line("no case ran")};
  for (u32 i = task.first_case; i < names.size() && task.kind != Task::count_cases; ++i) {
    Ending ending = ending_of(names[i], task);
    if (task.kind == Task::preview && ending.skip_reason == nullptr) ending = passes;
    if (task.kind == Task::run) cases_run.push_back(task.row->name + ("/" + names[i]));
    if (task.kind != Task::preview) clock_.sleep(1);
    shared_->cases_begun = i + 1;
    const TaskEnd end = run_case(names[i], ending, send);
    if (end != TaskEnd::completed) return {end, Outcome::fail};
    const bool failed = ending.rule != Rule::none;
    if (failed || (ending.skip_reason == nullptr && result.outcome == Outcome::skip))
      result = {TaskEnd::completed, failed ? Outcome::fail : Outcome::pass};
    if (failed && (ending.restart == Restart::before_next_case || ending.steps != 0)) break;
    if (task.kind != Task::run && ending.skip_reason == nullptr) break;
  }
  return result;
}

TaskEnd ScriptedWorker::run_case(const std::string& name, const Ending& ending, OnMessage send) {
  WorkerStatus& status = shared_->status;
  CaseReport& report = status.current = {};
  name.copy(report.name, sizeof report.name - 1);
  report.steps = ending.steps;
  report.steered = ending.steered;
  status.calls.traits.clear();
  if (!ending.call.empty()) status.calls.traits.add(ending.call);
  status.errors = ending.errors;
  status.rounds.ended = ending.own_rounds;
  if (ending.announced_rule != Rule::none) {
    report.rule = ending.announced_rule;
    report.made_illegal_call = class_of(report.rule) == FindingClass::validation;
  }
  if (ending.rule != Rule::none) {
    ++failures_since_start;
    report.outcome = Outcome::fail;
    report.rule = ending.rule;
    report.call = CallId::clEnqueueFillBuffer;
    report.restart = ending.restart;
    Message failure{Message::failure, Line("%s went wrong", name.c_str())};
    failure.report = report;
    send(failure);
    send({Message::call, Line("clEnqueueFillBuffer()")});
    report.diagnosing = ending.diagnosing;
  }
  if (ending.end != TaskEnd::completed) return ending.end;

  Message ended{Message::case_ended, Line("%s", ending.skip_reason != nullptr ? ending.skip_reason : "")};
  if (ending.skip_reason != nullptr) report.outcome = Outcome::skip;
  ended.report = report;
  if (!ending.call.empty()) ended.traits.add(ending.call);
  ended.rounds = status.rounds;
  ended.resource_use = ending.resource_use;
  send(ended);
  report = {};
  return TaskEnd::completed;
}

FakeRun::FakeRun(const std::string& arguments, const std::string& expected)
    : command(arguments), worker(command.options, *expectations, clock, monitor) {
  Line error;
  must(expectations->add_text("known.csv", span_of(expected), fake_table(), error), error);
}

std::string FakeRun::run(const std::string& stored_text) {
  const Options& options = command.options;
  const auto cases = zeroed<CaseTable>();
  const auto stored = std::make_unique<StoredRun>();
  Plan plan;
  Line problem;
  must(make_plan(options, fake_table(), plan, problem, [](const char*) {}), problem);
  const RunOptions described = describe_run(options, plan, *expectations);
  must(read_results(span_of(stored_text), *cases, records.calls(), records, *stored, problem), problem);
  must(has_same_options(*stored, options, described, fake_table(), problem), problem);

  ResultWriter writer(lines, records, records.calls(), options.lava);
  if (stored->has_begun) {
    plan = plan_to_resume(*stored, options, plan, fake_table());
    for_each_stored_line(*stored, count_planned_results(*stored, plan),
                         [&](const OutputLine& line) { lines.write(line); });
    writer.continue_after(stored->totals);
    if (!stored->has_ended) lines.print(Key::resumed, "here");
  } else {
    lines.text = Line("TAP version 13\n1..%zu\n# clmemtest: " CLMEMTEST_VERSION
                      "\n# format: %u\n# options: tests=%08x%s\n",
                      plan.size(), result_format, described.tests_checksum, described.text.c_str())
                     .c_str();
  }

  Judge judge(options, *expectations, *cases, writer);
  judge.explainer().set_command(Line("clmemtest"));
  WorkerManager workers(options, worker, clock, monitor, judge, lines);
  workers.start([](const Message&) {});
  PlanRunner runner(options, *expectations, workers, clock, monitor, judge, writer);
  if (runner.run(plan, stored->unfinished) && !stored->has_ended) writer.run_ended();

  std::string statuses;
  for (const std::string& status : records.statuses) statuses += (statuses.empty() ? "" : " ") + status;
  return statuses;
}

double FakeRun::measure(const std::string& key) const {
  double value = -1;
  for (const std::string& line : lines.with(Key::measure)) {
    const Strings words = split(line);
    if (words[1] == key) value = std::stod(words[2]);
  }
  return value;
}

ReadBack::ReadBack(std::string file)
    : text(std::move(file)),
      ok(read_results(span_of(text), *cases, records.calls(), records, *stored, problem)) {}

}  // namespace clmemtest
