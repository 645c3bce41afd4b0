// A row of the test table: the test's name, its purpose, what it needs of the device, and its body.
#pragma once

#include "harness/core/case.hpp"

namespace clmemtest {

// What a test needs, as data. Needs and marks are joined with |.
struct Needs {
  const KernelId* kernel = nullptr;
  u64 capabilities = 0;
  uint16_t version = 100;     // the OpenCL version whose calls the test makes
  uint16_t rules = 100;       // the version that promises what the test checks, if that is a later one
  bool path_kernels = false;  // the kernels behind Path::kernel
  Group group = Group::alone;
  bool separate_contexts =
      false;  // each device gets its own context, and the test starts in that of the first
  bool in_quick_run = true;
  bool random_sequences = false;
  bool looks_for_leaks = false;
  bool bulk = false;
};

constexpr Needs operator|(const Needs& a, const Needs& b) {
  if (a.kernel != nullptr && b.kernel != nullptr && a.kernel != b.kernel)
    stop_with_internal_error("two kernels in one row");
  return {a.kernel != nullptr ? a.kernel : b.kernel,
          a.capabilities | b.capabilities,
          static_cast<uint16_t>(max(a.version, b.version)),
          static_cast<uint16_t>(max(a.rules, b.rules)),
          a.path_kernels || b.path_kernels,
          a.group != Group::alone ? a.group : b.group,
          a.separate_contexts || b.separate_contexts,
          a.in_quick_run && b.in_quick_run,
          a.random_sequences || b.random_sequences,
          a.looks_for_leaks || b.looks_for_leaks,
          a.bulk || b.bulk};
}

namespace need {
constexpr Needs nothing = {};
constexpr Needs kernel(const KernelId& id) { return {&id}; }
constexpr Needs capability(u64 capabilities) { return {nullptr, capabilities}; }
constexpr Needs version(uint16_t version) { return {nullptr, 0, version}; }
constexpr Needs rules(uint16_t version) { return {nullptr, 0, 100, version}; }
constexpr Needs devices(Group group) { return {nullptr, 0, 100, 100, false, group}; }
constexpr Needs devices_in_separate_contexts(Group group) {
  return {nullptr, 0, 100, 100, false, group, true};
}
constexpr Needs v1_2 = version(120);
constexpr Needs kernels = {nullptr, 0, 100, 100, true};
constexpr Needs images = capability(Capability::images);
constexpr Needs several = devices(Group::several);
}  // namespace need

namespace mark {
constexpr Needs marked(bool Needs::*mark, bool value = true) {
  Needs needs;
  needs.*mark = value;
  return needs;
}

// Its cases are drawn at random, and can go around the faults that the run has already found.
constexpr Needs random_sequences = marked(&Needs::random_sequences);
// They go around leaks too, which would spoil no other sequence.
constexpr Needs sequences_for_leaks = random_sequences | marked(&Needs::looks_for_leaks);
// It does bulk work (see Budget::bulk()), so a run that has it first times the device.
constexpr Needs bulk = marked(&Needs::bulk);

// Why --quick leaves a test out. For single cases, see variation_if() in check/run.hpp.
// It repeats another test with another size, format, flag or arrangement of devices.
constexpr Needs variation = marked(&Needs::in_quick_run, false);
// It needs much memory or time, as does building a kernel file for this test alone.
constexpr Needs costly = variation;
}  // namespace mark

// A function that runs a test's cases, or one that is its only case, `all`.
struct Body {
  constexpr Body() = default;
  constexpr Body(void (*cases)(Test&)) : cases(cases) {}
  constexpr Body(void (*only_case)(const Case&)) : only_case(only_case) {}

  void (*cases)(Test&) = nullptr;
  void (*only_case)(const Case&) = nullptr;
};

// Who repeats a test for --repeat and --duration.
enum class Rounds : u8 {
  by_runner,
  by_itself,  // each case keeps its memory, and loops on Case::another_round()
};

struct Row {
  const char* name;
  const char* purpose;
  Needs needs;
  Body body;
  // The rule for this test's wrong data or, if it is of that class, for its illegal calls. With none, wrong
  // data breaks `data_rule`.
  Rule rule = Rule::none;
  Rounds rounds = Rounds::by_runner;
  Rule data_rule = Rule::transfer_moves_bytes;  // all_tests() sets it to that of the row's Suite
};

// with<body, parameters...> binds the parameters of a row to a body, as in with<sweep_sizes,
// CL_MEM_READ_ONLY>. subject_of() is never called; it only finds the type of the body's first parameter,
// Test& or const Case&.
template <class Subject, class... Parameters>
Subject subject_of(void (*)(Subject, Parameters...));

template <auto body, auto... parameters>
void with(decltype(subject_of(body)) subject) {
  body(subject, parameters...);
}

// Finds the devices and the context that a test needs. If they are not available, `why` gets the reason.
Availability prepare(Platform& platform, const Needs& needs, Devices& group, Context*& context, Line& why);

}  // namespace clmemtest
