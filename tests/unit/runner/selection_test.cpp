// Expectations, and the selection of tests and cases. test_unit.py tests the grammar of expectation files.
#include <gtest/gtest.h>

#include "base/random.hpp"
#include "fakes.hpp"
#include "harness/check/run.hpp"

namespace clmemtest {
namespace {

struct Files {
  Files(std::initializer_list<std::string> texts) {
    for (const std::string& text : texts)
      ok = ok && read->add_text("known.csv", span_of(text), fake_table(), error);
  }
  std::string of_test(const char* test) const { return read->of_test(test).listed().text().c_str(); }
  std::string of_case(const char* test, const char* name) const {
    return read->of_case(test, name).listed().text().c_str();
  }

  std::shared_ptr<Expectations> read = zeroed<Expectations>();
  Line error;
  bool ok = true;
};

TEST(Expectations, NameCountsForMoreThanGlobAndLaterLineForMoreThanEarlier) {
  EXPECT_EQ(Files({"one,Fail\no*,Pass"}).of_test("one"), "Fail");
  EXPECT_EQ(Files({"one,Crash\nONE,Fail"}).of_test("one"), "Fail");
  EXPECT_EQ(Files({"o*,Crash\n*e,Flake"}).of_test("one"), "Flake");
  EXPECT_EQ(Files({"one/a,Pass\none/*,Fail"}).of_case("one", "a"), "Pass");
  EXPECT_EQ(Files({"*/a,Crash\none/?,Fail"}).of_case("one", "a"), "Fail");
  EXPECT_EQ(Files({"one/?,Fail\n*/A,Crash"}).of_case("one", "a"), "Crash");
}

TEST(Expectations, FilesAddUpAndTheLaterOneWins) {
  const Files files({"one,Fail\ntwo,Crash", "two,Pass\nthree,Skip"});
  EXPECT_EQ((Strings{files.of_test("one"), files.of_test("two"), files.of_test("three")}),
            (Strings{"Fail", "Pass", "Skip"}));
}

TEST(Expectations, LinesForTestsAndForCasesAreApart) {
  const Files files({"one,Fail\ntwo/*,Crash\nthree//,Skip"});
  EXPECT_FALSE(files.read->of_case("one", "a").is_listed());
  EXPECT_FALSE(files.read->of_test("two").is_listed());
  EXPECT_FALSE(files.read->of_test("three").is_listed());
  EXPECT_FALSE(files.read->has_lines_for_cases("one"));
  EXPECT_TRUE(files.read->has_lines_for_cases("two"));
}

TEST(Expectations, ClassesOfOneNameAddUpBackToAPlainLine) {
  const Files files({"one,Flake(leak)\none,Flake\none,Fail(data)\no*,Fail(query)\none,Crash(crash)"});
  const Expectation one = files.read->of_test("one");
  EXPECT_TRUE(one.covers(Outcome::fail, FindingClass::data));
  EXPECT_TRUE(one.covers(Outcome::crash, FindingClass::crash));
  EXPECT_FALSE(one.covers(Outcome::crash, FindingClass::data));
  EXPECT_FALSE(one.covers(Outcome::fail, FindingClass::leak));
  EXPECT_FALSE(one.covers(Outcome::fail, FindingClass::query));
}

TEST(Expectations, NothingCoversABrokenTest) {
  EXPECT_FALSE(Files({"one,Flake"}).read->of_test("one").covers(Outcome::fail, FindingClass::broken));
}

TEST(Expectations, WhatCoveredAllCoversAFailureOutsideTheCases) {
  for (const char* name : {"all", "ALL", "*", "a*", "outside_cases"})
    EXPECT_EQ(Files({std::string("one/") + name + ",Crash"}).of_case("one", outside_cases), "Crash") << name;
  // Such a glob was written for real cases.
  EXPECT_EQ(Files({"one/out*,Crash"}).of_case("one", outside_cases), "Pass");
  EXPECT_EQ(Files({"slow/outside_cases,Crash"}).of_case("slow", "all"), "Pass");
}

TEST(Expectations, FaultsAreListedAndCoverNothing) {
  const Files files({"fault:fill+sub-buffer,Fail(data)\nFAULT:*,Crash\nfault:CLENQUEUEFILLIMAGE,Crash"});
  Strings faults;
  files.read->for_each_fault(
      [&](const Traits& traits) { faults.emplace_back(traits_text(traits, "+").c_str()); });
  EXPECT_EQ(faults, (Strings{"fill+sub-buffer", "clEnqueueFillImage"}));
  EXPECT_FALSE(files.read->of_test("one").is_listed());
}

TEST(Expectations, NamesThatMatchNothingGetWarnings) {
  const Files files(
      {"one,Fail\ngone,Fail\none/nothing,Fail\nt*/b,Fail\none/all,Crash\ngone/a,Fail\nfault:map,Fail"});
  Strings warnings;
  files.read->check_names(fake_table(), [&](const char* text) { warnings.emplace_back(text); });
  EXPECT_EQ(warnings,
            (Strings{"known.csv:2: 'gone' matches no test", "known.csv:3: 'one/nothing' matches no case",
                     "known.csv:6: 'gone/a' matches no test"}));
}

TEST(Expectations, ErrorsNameTheLineAndTheCause) {
  const std::pair<std::string, std::string> samples[] = {
      {"# fine\r\n\r\none\r\n", "known.csv:3: 'one' has no status; write one,Fail or"},
      {"one Fail", "known.csv:1: 'one Fail' is not of the form name,Status"},
      {"one,Fail\nname,status", "known.csv:2: the status 'status'"},
      {",Fail", "known.csv:1: ',Fail' is not of the form"},
      {"\none,Broken", "known.csv:2: the status 'Broken'"},
      {std::string("o\0n\0e\0", 6), "not UTF-16"},
      {std::string(MiB, '#') + "\n", "larger than 1 MiB"},
  };
  for (const auto& [text, message] : samples) {
    const Files files({text});
    EXPECT_TRUE(!files.ok && contains(files.error.c_str(), message)) << files.error.c_str();
  }
}

TEST(Expectations, LargestFileIsReadToItsEnd) {
  const std::string last = "\none,Fail";
  const std::string largest = std::string(MiB - last.size(), '#') + last;
  EXPECT_EQ(Files({largest}).of_test("one"), "Fail");
  EXPECT_TRUE(contains(Files({largest, "#"}).error.c_str(), "with the files before it"));
}

// With a linear search for each case, this would make three thousand million comparisons.
TEST(Expectations, FullFileOfSingleCasesIsLookedUpByName) {
  constexpr int count = 55000;
  std::string text;
  for (int i = 0; i < count; ++i) text += "one/c" + std::to_string(i) + (i % 2 == 0 ? ",Fail\n" : ",Crash\n");
  const Files files({text});
  int right = 0;
  for (int i = 0; i < count; ++i)
    right += files.of_case("one", Word("c%d", i).c_str()) == (i % 2 == 0 ? "Fail" : "Crash") ? 1 : 0;
  EXPECT_EQ(right, count);
}

TEST(Expectations, AnyTextIsReadOrRefusedWithItsLine) {
  const Strings pieces = {"one",  "/",  "*", "[",    "\\",     ",",       ";",
                          "\t",   "\"", "#", " ",    "\n",     "\r",      "\xef\xbb\xbf",
                          "Fail", "(",  ")", "data", "fault:", ",Skip\n", ",Crash\n"};
  Random random(1);
  for (int i = 0; i < 200; ++i) {
    std::string text;
    for (u64 left = random.below(12); left != 0; --left) text += pieces[random.below(pieces.size())];
    const Files files({text});
    EXPECT_TRUE(files.ok || after_prefix(files.error.c_str(), "known.csv:") != nullptr) << text;
    if (files.ok) files.read->check_names(fake_table(), [](const char*) {});
  }
}

struct Selection {
  explicit Selection(const std::string& arguments) : command(arguments) {
    make_plan(command.options, fake_table(), plan, error,
              [&](const char* text) { warnings.emplace_back(text); });
  }
  Strings tests() const {
    Strings names;
    for (const PlannedTest& test : plan) names.emplace_back(test.name);
    return names;
  }
  Strings cases() const {
    Strings names;
    for (const PlannedTest& test : plan)
      list_selected_cases(command.options, *test.row,
                          [&](const char* name) { names.push_back(test.name + ("/" + std::string(name))); });
    return names;
  }

  CommandLine command;
  Plan plan;
  Line error;
  Strings warnings;
};

TEST(Plan, PatternsExclusionsShardsAndStart) {
  const std::pair<const char*, const char*> samples[] = {
      {"t* two", "two three"},
      {"t* --exclude *ee", "two"},
      {"--start-after four", "many burn slow"},
      {"--shard 1/3", "one four slow"},
      {"--shard=2/3", "two many"},
      {"--shard 3/3", "three burn"},
      {"--shard 1/3 --start-after two", "four slow"},
      {"one two --exclude one/*", "two"},
      {"--quick one s*", "one"},
      {"--quick one/a two/c", "one"},
  };
  for (const auto& [arguments, tests] : samples)
    EXPECT_EQ(Selection(arguments).tests(), split(tests)) << arguments;
}

TEST(Plan, GlobsWithASlashSelectCases) {
  const Selection selection("one/[ab] t*/c --exclude */b");
  EXPECT_EQ(selection.cases(), split("one/a two/c three/c"));
  EXPECT_EQ(selection.plan[0].unselected_cases, 2U);
  EXPECT_EQ(Selection("one").plan[0].unselected_cases, 0U);
  EXPECT_EQ(Selection("--quick one").plan[0].unselected_cases, 1U);
}

TEST(Plan, FailureOutsideTheCasesIsRerunByTheWholeTest) {
  for (const char* pattern : {"one/outside_cases", "one/all"})
    EXPECT_EQ(Selection(pattern).cases(), split("one/a one/b one/c"));
}

TEST(Plan, QuickRunKeepsWhatIsRequired) {
  const Selection selection("--quick --require slow one slow");
  EXPECT_EQ(selection.cases(), split("one/a one/b slow/all"));
  EXPECT_TRUE(selection.plan[1].required && !selection.plan[0].required && selection.warnings.empty());
  // One test is enough to guard a glob.
  EXPECT_EQ(Selection("--quick --require [os]* one slow").tests(), split("one"));
}

TEST(Plan, NothingThatTheUserNamedIsDroppedInSilence) {
  EXPECT_EQ(Selection("--require two one").warnings,
            Strings{"--require 'two' matches none of the selected tests"});
  EXPECT_EQ(Selection("--quick one slow").warnings,
            Strings{"no test that matches 'slow' is part of this --quick run"});
  EXPECT_EQ(Selection("--require two --shard 1/2").warnings, Strings{});
}

TEST(Plan, SelectionOfNothingIsAnError) {
  const std::pair<const char*, const char*> samples[] = {
      {"nothing_*", "'nothing_*' matches no test"},
      {"one nothing", "'nothing' matches no test"},
      {"one/nothing", "'one/nothing' matches no case"},
      {"nothing/*", "'nothing/*' matches no test"},
      {"--exclude t*/nothing", "--exclude 't*/nothing' matches no case"},
      {"--exclude nothing", "--exclude 'nothing'"},
      {"--require one/*", "only whole tests can be required"},
      {"--require nothing", "--require 'nothing'"},
      {"--start-after t*", "--start-after"},
      {"--exclude *", "no test to run"},
  };
  for (const auto& [arguments, message] : samples)
    EXPECT_TRUE(contains(Selection(arguments).error.c_str(), message)) << arguments;
}

TEST(CaseTable, HoldsFourTimesTheLargestTest) {
  for (const Row* row : all_tests()) {
    size_t cases = 0;
    list_cases(*row, [&](const char*) { ++cases; });
    EXPECT_LE(4 * cases, CaseTable::capacity) << row->name;
  }
}

TEST(CaseTable, FindsEachCaseUntilItIsFullAndAfterItIsCleared) {
  const auto table = zeroed<CaseTable>();
  for (size_t i = 0; i < CaseTable::capacity; ++i)
    table->find_or_add(Word("c%zu", i).c_str())->passed = i % 3 == 0;
  EXPECT_EQ(table->find_or_add("one_more"), nullptr);
  for (size_t i = 0; i < CaseTable::capacity; ++i)
    ASSERT_EQ(table->find(Word("c%zu", i).c_str())->passed, i % 3 == 0);
  table->clear();
  EXPECT_EQ(table->find("c0"), nullptr);
  EXPECT_FALSE(table->find_or_add("c0")->passed);
}

}  // namespace
}  // namespace clmemtest
