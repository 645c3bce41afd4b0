// The traits of calls, and their way through a result file.
#include <gtest/gtest.h>

#include "../runner/fakes.hpp"
#include "runner/diagnosis/features.hpp"

namespace clmemtest {
namespace {

std::string text_of(const Traits& traits) { return traits_text(traits, " ").c_str(); }

// Makes the record of calls believe that a driver has answered them.
class Calls : public testing::Test {
 protected:
  Traits call(CallId id, std::vector<u64> arguments, u64 result = 0) {
    arguments.resize(16);
    const CallTraits traits(id, arguments.data());
    if (result != 0) name_handle(pointer_in<void>(result), {"object", 1});
    traits.succeeded(result);
    return traits.traits();
  }
  u64 make(CallId id, const std::vector<u64>& arguments) {
    made_.push_back(0x1000 + 16 * made_.size());
    call(id, arguments, made_.back());
    return made_.back();
  }
  void TearDown() override {
    for (const u64 handle : made_) count_reference(pointer_in<void>(handle), -1);
  }

  std::vector<u64> made_;
  const u64 devices_[2] = {0x10, 0x20};
  const u64 context_ = make(CallId::clCreateContext, {0, 1, word_of(devices_)});
  const u64 queue_ = make(CallId::clCreateCommandQueue, {context_, devices_[0]});
  const u64 buffer_ = make(CallId::clCreateBuffer, {context_, CL_MEM_ALLOC_HOST_PTR, 1024});
};

TEST_F(Calls, SubBufferInheritsFromItsParent) {
  const cl_buffer_region region = {128, 256};
  const u64 sub =
      make(CallId::clCreateSubBuffer, {buffer_, 0, CL_BUFFER_CREATE_TYPE_REGION, word_of(&region)});
  EXPECT_EQ(text_of(call(CallId::clEnqueueFillBuffer, {queue_, sub, 0, 4, 4, 252})),
            "clEnqueueFillBuffer fill sub-buffer sub-origin buffer alloc-host-ptr host-ptr origin target-x "
            "unaligned-offset to-last-byte unaligned-size long-pattern");
}

TEST_F(Calls, RectHasItsOriginsAndPitchesByRole) {
  const size_t in_buffer[] = {0, 2, 0};
  const size_t in_host[] = {0, 0, 1};
  const size_t region[] = {16, 2, 1};
  EXPECT_EQ(
      text_of(call(CallId::clEnqueueReadBufferRect,
                   {queue_, buffer_, CL_TRUE, word_of(in_buffer), word_of(in_host), word_of(region), 32})),
      "clEnqueueReadBufferRect read rect region buffer alloc-host-ptr host-ptr blocking origin source-y "
      "target-z rows row-pitch default-pitch");
}

TEST_F(Calls, QueueIsBusyUntilItIsFinished) {
  const u64 gate = make(CallId::clCreateUserEvent, {context_});
  const Traits pending = {Trait::user_event, Trait::busy_queue, Trait::after_flush};
  EXPECT_EQ(text_of(call(CallId::clEnqueueMarkerWithWaitList, {queue_, 1, word_of(&gate)}) & pending),
            "user-event");
  call(CallId::clFlush, {queue_});
  EXPECT_EQ(text_of(call(CallId::clFinish, {queue_}) & pending), "user-event after-flush busy-queue");
  EXPECT_EQ(text_of(call(CallId::clFinish, {queue_})), "clFinish");
}

TEST_F(Calls, MemoryRemembersWhereItWas) {
  const u64 other = make(CallId::clCreateCommandQueue, {context_, devices_[1]});
  call(CallId::clEnqueueMigrateMemObjects, {queue_, 1, word_of(&buffer_), CL_MIGRATE_MEM_OBJECT_HOST});
  EXPECT_TRUE(call(CallId::clEnqueueReadBuffer, {other, buffer_})
                  .has_all({Trait::second_device, Trait::from_other_device, Trait::was_migrated_to_host}));
  EXPECT_FALSE(call(CallId::clEnqueueReadBuffer, {other, buffer_}).has(Trait::from_other_queue));
}

TEST(TraitNames, EachIsReadBackAsItself) {
  for (size_t i = 0; i < trait_count; ++i) {
    const auto trait = static_cast<Trait>(i);
    Traits read;
    EXPECT_TRUE(parse_traits(trait_name(trait).c_str(), read) && read == trait) << trait_name(trait).c_str();
  }
  for (const char* bad : {"", "fill+", "+fill", "fill sub-buffer", "none", "fil"}) {
    Traits read;
    EXPECT_FALSE(parse_traits(bad, read)) << bad;
  }
}

TEST(TraitNames, RolesFitTheSignatures) {
  for (size_t i = 0; i < call_trait_count; ++i) {
    const auto id = static_cast<CallId>(i);
    const std::string roles = traits_of_function(id).roles;
    const std::string letters = signature_of(id).parameters;
    ASSERT_LE(roles.size(), letters.size()) << call_name(id);
    for (size_t at = 0; at < roles.size(); ++at)
      EXPECT_TRUE(roles[at] == '.' || contains("ux3Zp", letters.substr(at, 1))) << call_name(id) << " " << at;
  }
}

TEST(TraitNames, EachFeatureHasTestsAndANameOfItsOwn) {
  for (const Feature& feature : all_features()) {
    const auto is_own = [&](const Row* row) { return feature.is_about(row->name); };
    EXPECT_TRUE(std::any_of(all_tests().begin(), all_tests().end(), is_own)) << feature.name;
    // A name that is both must rule out no less as a feature than as a trait.
    if (Traits trait; parse_traits(feature.name, trait)) {
      EXPECT_TRUE(feature.traits.has_all(trait)) << feature.name;
    }
  }
}

Ending with_call(Ending ending, const Traits& call) {
  ending.call = call;
  return ending;
}

struct RunWithTraits : FakeRun {
  RunWithTraits() : FakeRun("one two") {
    worker.endings = {{"one/a", with_call(passes, {Trait::fill, Trait::buffer})},
                      {"one/b", with_call(wrong_data, {Trait::fill, Trait::sub_buffer})},
                      {"two/a", with_call(passes, {Trait::fill, Trait::buffer})},
                      {"two/b", with_call(crashes, CallId::clFinish)}};
  }
};

TEST(TraitLines, RunThatIsResumedAtAnyLineHasTheSameCalls) {
  RunWithTraits whole;
  whole.run();
  ASSERT_EQ(whole.records.calls_by_case.size(), 4);
  EXPECT_EQ(whole.records.calls_by_case["two/b"], "clFinish;");
  const std::string& text = whole.lines.text;
  for (size_t end = text.find("# run: "); end != std::string::npos; end = text.find('\n', end + 1)) {
    RunWithTraits resumed;
    resumed.run(text.substr(0, text.rfind('\n', end) + 1));
    for (const auto& [name, calls] : ReadBack(resumed.lines.text).records.calls_by_case)
      EXPECT_EQ(calls, whole.records.calls_by_case[name]) << name << " after " << end;
  }
  EXPECT_EQ(ReadBack(text).records.calls_by_case, whole.records.calls_by_case);
}

TEST(TraitLines, LostLineGivesNoCaseTheCallsOfAnother) {
  RunWithTraits whole;
  whole.run();
  const std::string& text = whole.lines.text;
  for (size_t at = text.find("# call: "); at != std::string::npos; at = text.find("# call: ", at + 1)) {
    std::string damaged = text;
    damaged[at] = '\0';
    const ReadBack read(damaged);
    ASSERT_TRUE(read.ok);
    // Only the names of traits that no call has can be lost at no cost.
    EXPECT_TRUE(read.records.calls_by_case.size() < 4 || text.compare(at, 13, "# call: names") == 0);
    for (const auto& [name, calls] : read.records.calls_by_case)
      EXPECT_EQ(calls, whole.records.calls_by_case[name]);
  }
}

TEST(TraitLines, TraitsAreReadByTheirNames) {
  const ReadBack read(
      "TAP version 13\n1..1\n# format: 3\n# options: tests=0\n# run: one\n"
      "# call: names 0 of-a-later-version sub-buffer fill\n# call: 0 000102 02\n# traits: a: 0\n# traits: +: "
      "1\n"
      "# passed: a\nok 1 one\n");
  EXPECT_EQ(read.records.calls_by_case.at("one/a"), "fill+sub-buffer;fill;");
}

TEST(Steering, CaseThatWentAroundACallIsNoUnexpectedPass) {
  for (const char* listed : {"one,Crash", "one/a,Fail"}) {
    FakeRun run("one", listed);
    run.worker.endings["one/a"].steered = true;
    EXPECT_EQ(run.run(), "pass");
    EXPECT_EQ(run.lines.with(Key::steered), Strings{"a"});
    EXPECT_EQ(FakeRun("one", listed).run(), "fail");
  }
}

}  // namespace
}  // namespace clmemtest
