// Reading stored result files, resuming them, and the --output file itself.
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "base/random.hpp"
#include "fakes.hpp"
#include "runner/process/result_file.hpp"

namespace clmemtest {
namespace {

namespace fs = std::filesystem;

std::string contents_of(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

std::string cut_after(const std::string& text, const std::string& part) {
  return text.substr(0, text.find(part) + part.size());
}

Strings starting_with(const Strings& all, const std::string& start) {
  Strings found;
  std::copy_if(all.begin(), all.end(), std::back_inserter(found),
               [&](auto& text) { return text.rfind(start, 0) == 0; });
  return found;
}

// A complete file of `one two three`, in which two/b has wrong data.
std::string sample_file(const std::string& options = "", const std::string& expected = "") {
  FakeRun run(options + " one two three", expected);
  run.worker.endings["two/b"] = wrong_data;
  run.run();
  return run.lines.text;
}

std::string resumed(const std::string& file, const std::string& expected = "") {
  return FakeRun("one two three", expected).run(file);
}

TEST(Reader, GivesTheRecordsOfALiveRun) {
  for (const std::string options : {"", "--lava", "--quick", "--keep-going --repeat 2"}) {
    FakeRun run(options, "one/a,Fail\ntwo/a,Crash\nthree,Fail\nfour/a,Skip\nslow,Skip");
    Ending sequence = passes;
    sequence.steps = 5;
    run.worker.endings = {
        {"one/a", wrong_data}, {"one/b", skips}, {"four/b", sequence}, {"many", crashes}, {"burn", skips}};
    run.run();
    const ReadBack read(run.lines.text);
    EXPECT_TRUE(read.ok && read.stored->has_ended) << read.problem.c_str();
    EXPECT_EQ(read.records.sorted(), run.records.sorted());
    EXPECT_EQ(starting_with(read.records.all, "passed four/b"), Strings{"passed four/b sequence"});
  }
}

TEST(Reader, TakesEveryFileThatAReleaseWrote) {
  int files = 0;
  for (const auto& entry : fs::recursive_directory_iterator(STORED_FORMATS)) {
    if (entry.path().extension() != ".tap") continue;
    ++files;
    const ReadBack read(contents_of(entry.path()));
    const Strings lines = split(read.text, '\n');
    const Strings findings = starting_with(lines, "# finding: ");
    ASSERT_TRUE(read.ok) << entry.path() << read.problem.c_str();
    EXPECT_EQ(read.records.statuses.size(),
              starting_with(lines, "ok ").size() + starting_with(lines, "not ok ").size());
    EXPECT_EQ(read.stored->has_ended, contains(read.text, "# end: "));
    if (read.stored->format == 2) {
      EXPECT_EQ(
          starting_with(read.records.all, "new ").size() + starting_with(read.records.all, "known ").size(),
          findings.size());
    }
    // These formats do not say which cases passed.
    EXPECT_EQ(starting_with(read.records.all, "passed "), Strings{}) << entry.path();
  }
  EXPECT_GE(files, 20);
}

TEST(Reader, FormatOneHasOnlyMessages) {
  const ReadBack read(contents_of(STORED_FORMATS "/result-1.tap"));
  EXPECT_EQ(read.records.statuses, split("pass fail known skip"));
  EXPECT_EQ(starting_with(read.records.all, "new "),
            Strings{"new map_read/outside_cases Crash crash message none"});
  EXPECT_EQ(starting_with(read.records.all, "known "),
            Strings{"known sub_fill/outside_cases Fail data message none"});
}

TEST(Reader, FileAsAnEditorSavesItReadsTheSame) {
  const std::string file = sample_file();
  for (const std::string& variant :
       {replaced(file, "\n", "\r\n"), replaced(file, "\n", "\r"), replaced(file, "\n", " \t\n"),
        replaced(file, "\n", "\n\n"), "\xef\xbb\xbf" + file, file + std::string(99, '\0'),
        file.substr(0, file.size() - 1), "\n" + file,
        replaced(file, "# run: two\n", "# run: two\n#my note\n")}) {
    const ReadBack read(variant);
    EXPECT_TRUE(read.ok && read.stored->has_ended) << read.problem.c_str() << variant;
    EXPECT_EQ(read.records.all, ReadBack(file).records.all);
  }
}

TEST(Reader, ZeroByteAnywhereInAFinishedFileLosesNoResult) {
  const std::string file = sample_file();
  for (size_t at = 0; at < file.rfind("# end: ") - 1; ++at) {
    std::string damaged = file;
    damaged[at] = '\0';
    // It is refused, and so left alone, or it has all its results.
    const ReadBack read(damaged);
    if (!read.ok) continue;
    ASSERT_EQ(read.records.statuses, split("pass fail pass")) << at;
    ASSERT_TRUE(read.stored->has_ended);
    ASSERT_FALSE(starting_with(read.records.all, "new two/").empty());
  }
  EXPECT_TRUE(ReadBack(replaced(file, "went wrong", std::string("went\0wrong", 10))).ok);
}

TEST(Reader, ForeignOrDamagedFileIsRefused) {
  const std::string file = sample_file();
  const std::pair<std::string, const char*> samples[] = {
      {"my notes\n", "not a result file"},
      {std::string("\0\0data", 6), "not a result file"},
      {replaced(file, "not ok 2", "ok 2"), "line"},
      {replaced(file, "ok 1 one", "not ok 1 one"), "line"},
      {replaced(file, "one\n", "uno\n"), "line"},
      {replaced(file, "ok 1 one\n", ""), "line"},
      {file + file, "line"},
      {replaced(file, "format: 3", "format: 4"), "format 4, from a later clmemtest"},
      {replaced(file, "# run: one", "# quiet: yes"), "--quiet"},
  };
  for (const auto& [text, problem] : samples) {
    const ReadBack read(text);
    EXPECT_TRUE(!read.ok && contains(read.problem.c_str(), problem)) << text;
  }
}

TEST(Reader, AnyMixOfLinesIsReadOrRefused) {
  const Strings lines = split(sample_file("--lava --repeat 2", "one/a,Fail"), '\n');
  Random random(1);
  for (int i = 0; i < 300; ++i) {
    std::string text;
    for (const std::string& line : lines) {
      const std::string& chosen = random.one_in(30) ? lines[random.below(lines.size())] : line;
      text += random.one_in(20) ? chosen.substr(0, random.below(chosen.size())) : chosen;
      text += random.one_in(60) ? std::string(3000, 'x') + "\n" : "\n";
    }
    const ReadBack read(text);
    EXPECT_EQ(read.ok, read.problem.empty());
  }
}

TEST(Resume, TestInWhichTheMachineDiedFailsAndTheRestGoOn) {
  const std::string start = cut_after(sample_file(), "# run: two\n");
  const std::string zeros(9, '\0');
  for (const std::string& tail :
       {std::string(), std::string("ok 2 tw"), std::string("ok 2 two"), "# no" + std::string(5000, '\0'),
        zeros + "ok 2 two\n", zeros + "\n# run: three\n", std::string("# passed: a b c\n")}) {
    FakeRun run("one two three");
    EXPECT_EQ(run.run(start + tail), "pass fail pass");
    EXPECT_EQ(run.findings(), Strings{"two/outside_cases crash legal-call-survives"});
    EXPECT_EQ(run.worker.cases_run, split("three/a three/b three/c"));
    EXPECT_EQ(run.lines.with(Key::passed).size(), 2U);
  }
}

TEST(Resume, RerunOfThatTestKeepsTheRepeats) {
  FakeRun run("--repeat 3 one two three");
  run.run(cut_after(sample_file("--repeat 3"), "# run: two\n"));
  EXPECT_EQ(run.lines.with(Key::rerun), Strings{"clmemtest --repeat 3 two/outside_cases"});
}

TEST(Resume, InterruptedTestRunsAgainAndItsKnownFindingCountsOnce) {
  for (const Ending& later : {wrong_data, passes}) {
    FakeRun first("one", "one/a,Fail");
    first.worker.endings = {{"one/a", wrong_data}, {"one/c", is_interrupted}};
    EXPECT_EQ(first.run(), "");
    FakeRun second("one", "one/a,Fail");
    second.worker.endings["one/a"] = later;
    EXPECT_EQ(second.run(first.lines.text), "known");
    EXPECT_EQ(second.findings().size(), 1U);
    EXPECT_EQ(second.lines.with(Key::passed), Strings{"b c"});
    EXPECT_EQ(second.records.sorted(), ReadBack(second.lines.text).records.sorted());
  }
}

TEST(Resume, MessageWithNoFindingIsKnownOnlyByAPlainLineForTheTest) {
  const std::pair<const char*, const char*> samples[] = {{"", "fail"},
                                                         {"two,Crash", "fail"},
                                                         {"two,Flake(data)", "fail"},
                                                         {"two,Flake\ntwo/a,Pass", "fail"},
                                                         {"two,Flake", "pass"}};
  for (const auto& [expected, status] : samples) {
    const std::string file = cut_after(sample_file("", expected), "b went wrong\n") + "# interrupted: two\n";
    EXPECT_EQ(resumed(file, expected), std::string("pass ") + status + " pass") << expected;
  }
}

TEST(Resume, FullDiskSaysWhetherItsTestHadFailed) {
  const std::string file = cut_after(sample_file(), "# run: two\n");
  EXPECT_EQ(resumed(replaced(file, "# run: two", "# cut: two")), "pass pass pass");
  EXPECT_EQ(resumed(replaced(file, "# run: two", "# bad: two")), "pass fail pass");
}

TEST(Resume, SpendsOnlyTheDurationThatIsLeft) {
  FakeRun run("--duration 90 one two three");
  const double start = run.clock.now();
  run.run(cut_after(sample_file("--duration 90"), "ok 1 one\n"));
  EXPECT_EQ(run.clock.now() - start, 60);
}

std::string problem_with(const std::string& file, const std::string& arguments,
                         const std::string& expected = "") {
  const FakeRun run(arguments, expected);
  const Options& options = run.command.options;
  Plan plan;
  Line problem;
  make_plan(options, fake_table(), plan, problem, [](const char*) {});
  has_same_options(*ReadBack(file).stored, options, describe_run(options, plan, *run.expectations),
                   fake_table(), problem);
  return problem.c_str();
}

TEST(Resume, OtherOptionsTestsOrExpectationsAreRefused) {
  const std::string file = replaced(sample_file(), "# options", "# seed: 1\n# options");
  for (const std::string more :
       {"--full", "four", "--exclude two/a", "--keep-going", "--require two", "--quick", "--lava"})
    EXPECT_TRUE(contains(problem_with(file, "one two three " + more), "other options or tests")) << more;
  for (const char* expected : {"two,Fail", "two/b,Fail", "fault:fill,Fail"})
    EXPECT_TRUE(contains(problem_with(file, "one two three", expected), "other options or tests"))
        << expected;
  EXPECT_EQ(problem_with(file, "one two three --seed 2"), "is from seed 1, not 2");
  EXPECT_EQ(problem_with(file, "t* one --seed random --quiet", "# a comment"), "");
}

// It had a test that is gone, and lacked `one` and `four`.
std::string file_of_another_version(const std::string& last_lines) {
  return "TAP version 13\n1..4\n# clmemtest: 0.0.9\n# format: 2\n# options: tests=00000000\n"
         "# run: gone\n# cause: none Fail\n# finding: gone/x data no-such-rule\nnot ok 1 gone\n# run: "
         "two\nok 2 two\n" +
         last_lines;
}

TEST(Resume, AnotherVersionsRunGoesOnByName) {
  const std::tuple<const char*, const char*, const char*> samples[] = {
      {"", "fail pass pass pass pass", "one three four"},
      {"# run: three\n", "fail pass fail pass pass", "one four"},
      {"# run: three\n# interrupted: three\n", "fail pass pass pass pass", "three one four"},
      {"# run: old\n", "fail pass fail pass pass pass", "one three four"},
      {"# run: old\n# interrupted: old\n", "fail pass skip pass pass pass", "one three four"},
  };
  for (const auto& [last_lines, statuses, tests_run] : samples) {
    FakeRun run("one t* four");
    EXPECT_EQ(run.run(file_of_another_version(last_lines)), statuses);
    Strings tests;
    for (size_t i = 0; i < run.worker.cases_run.size(); i += 3)
      tests.push_back(split(run.worker.cases_run[i], '/')[0]);
    EXPECT_EQ(tests, split(tests_run));
    const ReadBack read(run.lines.text);
    EXPECT_TRUE(read.ok && read.stored->has_ended) << run.lines.text;
    EXPECT_EQ(read.records.sorted(), run.records.sorted());
  }
}

TEST(Resume, AnotherVersionsRunIsStillRefusedWithOtherOptionsOrTests) {
  EXPECT_TRUE(contains(problem_with(file_of_another_version(""), "--full"), "other options"));
  EXPECT_TRUE(contains(problem_with(file_of_another_version(""), "one three"),
                       "it has two, which this run does not select"));
  EXPECT_EQ(problem_with(file_of_another_version(""), "--shard 1/2"), "");
}

TEST(Resume, OtherDeviceOrInputsAreRefused) {
  const ReadBack read(
      "TAP version 13\n1..1\n# format: 3\n# inputs: bitstream=1\n# device: card \n# driver: 1.0\n");
  const auto is_same = [&](const char* driver, const char* inputs) {
    Line problem;
    return has_same_device(*read.stored, {{}, Line("card"), Line("%s", driver)}, inputs, problem);
  };
  EXPECT_TRUE(is_same("1.0", "bitstream=1"));
  EXPECT_FALSE(is_same("1.1", "bitstream=1"));
  EXPECT_FALSE(is_same("1.0", "bitstream=2"));
}

// A run with random options, expectations and faults, which is cut at random lines and resumed, each time
// with other faults.
class Story {
 public:
  explicit Story(u64 seed) : random_(seed) {
    for (const char* option :
         {"--lava", "--fail-fast", "--keep-going", "--repeat 2", "--quick", "--exclude two/b"})
      arguments_ += random_.one_in(4) ? std::string(" ") + option : "";
    for (u64 left = random_.below(5); left != 0; --left) {
      expected_ += pick({"one", "two", "t*", "one/a", "two/*", "three/b", "*/all"}) + "," +
                   pick({"Fail", "Crash", "Flake", "Skip", "Timeout", "Fail(refusal)", "Flake(data)"}) + "\n";
    }
  }

  std::unique_ptr<FakeRun> step(bool is_last) {
    auto run = std::make_unique<FakeRun>(arguments_, expected_);
    run->worker.script = [this, is_last](const std::string& name, auto&) {
      const Ending endings[] = {
          wrong_data, overruns, refused, crashes, hangs, skips, wrong_data_then_crashes, is_interrupted};
      if (!random_.one_in(5)) {
        has_passed.insert(name);
        return passes;
      }
      return endings[random_.below(count_of(endings) - (is_last ? 1 : 0))];
    };
    run->run(file);
    // What an earlier step has left is on the disk.
    const std::string& text = run->lines.text;
    const size_t safe = contains(text, "# resumed") ? text.rfind("# resumed") : 0;
    const bool is_cut = !is_last && random_.one_in(2) && !contains(file, "# end: ");
    file = is_cut ? text.substr(0, random_.between(safe, text.size())) : text;
    return run;
  }

  std::string file;
  std::set<std::string> has_passed;

 private:
  std::string pick(const Strings& choices) { return choices[random_.below(choices.size())]; }

  Random random_;
  std::string arguments_ = "one two three";
  std::string expected_;
};

TEST(Resume, NoStoryLosesAFailureInventsAPassOrCountsTwice) {
  for (u64 seed = 0; seed < 120; ++seed) {
    SCOPED_TRACE(seed);
    Story story(seed);
    std::set<std::string> seen;
    for (int i = 0; i < 2; ++i) {
      story.step(false);
      for (const std::string& record : starting_with(ReadBack(story.file).records.all, "new "))
        seen.insert(record);
    }
    const auto last = story.step(true);
    const Strings records = last->records.sorted();
    ASSERT_EQ(ReadBack(story.file).records.sorted(), records) << story.file;
    ASSERT_TRUE(ReadBack(story.file).stored->has_ended) << story.file;

    for (const std::string& record : seen) {
      ASSERT_EQ(std::count(records.begin(), records.end(), record), 1) << record << "\n" << story.file;
      ASSERT_EQ(starting_with(records, "result " + split(split(record)[1], '/')[0] + " fail").size(), 1U)
          << story.file;
    }
    for (const std::string& record : starting_with(records, "passed ")) {
      const std::string name = split(record)[1];
      ASSERT_EQ(story.has_passed.count(name), 1U) << story.file;
      ASSERT_EQ(std::count(records.begin(), records.end(), record), 1);
      ASSERT_FALSE(contains(story.file, "# finding: " + name + " ")) << story.file;
    }
    ASSERT_EQ(last->lines.with(Key::time).size(), 3U) << story.file;
  }
}

class OutputFile : public testing::Test {
 protected:
  void SetUp() override { fs::create_directory(folder_); }
  void TearDown() override { fs::remove_all(folder_); }

  // Resumes a file with the lines "1..N" and "ok 1 one", and appends one more.
  void resume(const fs::path& path, const char* plan) {
    ResultFile file;
    file.open(path.c_str(), true);
    file.go_on_after([&](ResultFile::VisitLine visit) {
      visit({Key::plan, plan});
      visit({Key::ok, "1 one"});
    });
    EXPECT_TRUE(file.append({Key::run, "two"}));
  }

  ino_t inode() const {
    struct stat status {};
    stat(path_.c_str(), &status);
    return status.st_ino;
  }

  fs::path folder_ = fs::path(testing::TempDir()) / ("clmemtest-unit-" + std::to_string(getpid()));
  fs::path path_ = folder_ / "run.tap";
};

TEST_F(OutputFile, GoesOnInPlaceIfItsLinesStay) {
  std::ofstream(path_) << "1..9\nok 1 one\n# half a li";
  const ino_t before = inode();
  resume(path_, "9");
  EXPECT_EQ(contents_of(path_), "1..9\nok 1 one\n# run: two\n");
  EXPECT_EQ(inode(), before);
}

TEST_F(OutputFile, IsReplacedIfItsPlanChangesAndKeepsItsModeAndItsLink) {
  std::ofstream(path_) << "1..9\r\nok 1 one\r\n";
  fs::permissions(path_, fs::perms(0640));
  fs::create_symlink("run.tap", folder_ / "link");
  std::ifstream old(path_);
  resume(folder_ / "link", "10");
  EXPECT_EQ(contents_of(path_), "1..10\nok 1 one\n# run: two\n");
  EXPECT_EQ(fs::status(path_).permissions(), fs::perms(0640));
  EXPECT_TRUE(fs::is_symlink(folder_ / "link"));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder_), {}), 2);
  // The old file was never written to, so a power cut would have left one of the two complete.
  EXPECT_EQ(std::string(std::istreambuf_iterator<char>(old), {}), "1..9\r\nok 1 one\r\n");
}

}  // namespace
}  // namespace clmemtest
