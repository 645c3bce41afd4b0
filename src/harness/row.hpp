// A row of the test table, and running one.
#pragma once

#include "harness/test.hpp"

namespace clmemtest {

// What a test needs, as data. Needs are joined with |.
struct Needs {
  u32 version = 110;
  u32 features = 0;
  KernelSet kernels = 0;
  Group group = Group::alone;
  bool apart = false;  // the group's devices get a context each, and the test starts in the first one's
};

constexpr Needs operator|(const Needs& a, const Needs& b) {
  return {static_cast<u32>(max(a.version, b.version)), a.features | b.features, a.kernels | b.kernels,
          a.group != Group::alone ? a.group : b.group, a.apart || b.apart};
}

namespace need {
constexpr Needs nothing = {};
constexpr Needs version(u32 version) { return {version}; }
constexpr Needs feature(u32 features) { return {110, features}; }
constexpr Needs kernel(KernelId id) { return {110, 0, kernel_set(id)}; }
constexpr Needs devices(Group group) { return {110, 0, 0, group}; }
constexpr Needs devices_apart(Group group) { return {110, 0, 0, group, true}; }
constexpr Needs v1_2 = version(120);
constexpr Needs kernels = {110, 0, route_kernels};
constexpr Needs images = feature(Feature::images);
constexpr Needs several = devices(Group::several);
}  // namespace need

struct Row {
  const char* name;
  const char* purpose;
  Needs needs;
  void (*body)(Test&);
};

// A body with the parameters of its row: with<sweep_sizes, CL_MEM_READ_ONLY>.
template <auto body, auto... parameters>
void with(Test& t) {
  body(t, parameters...);
}

enum class Outcome : u8 { pass, fail, skip, crash, timeout };

// Checks the needs, runs one round of the body and tears down. For a skip, `why` gets the reason.
Outcome run_row(Session& session, const Row& row, u64 round, Line& why);

}  // namespace clmemtest
