// Faults, features, the summary and the verdict, from records that the tests make up.
#include "runner/diagnosis/diagnosis.hpp"

#include <gtest/gtest.h>

#include "../runner/fakes.hpp"

namespace clmemtest {
namespace {

using T = Trait;
using Calls = std::vector<Traits>;

const Traits poison = Traits{T::write, T::buffer} | CallId::clEnqueueWriteBuffer;
const Traits fill = Traits{T::fill, T::buffer} | CallId::clEnqueueFillBuffer;
const Traits copy = Traits{T::copy, T::buffer} | CallId::clEnqueueCopyBuffer;

class MadeUpRun {
 public:
  MadeUpRun() {
    facts.version = 300;
    facts.global_memory = 8 * GiB;
    facts.memory_limit = default_budget;
    facts.rerun_command = Line("clmemtest");
  }

  void add(const Calls& calls, Rule rule = Rule::none, CallId suspect = CallId::none, bool known = false) {
    const std::string name = "c" + std::to_string(cases_++);
    CaseResult result{"", name.c_str(), rule == Rule::none ? Outcome::pass : Outcome::fail, sequences};
    result.kind = class_of(rule);
    result.rule = rule;
    result.call = suspect;
    result.known = known;
    result.calls = evidence_->calls().add_case({calls.data(), calls.size()});
    failed_ = failed_ || rule != Rule::none;
    diagnosis.case_ended(result);
  }
  void end_test(const char* name) {
    diagnosis.test_ended({name, failed_       ? TestStatus::fail
                                : cases_ != 0 ? TestStatus::pass
                                              : TestStatus::skip});
    cases_ = 0;
    failed_ = false;
  }
  // A test of each mix of some details of `command`. It fails where the call has all of `bug`.
  void add_test(const char* name, const Traits& command, const Traits& bug = {},
                Rule rule = Rule::fill_repeats_pattern) {
    const Trait details[] = {T::sub_buffer, T::origin, T::use_host_ptr, T::unaligned_size};
    for (u32 mix = 0; mix < 16; ++mix) {
      Traits call = command;
      for (u32 i = 0; i < 4; ++i) call.add_if((mix >> i & 1) != 0, details[i]);
      add({poison | (call & T::sub_buffer), call}, !bug.empty() && call.has_all(bug) ? rule : Rule::none);
    }
    end_test(name);
  }

  Strings print(Key key) {
    Lines lines;
    diagnosis.print(facts, lines);
    return lines.with(key);
  }
  // "CLASS new|known; fails when: ..." of each fault.
  Strings faults() {
    Strings starts;
    for (const std::string& line : print(Key::fault)) {
      const size_t start = line.find(' ') + 1;
      starts.push_back(line.substr(start, line.find("; passes") - start));
    }
    return starts;
  }
  std::string feature(const std::string& name) {
    for (const std::string& line : print(Key::feature)) {
      if (line.rfind(name + " ", 0) == 0) return line.substr(name.size() + 1);
    }
    return "missing";
  }
  std::string verdict() { return print(Key::verdict).at(0); }

 private:
  std::shared_ptr<Evidence> evidence_ = zeroed<Evidence>();
  std::shared_ptr<FaultFinder> finder_ = zeroed<FaultFinder>();
  u32 cases_ = 0;
  bool failed_ = false;

 public:
  Diagnosis diagnosis{*evidence_, *finder_};
  RunFacts facts;
  bool sequences = false;
};

TEST(Faults, HaveTheFewestTraitsOfOneCall) {
  MadeUpRun run;
  run.add_test("transfer_copy", copy);
  run.add_test("sub_fill", fill, {T::sub_buffer, T::origin});
  EXPECT_EQ(
      run.print(Key::fault),
      Strings{"1 data new; fails when: clEnqueueFillBuffer, sub-buffer, origin; passes when: "
              "clEnqueueFillBuffer, sub-buffer, not origin; rule: fill-repeats-pattern; cases: 4; rerun: "
              "sub_fill/c3"});
  EXPECT_EQ(run.print(Key::explains), Strings{"1 sub_fill/c3 sub_fill/c7 sub_fill/c11 sub_fill/c15"});
}

TEST(Faults, TwoBugsAreTwoWithTheWorstFirst) {
  MadeUpRun run;
  run.add_test("transfer_copy", copy, T::use_host_ptr, Rule::legal_call_survives);
  run.add_test("sub_fill", fill, T::sub_buffer);
  EXPECT_EQ(run.faults(), (Strings{"data new; fails when: clEnqueueFillBuffer, sub-buffer",
                                   "crash new; fails when: clEnqueueCopyBuffer, use-host-ptr"}));
}

TEST(Faults, OneBugThatEndsCasesInTwoWaysIsOne) {
  MadeUpRun run;
  run.add_test("transfer_copy", copy);
  run.add_test("fill_large", fill, T::origin);
  run.add({fill | Traits{T::origin, T::illegal}}, Rule::range_is_checked);
  run.end_test("fill_range_errors");
  EXPECT_EQ(run.faults(), Strings{"data new; fails when: clEnqueueFillBuffer, origin"});
}

TEST(Faults, IllegalCallOfAnotherFunctionIsAFaultOfItsOwn) {
  MadeUpRun run;
  run.add_test("transfer_copy", copy);
  run.add({poison, copy | T::offset_2g}, Rule::transfer_moves_bytes);
  run.end_test("transfer_far_offsets");
  run.add({fill | Traits{T::offset_2g, T::illegal}}, Rule::range_is_checked);
  run.end_test("fill_wrap_errors");
  EXPECT_EQ(run.faults().size(), 2);
}

TEST(Faults, RaceIsOneAndSaysHowOftenItShowed) {
  MadeUpRun run;
  Random random(1);
  for (int test = 0; test < 30; ++test) {
    for (int i = 0; i < 20; ++i) {
      Traits call = test % 2 == 0 ? copy : fill;
      for (const Trait detail : {T::origin, T::size_4k, T::blocking, T::was_mapped, T::read_only})
        call.add_if(random.one_in(2), detail);
      const bool fails = test % 2 == 0 && i == test / 2;
      run.add({poison, call}, fails ? Rule::transfer_moves_bytes : Rule::none, CallId::clEnqueueCopyBuffer);
    }
    run.end_test("transfer_burst");
  }
  EXPECT_EQ(run.faults(), Strings{"data new; fails when: clEnqueueCopyBuffer"});
  EXPECT_TRUE(contains(run.print(Key::fault).at(0), "; seen in: 15 of 300 cases"));
}

TEST(Faults, SequenceGoesToAFaultWhoseTraitsItHolds) {
  MadeUpRun run;
  run.add_test("transfer_copy", copy);
  run.add_test("sub_fill", fill, T::sub_buffer);
  run.sequences = true;
  for (const Traits& call : {fill | T::sub_buffer, copy | T::same_object}) {
    Calls calls(60, poison);
    calls.push_back(call);
    run.add(calls, call.has(T::fill) ? Rule::legal_call_survives : Rule::commands_match_model);
  }
  run.end_test("model_buffers");
  EXPECT_EQ(run.faults(), (Strings{"data new; fails when: clEnqueueFillBuffer, sub-buffer",
                                   "data new; fails when: same-object"}));
  EXPECT_TRUE(contains(run.print(Key::explains).at(0), "model_buffers/c0"));
  Strings avoided;
  run.diagnosis.for_each_fault_to_avoid(
      [&](const Traits& traits) { avoided.emplace_back(traits_text(traits, "+").c_str()); });
  EXPECT_EQ(avoided, Strings{"clEnqueueFillBuffer+sub-buffer"});
}

TEST(Faults, TraitsThatNearlyAlwaysPassAreNotAvoided) {
  for (const u32 passes : {20, 2000}) {
    MadeUpRun run;
    run.add_test("transfer_copy", copy);
    for (u32 i = 0; i < 2 + passes; ++i) run.add({fill}, i < 2 ? Rule::fill_repeats_pattern : Rule::none);
    run.end_test("fill_large");
    ASSERT_EQ(run.faults().size(), 1U);
    u32 avoided = 0;
    run.diagnosis.for_each_fault_to_avoid([&](const Traits& /*traits*/) { ++avoided; });
    EXPECT_EQ(avoided, passes == 20 ? 1U : 0U);
  }
}

TEST(Faults, SequenceWithWrongDataNeverGoesToAMilderFault) {
  MadeUpRun run;
  run.add_test("fill_large", fill, T::origin, Rule::legal_call_succeeds);
  run.sequences = true;
  run.add(Calls(60, fill | T::origin), Rule::commands_match_model);
  run.end_test("model_buffers");
  EXPECT_EQ(run.verdict().substr(0, 5), "data ");
}

TEST(Faults, OneNewCaseMakesAFaultNew) {
  MadeUpRun run;
  run.add_test("transfer_copy", copy);
  run.add({fill}, Rule::fill_repeats_pattern, CallId::none, true);
  run.end_test("fill_large");
  EXPECT_EQ(run.faults(), Strings{"data known; fails when: clEnqueueFillBuffer"});
  EXPECT_EQ(run.verdict().substr(0, 6), "clean ");
  run.add({poison, fill}, Rule::fill_repeats_pattern);
  run.end_test("sub_fill");
  EXPECT_EQ(run.faults(), Strings{"data new; fails when: clEnqueueFillBuffer"});
  EXPECT_TRUE(contains(run.print(Key::fault).at(0), "rerun: sub_fill/c0"));
}

TEST(Faults, FailureWithoutCallsIsNotGuessedAt) {
  MadeUpRun run;
  run.add_test("fill_pattern_1", fill);
  run.add({}, Rule::fill_repeats_pattern);
  run.end_test("fill_large");
  EXPECT_EQ(run.faults(), Strings{"data new; fails when: unknown"});
  EXPECT_EQ(run.feature("fills").substr(0, 8), "untested");
}

TEST(Features, AreNamedByFaults) {
  const auto named = [](const Traits& traits) {
    std::string names;
    for (size_t i = 0; i < all_features().size(); ++i) {
      if ((features_named_by(traits) >> i & 1) != 0) names += std::string(all_features()[i].name) + " ";
    }
    return names;
  };
  EXPECT_EQ(named(Traits(CallId::clEnqueueFillBuffer) | T::sub_origin), "fills sub-buffers ");
  EXPECT_EQ(named(Traits(CallId::clEnqueueWriteBuffer) | T::origin), "buffers ");
  EXPECT_EQ(named(CallId::clEnqueueFillImage), "images ");
  EXPECT_EQ(named(Traits(CallId::clEnqueueFillImage) | T::buffer_image), "buffer-images ");
  EXPECT_EQ(named({T::kernel, T::half_float}), "half-float-images ");
  EXPECT_EQ(named(T::kernel), "kernels ");
}

TEST(Features, HaveAllFourStates) {
  MadeUpRun run;
  run.add_test("transfer_copy", copy);
  run.add_test("sub_copy", copy | T::sub_buffer);
  run.add_test("fill_large", fill, T::origin);
  EXPECT_EQ(run.feature("fills"), "avoid; faults: 1");
  EXPECT_EQ(run.feature("sub-buffers"), "ok");
  EXPECT_EQ(run.feature("images"), "absent");
  EXPECT_EQ(run.feature("maps"), "untested; why: no case used it");
  EXPECT_TRUE(contains(run.verdict(), "data The driver gives wrong data with fills."));
}

TEST(Features, OkIsEarned) {
  const auto state = [](const char* feature, const std::function<void(MadeUpRun&)>& change) {
    MadeUpRun run;
    run.add_test("ram_address", copy);
    run.add_test("fill_large", fill);
    EXPECT_EQ(run.feature(feature), "ok");
    change(run);
    return run.feature(feature).substr(0, 8);
  };
  EXPECT_EQ(state("ram", [](MadeUpRun& run) { run.facts.quick = true; }), "untested");
  EXPECT_EQ(state("ram", [](MadeUpRun& run) { run.facts.memory_limit = 8 * MiB; }), "untested");
  EXPECT_EQ(state("ram", [](MadeUpRun& run) { run.add_test("ram_random", copy | T::size_1m, T::size_1m); }),
            "avoid; f");
  EXPECT_EQ(state("ram", [](MadeUpRun& run) { run.facts.reach_is_unproven = true; }), "untested");
  EXPECT_EQ(state("fills", [](MadeUpRun& run) { run.facts.tests_left_out.add("fill_2gib"); }), "untested");
  EXPECT_EQ(state("fills",
                  [](MadeUpRun& run) {
                    run.diagnosis.cases_not_run({"fill_2gib", 17, NotRunReason::too_many_crashes, ""});
                    run.end_test("fill_2gib");
                  }),
            "untested");
}

TEST(Verdict, SaysHowFarACleanRunLooked) {
  MadeUpRun run;
  run.end_test("image_2d_copy");
  EXPECT_EQ(run.verdict().substr(0, 9), "untested ");
  run.diagnosis.measured("ram_address", {"size", 256, "MiB"});
  run.diagnosis.cases_not_run({"ram_address", 3, NotRunReason::after_timeout, ""});
  run.add_test("ram_address", copy);
  for (const char* part :
       {"clean ", "touched 256 MiB of 8 GiB", "No kernel was tested", "3 cases did not run"})
    EXPECT_TRUE(contains(run.verdict(), part)) << run.verdict();
}

// Whatever fails, each finding is in one fault, and the summary fits a screen.
TEST(Summary, HoldsForRandomRuns) {
  for (u64 seed = 0; seed < 12; ++seed) {
    MadeUpRun run;
    Random random(seed);
    size_t failures = 0;
    for (u64 test = 0; test < 1 + 3 * seed; ++test) {
      run.sequences = random.one_in(5);
      for (int i = 0; i < 10; ++i) {
        Calls calls(random.below(3));
        for (Traits& call : calls) {
          for (int k = 0; k < 4; ++k) call.add(static_cast<Trait>(random.below(trait_count)));
        }
        const bool fails = random.one_in(2);
        failures += fails ? 1 : 0;
        run.add(calls, fails ? static_cast<Rule>(random.below(static_cast<u64>(Rule::none))) : Rule::none,
                static_cast<CallId>(random.below(call_trait_count + 1)), random.one_in(3));
      }
      run.end_test(all_tests()[random.below(all_tests().size())]->name);
    }
    Lines lines;
    run.diagnosis.print(run.facts, lines);
    size_t explained = 0;
    for (const std::string& line : lines.with(Key::explains)) explained += split(line).size() - 1;
    EXPECT_EQ(explained, failures);
    EXPECT_LE(lines.with(Key::summary).size(), 20);
    EXPECT_LE(lines.with(Key::summary).size() + divide_up(11 + lines.with(Key::verdict).at(0).size(), 80),
              22);
    for (const std::string& line : lines.with(Key::summary))
      EXPECT_LE(("# summary: " + line).size(), 80) << line;
  }
}

TEST(Summary, TakesTenTimesTheCasesOfADefaultRun) {
  MadeUpRun run;
  for (u64 test = 0; test < 500; ++test) {
    for (u64 i = 0; i < 310; ++i) {
      const Traits call =
          (i % 2 == 0 ? copy : fill) | static_cast<Trait>(static_cast<size_t>(T::origin) + i / 2 % 20);
      run.add({poison, call}, call.has_all({T::fill, T::source_y}) ? Rule::fill_repeats_pattern : Rule::none);
    }
    run.end_test("fill_large");
  }
  Lines lines;
  run.diagnosis.print(run.facts, lines);
  EXPECT_EQ(lines.with(Key::fault).size(), 1);
  EXPECT_FALSE(contains(lines.text, "too many cases"));
}

}  // namespace
}  // namespace clmemtest
