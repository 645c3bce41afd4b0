// A row of the test table.
#pragma once

#include "harness/core/case.hpp"

namespace clmemtest {

// What a test needs, as data. Needs are joined with |.
struct Needs {
  const KernelId* kernel = nullptr;
  u64 capabilities = 0;
  uint16_t version = 100;  // whose calls it makes
  uint16_t rules = 100;    // the version that promises what it checks, if that is a later one
  bool path_kernels = false;
  Group group = Group::alone;
  bool apart = false;  // the group's devices get a context each, and the test starts in the first one's
};

constexpr Needs operator|(const Needs& a, const Needs& b) {
  if (a.kernel != nullptr && b.kernel != nullptr && a.kernel != b.kernel)
    stop_as_broken("two kernels in one row");
  return {a.kernel != nullptr ? a.kernel : b.kernel,
          a.capabilities | b.capabilities,
          static_cast<uint16_t>(max(a.version, b.version)),
          static_cast<uint16_t>(max(a.rules, b.rules)),
          a.path_kernels || b.path_kernels,
          a.group != Group::alone ? a.group : b.group,
          a.apart || b.apart};
}

namespace need {
constexpr Needs nothing = {};
constexpr Needs kernel(const KernelId& id) { return {&id}; }
constexpr Needs capability(u64 capabilities) { return {nullptr, capabilities}; }
constexpr Needs version(uint16_t version) { return {nullptr, 0, version}; }
constexpr Needs rules(uint16_t version) { return {nullptr, 0, 100, version}; }
constexpr Needs devices(Group group) { return {nullptr, 0, 100, 100, false, group}; }
constexpr Needs devices_apart(Group group) { return {nullptr, 0, 100, 100, false, group, true}; }
constexpr Needs v1_2 = version(120);
constexpr Needs kernels = {nullptr, 0, 100, 100, true};
constexpr Needs images = capability(Capability::images);
constexpr Needs several = devices(Group::several);
}  // namespace need

// A function that runs a test's cases, or one that is its only case, `all`.
struct Body {
  union Function {
    constexpr Function(void (*cases)(Test&) = nullptr) : cases(cases) {}
    constexpr Function(void (*only_case)(const Case&)) : only_case(only_case) {}

    void (*cases)(Test&);
    void (*only_case)(const Case&);
  };

  constexpr Body() = default;
  constexpr Body(void (*cases)(Test&)) : function(cases) {}
  constexpr Body(void (*only_case)(const Case&)) : function(only_case), is_one_case(true) {}

  Function function;
  bool is_one_case = false;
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
  // What a finding of this rule's class breaks, where that is not the family's rule for wrong data.
  Rule rule = Rule::none;
  Rounds rounds = Rounds::by_runner;
  Rule data_rule = Rule::transfer_moves_bytes;  // the family's; suite_of sets it
};

// A body with the parameters of its row: with<sweep_sizes, CL_MEM_READ_ONLY>.
template <class Subject, class... Parameters>
Subject subject_of(void (*)(Subject, Parameters...));

template <auto body, auto... parameters>
void with(decltype(subject_of(body)) subject) {
  body(subject, parameters...);
}

// Finds the devices and the context that the needs ask for. Says why if they cannot be had.
Availability prepare(Platform& platform, const Needs& needs, Devices& group, Context*& context, Line& why);

}  // namespace clmemtest
