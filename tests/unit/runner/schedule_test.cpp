// The judge, restarts and retries, rounds, shrinking and time-outs, with a scripted worker.
#include <gtest/gtest.h>

#include <algorithm>

#include "fakes.hpp"
#include "runner/process/driver_output.hpp"
#include "runner/process/progress_display.hpp"
#include "runner/process/progress_watch.hpp"

namespace clmemtest {
namespace {

// The status of the test `one`, if its case b ends so.
std::string status_with(const std::string& expected, const Ending& ending,
                        const std::string& arguments = "one") {
  FakeRun run(arguments, expected);
  run.worker.endings["one/b"] = ending;
  return run.run();
}

TEST(Judge, ListsThePassedCasesAndOnlyThose) {
  FakeRun run("many", "many/c3,Skip");
  run.worker.endings = {{"many/c1", refused}, {"many/c2", skips}, {"many/c6", hangs}};
  EXPECT_EQ(run.run(), "fail");
  EXPECT_EQ(run.lines.with(Key::passed), Strings{"c0 c4 c5"});
  EXPECT_EQ(run.findings(),
            (Strings{"many/c1 refusal legal-call-succeeds", "many/c6 hang legal-call-returns"}));
  EXPECT_EQ(run.lines.with(Key::left), (Strings{"1 cases listed as Skip in the --expect file",
                                                "1 cases too large", "13 cases after a time-out"}));
}

TEST(Judge, CaseThatFailsInALaterRoundIsNotListedAsPassed) {
  FakeRun run("--repeat 3 one");
  run.worker.script = [](auto& name, auto& task) {
    return name == "one/b" && task.round == 2 ? refused : passes;
  };
  EXPECT_EQ(run.run(), "fail");
  EXPECT_EQ(run.lines.with(Key::passed), Strings{"a c"});
  EXPECT_EQ(run.lines.with(Key::rerun), Strings{"clmemtest --repeat 3 one/b"});
}

TEST(Judge, OnlyTheListedWayToFailIsKnown) {
  const std::pair<std::string, Ending> ways[] = {
      {"Fail", wrong_data}, {"Crash", crashes}, {"Timeout", hangs}};
  for (const auto& [way, ending] : ways) {
    for (const std::string status : {"Fail", "Crash", "Timeout", "Flake", "Pass"}) {
      for (const std::string name : {"one,", "one/b,"})
        EXPECT_EQ(status_with(name + status, ending), status == way || status == "Flake" ? "known" : "fail")
            << name << status;
    }
  }
}

TEST(Judge, LinesForCases) {
  const std::pair<const char*, const char*> samples[] = {
      {"one/B,Flake", "known"},
      {"one/*,Flake", "known"},
      {"one/b,Skip", "pass"},
      {"one/a,Flake", "fail"},
      {"one/b,Pass\none/[b],Fail", "fail"},
      {"one,Fail\none/b,Pass", "fail"},
      {"one/b,Fail\none/a,Fail", "fail"},
  };
  for (const auto& [expected, status] : samples)
    EXPECT_EQ(status_with(expected, wrong_data), status) << expected;
}

TEST(Judge, KnownRefusalDoesNotCoverWrongData) {
  for (const std::string name : {"one,", "one/b,"}) {
    for (const std::string status : {"Fail", "Flake"}) {
      EXPECT_EQ(status_with(name + status + "(refusal)", refused), "known");
      EXPECT_EQ(status_with(name + status + "(refusal)", wrong_data), "fail");
    }
  }
  FakeRun run("--repeat 2 one/b", "one/b,Fail(refusal)");
  run.worker.script = [](auto&, auto& task) { return task.round == 0 ? refused : wrong_data; };
  EXPECT_EQ(run.run(), "fail");
  EXPECT_EQ(run.findings().size(), 2U);
  EXPECT_TRUE(run.says("lists this as Fail(refusal), which is not how it failed"));
}

TEST(Judge, CrashAfterWrongDataInOneCaseKeepsTheClassData) {
  EXPECT_EQ(status_with("one,Crash", wrong_data_then_crashes), "fail");
  EXPECT_EQ(status_with("one,Fail", wrong_data_then_crashes), "fail");
  EXPECT_EQ(status_with("one/b,Crash(crash)", wrong_data_then_crashes), "fail");
  for (const char* expected : {"one/b,Crash", "one,Crash(data)", "one,Flake"})
    EXPECT_EQ(status_with(expected, wrong_data_then_crashes), "known") << expected;
}

TEST(Judge, CrashInTheDiagnosisOfAKnownFailureIsKnown) {
  Ending ending = wrong_data_then_crashes;
  ending.diagnosing = true;
  for (const char* expected : {"one,Fail", "one/b,Fail", "one/b,Fail(data)", "one/b,Crash"})
    EXPECT_EQ(status_with(expected, ending), "known") << expected;
}

TEST(Judge, UnexpectedPassFails) {
  for (const auto& [expected, subject] :
       {std::pair("one,Fail", "this test as Fail"), {"one/b,Crash(crash)", "one/b as Crash"}}) {
    FakeRun run("one", expected);
    EXPECT_EQ(run.run(), "fail");
    EXPECT_EQ(run.lines.with(Key::fail),
              Strings{std::string("unexpected pass: the --expect file lists ") + subject});
  }
  EXPECT_EQ(status_with("one,Flake\none/a,Flake(data)", passes), "pass");
}

TEST(Judge, CaseThatDidNotRunIsNoUnexpectedPass) {
  EXPECT_EQ(status_with("one,Fail", wrong_data, "one/a"), "pass");
  EXPECT_EQ(status_with("one/b,Fail", wrong_data, "one/a"), "pass");
  EXPECT_EQ(status_with("one,Fail", passes, "--quick one"), "pass");
  EXPECT_EQ(status_with("one,Fail\none/b,Skip", wrong_data), "pass");
  EXPECT_EQ(status_with("one/b,Fail", skips), "pass");
}

TEST(Judge, SkipThatRequireForbidsIsNeverKnown) {
  for (const char* expected : {"", "one,Fail", "one,Flake"}) {
    FakeRun run("--require one one two", expected);
    run.worker.endings = {{"one", skips}, {"two", skips}};
    EXPECT_EQ(run.run(), "fail skip");
    EXPECT_EQ(run.lines.with(Key::fail), Strings{"--require forbids this skip: no case ran"});
    EXPECT_EQ(run.findings(), Strings{"one/outside_cases broken test-can-run"});
  }
}

TEST(Judge, TestWithNoPassedCaseDoesNotPass) {
  FakeRun run("one");
  run.worker.before_cases = [](auto&) { return TaskResult{TaskEnd::completed, Outcome::fail}; };
  EXPECT_EQ(run.run(), "fail");
}

TEST(Judge, ListedSkipAndFailFastStartNoTest) {
  FakeRun run("--fail-fast one two three", "one,Skip");
  run.worker.endings["two"] = refused;
  EXPECT_EQ(run.run(), "skip fail skip");
  EXPECT_EQ(run.lines.with(Key::run), Strings{"two"});
}

TEST(Judge, EveryFailedCaseHasAFindingAndTheFirstFewAreExplained) {
  FakeRun run("many");
  run.worker.endings["many"] = wrong_data;
  run.run();
  EXPECT_EQ(run.findings().size(), 20U);
  EXPECT_EQ(run.lines.with(Key::fail).size(), most_explained);
  EXPECT_EQ(run.lines.with(Key::rerun).size(), most_explained);
  EXPECT_EQ(run.lines.with(Key::detail), Strings{"after: clEnqueueFillBuffer()"});
  EXPECT_EQ(run.lines.with(Key::cause), Strings{"clEnqueueFillBuffer Fail"});
}

TEST(Judge, KnownFailuresLeaveANewOneItsExplanationAndItIsDurable) {
  FakeRun run("many", "many/*,Flake\nmany/c19,Pass");
  run.worker.endings["many"] = wrong_data;
  EXPECT_EQ(run.run(), "fail");
  EXPECT_EQ(run.lines.with(Key::rerun).size(), most_explained / 2 + 1);
  EXPECT_TRUE(
      run.says("c19 went wrong\n# detail: after: clEnqueueFillBuffer()\n# rerun: clmemtest many/c19\n"));
  EXPECT_EQ(
      std::count(run.lines.durable.begin(), run.lines.durable.end(), "many/c19 data transfer-moves-bytes"),
      1);
}

TEST(Restart, OnlyWhereAFailureCanAffectALaterResult) {
  const std::pair<Ending, u32> samples[] = {
      {passes, 1}, {refused, 1}, {wrong_data, 2}, {overruns, 4}, {crashes, 4}};
  for (const auto& [ending, starts] : samples) {
    FakeRun run("one two");
    run.worker.endings["one"] = ending;
    run.run();
    EXPECT_EQ(run.worker.starts, starts);
    EXPECT_EQ(run.worker.cases_run, split("one/a one/b one/c two/a two/b two/c"));
  }
}

TEST(Restart, ForEachTestWithIsolateOrWhenMemoryPilesUp) {
  for (const bool isolate : {true, false}) {
    FakeRun run(isolate ? "--isolate one t*" : "one t*");
    run.worker.piles_up_memory = !isolate;
    run.run();
    EXPECT_EQ(run.worker.starts, 3U);
  }
}

TEST(Restart, FirstNewFailureNamesTheTestsBeforeItInTheWorker) {
  FakeRun run("one two three");
  run.worker.endings = {{"two", wrong_data}, {"three", wrong_data}};
  run.run();
  const Strings details = run.lines.with(Key::detail);
  EXPECT_EQ(std::count_if(details.begin(), details.end(),
                          [](auto& text) { return contains(text, "ran before it"); }),
            1);
  EXPECT_TRUE(run.says("the tests from one on ran before it in this worker"));
}

TEST(Restart, RestOfTheRoundIsCountedAfterFourCrashesOrOneTimeOut) {
  for (const auto& [ending, left] :
       {std::pair(crashes, "16 cases after 4 crashes"), {hangs, "19 cases after a time-out"}}) {
    FakeRun run("many burn");
    run.worker.endings["many"] = ending;
    EXPECT_EQ(run.run(), "fail pass");
    EXPECT_EQ(run.lines.with(Key::left), Strings{left});
    EXPECT_EQ(run.findings().size(), 20 - std::stoul(left));
  }
}

TEST(Restart, KeepGoingAndLinesForCasesLiftThoseLimits) {
  for (const auto& [ending, listed] : {std::pair(crashes, "many/*,Crash"), {hangs, "many/*,Timeout"}}) {
    for (const bool keep_going : {true, false}) {
      FakeRun run(keep_going ? "--keep-going many" : "many", keep_going ? "" : listed);
      run.worker.endings["many"] = ending;
      EXPECT_EQ(run.run(), keep_going ? "fail" : "known");
      EXPECT_EQ(run.findings().size(), 20U);
      EXPECT_EQ(run.lines.with(Key::left), Strings{});
    }
  }
}

TEST(Restart, CrashBeforeAnyCaseIsOutsideTheCasesAndIsNotTriedForEver) {
  FakeRun run("--keep-going slow");
  run.worker.before_cases = [](auto&) { return TaskResult{TaskEnd::crashed}; };
  EXPECT_EQ(run.run(), "fail");
  EXPECT_EQ(run.findings(), Strings{"slow/outside_cases crash legal-call-survives"});
  EXPECT_EQ(run.worker.starts, 1U);
}

TEST(Restart, LostWorkerBreaksTheRuleThatFitsItsCase) {
  const std::tuple<TaskEnd, Rule, const char*> samples[] = {
      {TaskEnd::crashed, Rule::reused_arguments_survive, "crash reused-arguments-survive"},
      {TaskEnd::crashed, Rule::range_is_checked, "validation range-is-checked"},
      {TaskEnd::timed_out, Rule::reused_arguments_survive, "hang legal-call-returns"},
      {TaskEnd::memory_ran_away, Rule::none, "leak memory-stays-bounded"},
      {TaskEnd::internal_error, Rule::range_is_checked, "broken test-can-run"},
  };
  for (const auto& [end, rule, finding] : samples) {
    FakeRun run("slow");
    run.worker.endings["slow"].end = end;
    run.worker.endings["slow"].announced_rule = rule;
    run.run();
    EXPECT_EQ(run.findings(), Strings{std::string("slow/all ") + finding});
    EXPECT_EQ(run.says("is clmemtest's policy"), rule != Rule::range_is_checked) << finding;
  }
}

// The case a fails, and b is lost only in a worker that has seen that.
void lose_after(FakeRun& run, const Ending& failure, const Ending& loss) {
  run.worker.script = [&run, failure, loss](auto& name, auto&) {
    return name == "one/a"                                           ? failure
           : name == "one/b" && run.worker.failures_since_start != 0 ? loss
                                                                     : passes;
  };
}

TEST(Retry, CrashThatAFreshWorkerDoesNotRepeatIsStillAFinding) {
  for (const char* expected : {"one,Fail", "one/a,Fail"}) {
    FakeRun run("one", expected);
    lose_after(run, wrong_data, crashes);
    EXPECT_EQ(run.run(), "fail");
    EXPECT_EQ(run.worker.cases_run, split("one/a one/b one/b one/c"));
    EXPECT_EQ(run.findings(),
              (Strings{"one/a data transfer-moves-bytes", "one/outside_cases crash legal-call-survives"}));
    EXPECT_EQ(run.lines.with(Key::passed), Strings{"b c"});
    EXPECT_TRUE(run.says("# crash: in the case b, after the failure of an earlier one"));
  }
}

TEST(Retry, SoIsATimeOut) {
  FakeRun run("one", "one/a,Fail");
  lose_after(run, wrong_data, hangs);
  run.run();
  EXPECT_EQ(run.findings().back(), "one/outside_cases hang legal-call-returns");
}

TEST(Retry, CrashAfterAnIllegalCallIsNoCrashOnLegalCalls) {
  FakeRun run("one");
  lose_after(run, accepts_illegal, crashes);
  run.run();
  EXPECT_EQ(run.findings().back(), "one/outside_cases validation range-is-checked");
}

TEST(Retry, CrashThatComesAgainIsOneFindingOfItsCase) {
  FakeRun run("one", "one/a,Fail");
  run.worker.endings = {{"one/a", wrong_data}, {"one/b", crashes}};
  EXPECT_EQ(run.run(), "fail");
  EXPECT_EQ(run.findings(), (Strings{"one/a data transfer-moves-bytes", "one/b crash legal-call-survives"}));
}

TEST(Retry, CrashStandsIfTheRunStopsOrTheDeviceIsLostBeforeTheRetry) {
  for (const TaskEnd end : {TaskEnd::interrupted, TaskEnd::crashed}) {
    FakeRun run("one", "one/a,Fail");
    lose_after(run, wrong_data, crashes);
    run.worker.on_restart = [&] { return TaskResult{end}; };
    EXPECT_EQ(run.run(), "fail");
    EXPECT_EQ(run.findings().at(1), "one/outside_cases crash legal-call-survives");
    EXPECT_EQ(run.lines.with(Key::passed), Strings{});
  }
}

TEST(Device, DeadOneFailsTheRestAtOnceAfterThreeTimeOuts) {
  FakeRun run("", "*,Flake");
  run.worker.script = [](auto&, auto&) { return hangs; };
  run.worker.probe = hangs;
  EXPECT_EQ(run.run(), "known known known fail fail fail fail");
  EXPECT_EQ(run.lines.with(Key::timeout).size(), 3U);
  EXPECT_EQ(run.lines.with(Key::fail),
            Strings(4, "the device is dead: after 3 time-outs in a row it failed a 64-byte write and read"));
}

TEST(Device, LiveOneGoesOn) {
  FakeRun run("");
  run.worker.endings = {{"one", hangs}, {"two", hangs}, {"three", hangs}, {"four", hangs}};
  EXPECT_EQ(run.run(), "fail fail fail fail pass pass pass");
  EXPECT_EQ(run.worker.probes, 1U);
}

TEST(Device, KeepGoingGivesADeadOneUp) {
  FakeRun run("--keep-going --duration 1h one two");
  run.worker.endings["one"] = run.worker.probe = hangs;
  EXPECT_EQ(run.run(), "fail fail");
  EXPECT_EQ(run.worker.cases_run, Strings{"one/a"});
  EXPECT_EQ(run.lines.with(Key::left), Strings{"2 cases after the device was lost"});
}

TEST(Device, WrongDataInAProbeIsAFinding) {
  FakeRun run("--keep-going one");
  run.worker.endings["one/a"] = hangs;
  run.worker.probe = wrong_data;
  run.run();
  EXPECT_EQ(run.findings().at(1), "one/outside_cases data transfer-moves-bytes");
}

TEST(Device, HasFiveSecondsToComeBack) {
  for (const double away : {4.0, 60.0}) {
    FakeRun run("one/c two three", "*,Flake");
    run.worker.endings["one"] = crashes;
    const double back = run.clock.now() + 1 + away;
    run.worker.on_restart = [&] {
      return run.clock.now() < back ? TaskResult{TaskEnd::completed, Outcome::fail, Line("no device")}
                                    : TaskResult{};
    };
    EXPECT_EQ(run.run(), away < 5 ? "known pass pass" : "known fail fail");
    EXPECT_EQ(run.lines.with(Key::detail), away < 5 ? Strings{} : Strings{"no device"});
    EXPECT_LT(run.clock.now(), back + 10);
  }
}

TEST(Device, AnotherOneDoesNotStandIn) {
  FakeRun run("one two");
  run.worker.endings["one/a"] = crashes;
  run.worker.on_restart = [] { return TaskResult{TaskEnd::completed, Outcome::pass, {}, {0, 77}}; };
  EXPECT_EQ(run.run(), "fail fail");
  EXPECT_TRUE(run.says("another device has taken this one's place"));
}

TEST(HostLimits, FailureThatTheyExplainIsBrokenAndNamesThem) {
  Ending out_of_memory = refused;
  out_of_memory.resource_use.ran_out_of_memory = true;
  Ending refused_kernel = refused;
  refused_kernel.resource_use.used_kernels = true;
  Ending wrong_kernel = wrong_data;
  wrong_kernel.resource_use = {true, true};
  const HostLimits memory = {Phrase("ulimit -v"), {}};
  const HostLimits disk = {{}, Phrase("a full disk")};
  const std::tuple<Ending, HostLimits, bool> samples[] = {
      {out_of_memory, memory, true}, {crashes, memory, true},       {{Rule::kernels_build}, disk, true},
      {refused_kernel, disk, true},  {out_of_memory, {}, false},    {refused, memory, false},
      {crashes, disk, false},        {wrong_kernel, memory, false}, {wrong_kernel, disk, false},
  };
  for (const auto& [ending, limits, is_broken] : samples) {
    FakeRun run("slow");
    run.worker.endings["slow"] = ending;
    run.worker.limits = limits;
    EXPECT_EQ(run.run(), "fail");
    EXPECT_EQ(run.findings().at(0) == "slow/all broken test-can-run", is_broken) << run.lines.text;
    EXPECT_EQ(run.says(limits.disk.empty() ? "ulimit -v" : "a full disk"), is_broken);
  }
}

TEST(HostLimits, KnownFailureStaysKnown) {
  FakeRun run("slow", "slow,Crash");
  run.worker.endings["slow"] = crashes;
  run.worker.limits.memory = Phrase("ulimit -v");
  EXPECT_EQ(run.run(), "known");
}

TEST(Rounds, RepeatsAreOneResult) {
  FakeRun run("--keep-going --repeat 3 one");
  EXPECT_EQ(run.run(), "pass");
  EXPECT_EQ(run.worker.cases_run.size(), 9U);
  EXPECT_EQ(run.lines.with(Key::measure), (Strings{"one rounds 3 count", "one failed_rounds 0 count"}));
  EXPECT_EQ(run.lines.with(Key::passed), Strings{"a b c"});
}

TEST(Rounds, NewFailureEndsThem) {
  FakeRun run("--repeat 9 one");
  run.worker.endings["one/b"] = wrong_data;
  run.run();
  EXPECT_EQ(run.measure("rounds"), 1);
}

TEST(Rounds, KnownFailureDoesNotEndThemEvenIfNoCasePasses) {
  const std::pair<Ending, std::string> ways[] = {
      {wrong_data, "Fail"}, {crashes, "Crash"}, {refused, "Flake"}};
  for (const auto& [ending, status] : ways) {
    for (const std::string test : {"slow", "burn", "one/b", "one"}) {
      for (const char* rounds : {"--repeat 6 ", "--duration 60 "}) {
        FakeRun run(rounds + test, Line("*/all,%s\none/b,%s", status.c_str(), status.c_str()).c_str());
        run.worker.endings = {{"slow", ending}, {"burn", ending}, {"one/b", ending}};
        EXPECT_EQ(run.run(), "known");
        EXPECT_EQ(run.measure("rounds"), contains(rounds, "repeat") ? 6
                                         : test == "one"            ? 20
                                                                    : 60)
            << test << status;
        EXPECT_EQ(run.findings().size(), 1U);
      }
    }
  }
}

TEST(Rounds, KeepGoingCountsEveryFailedRoundAndPrintsNoMore) {
  for (const Ending& ending : {wrong_data, crashes}) {
    for (const std::string test : {"one", "burn"}) {
      FakeRun few("--keep-going --repeat 10 " + test);
      FakeRun many("--keep-going --repeat 40 " + test);
      few.worker.endings[test] = many.worker.endings[test] = ending;
      EXPECT_EQ(few.run() + many.run(), "failfail");
      EXPECT_EQ(many.measure("rounds"), 40);
      EXPECT_EQ(many.measure("failed_rounds"), 40);
      EXPECT_EQ(many.measure("first_failure"), 1);
      EXPECT_EQ(split(few.lines.text, '\n').size(), split(many.lines.text, '\n').size());
    }
  }
}

TEST(Rounds, TestThatRunsItsOwnGoesOnWithTheRestAfterACrash) {
  FakeRun run("--keep-going --repeat 100 burn");
  run.worker.script = [](auto&, const Task& task) {
    Ending ending = task.round == 0 ? crashes : passes;
    ending.own_rounds = task.round == 0 ? 29 : task.least_rounds;
    return ending;
  };
  run.run();
  EXPECT_EQ(run.measure("rounds"), 100);
  EXPECT_EQ(run.measure("failed_rounds"), 1);
  EXPECT_EQ(run.lines.with(Key::rerun), Strings{"clmemtest --repeat 30 burn/all"});
}

TEST(Rounds, BurnInThatIsStoppedOrCrashesKeepsItsFailureItsMapAndItsRounds) {
  for (const TaskEnd end : {TaskEnd::interrupted, TaskEnd::crashed}) {
    FakeRun run("--duration 1h burn");
    Ending& ending = run.worker.endings["burn"] = wrong_data;
    ending.end = end;
    ending.own_rounds = 41;
    ending.errors = {3, 0x10, true, 2, 1, {{0x100, 0x180, 3, 0x10}}};
    EXPECT_EQ(run.run(), "fail");
    EXPECT_EQ(run.lines.with(Key::note),
              (Strings{"bad bits in bank 2 in all: 0x00000010",
                       "errors in bank 2 start at 0x100 to 0x180: 3 wrong bytes, bad bits 0x00000010"}));
    EXPECT_EQ(run.measure("bank_2.wrong_bytes"), 3);
    EXPECT_EQ(run.lines.with(Key::rerun), Strings{"clmemtest --repeat 42 burn/all"});
  }
}

TEST(Rounds, DurationIsSharedByTheTestsThatRun) {
  FakeRun run("--duration 120 one two three four many slow", "three,Skip\nfour/*,Skip");
  // One skips for its needs, and the last only case by case.
  run.worker.before_cases = [](const Task& task) {
    return task.row == fake_table()[4] ? TaskResult{TaskEnd::completed, Outcome::skip, Line("no images")}
                                       : TaskResult{};
  };
  run.worker.endings["slow"] = skips;
  EXPECT_EQ(run.run(), "pass pass skip skip skip skip");
  const Strings times = run.lines.with(Key::time);
  EXPECT_EQ(Strings(times.begin(), times.begin() + 2), (Strings{"one 60.000", "two 60.000"}));
}

TEST(Rounds, TimeThatAFailedTestLeavesGoesToTheNext) {
  FakeRun run("--duration 120 one two");
  run.worker.endings["one"] = refused;
  run.run();
  EXPECT_EQ(run.lines.with(Key::time), (Strings{"one 3.000", "two 117.000"}));
}

TEST(Rounds, CrashWhileTheCasesAreCountedFailsItsTest) {
  FakeRun run("--duration 6 one two");
  run.worker.before_cases = [](const Task& task) {
    return TaskResult{task.kind == Task::preview ? TaskEnd::crashed : TaskEnd::completed};
  };
  EXPECT_EQ(run.run(), "pass fail");
  EXPECT_EQ(run.findings(), Strings{"two/outside_cases crash legal-call-survives"});
}

// A sequence of 16 steps that ends so as long as it has the steps 3 and 11.
void plant_sequence(FakeRun& run, Ending ending) {
  ending.steps = 16;
  run.worker.script = [ending](auto& name, const Task& task) {
    return name == "one/b" && !task.dropped.has(3) && !task.dropped.has(11) ? ending : passes;
  };
}

TEST(Shrinking, KeepsOnlyTheStepsThatTheFailureNeeds) {
  const DroppedSteps dropped =
      minimize(200, [](const DroppedSteps& trial) { return !trial.has(7) && !trial.has(150); });
  for (size_t step = 0; step < most_steps; ++step)
    EXPECT_EQ(dropped.has(step), step != 7 && step != 150) << step;
}

TEST(Shrinking, ComesBeforeTheFindingAndTheOtherCasesStillRun) {
  for (const Ending& ending : {wrong_data, crashes}) {
    FakeRun run("one");
    plant_sequence(run, ending);
    run.run();
    EXPECT_LT(run.lines.text.find("shrunk to 2 operations"), run.lines.text.find("# finding: one/b"));
    EXPECT_EQ(run.findings().size(), 1U);
    EXPECT_EQ(run.lines.with(Key::passed), Strings{"a c"});
  }
}

TEST(Shrinking, CrashIsShrunkOnlyForAUserWhoNamesTheTest) {
  FakeRun run("on?");
  plant_sequence(run, crashes);
  run.run();
  EXPECT_TRUE(run.says("run it by its name to shrink it") && !run.says("shrunk"));
}

TEST(Shrinking, KnownFailureAndTimeOutAreNotShrunk) {
  for (const Ending& ending : {wrong_data, hangs}) {
    FakeRun run("one", "one/b,Fail");
    plant_sequence(run, ending);
    run.run();
    EXPECT_FALSE(run.says("shr"));
  }
}

// Polls fifty times a second, and returns after how long the watch gives up, or `seconds` if it does not.
double seconds_until_timeout(double seconds, bool is_slow, const std::function<u32(double)>& progress) {
  ProgressWatch watch(2, 0, progress(0));
  for (int poll = 1; poll < seconds * 50; ++poll) {
    if (watch.has_timed_out(poll / 50.0, progress(poll / 50.0), is_slow)) return poll / 50.0;
  }
  return seconds;
}

TEST(TimeOut, CountsFromTheLastProgress) {
  EXPECT_NEAR(
      seconds_until_timeout(100, false, [](double time) { return std::min(static_cast<u32>(time), 30U); }),
      32, 0.05);
}

TEST(TimeOut, SlowProgressIsNoHang) {
  EXPECT_EQ(seconds_until_timeout(100, false, [](double time) { return static_cast<u32>(time / 1.9); }), 100);
}

TEST(TimeOut, StartAndBuildsGetTenTimesAsLong) {
  EXPECT_NEAR(seconds_until_timeout(100, true, [](double) { return 0U; }), 20, 0.05);
}

TEST(TimeOut, TimeInWhichTheSupervisorWasStoppedCountsLittle) {
  ProgressWatch watch(2, 0, 0);
  EXPECT_FALSE(watch.has_timed_out(3600, 0, false));
  EXPECT_FALSE(watch.has_timed_out(3600.02, 0, false));
}

TEST(Progress, CommentsStartAfterTenSecondsAndGrowRarer) {
  const CommandLine command("");
  const FakeClock clock;
  Lines lines;
  ProgressDisplay display(command.options, clock, lines, nullptr);
  for (int second = 0; second < 7 * 86400; ++second)
    display.update({}, 1, {"burn", static_cast<double>(second), 250});
  const Strings comments = lines.with(Key::progress);
  EXPECT_EQ(comments.at(0), "burn 10 s 25%");
  EXPECT_LT(comments.size(), 200U);
}

TEST(Progress, StatusLineCountsTheTestsAndFitsATerminal) {
  Totals totals;
  totals.add("one", TestStatus::pass);
  totals.add("two", TestStatus::fail);
  EXPECT_STREQ(status_text(totals, 5, {"three", 12, 500}).c_str(),
               "[=====     ] 2/5 tests, 1 failed: three 12 s 50%");
  EXPECT_EQ(status_text(totals, 5, {std::string(100, 'x').c_str()}).size(), 79U);
}

TEST(DriverOutput, EachLineIsShownOnceAndATestShowsTwenty) {
  DriverOutput output;
  Strings shown;
  const auto show = [&](const Message& message) { shown.emplace_back(message.text.c_str()); };
  for (int i = 0; i < 30; ++i) output.take(span_of("again\nline " + std::to_string(i) + "\r\n"), show);
  output.end_test(show);
  output.end_run(show);
  ASSERT_EQ(shown.size(), 22U);
  EXPECT_EQ(Strings(shown.begin() + 19, shown.end()),
            (Strings{"line 18", "and 11 more lines", "30 times in all: again"}));
}

}  // namespace
}  // namespace clmemtest
