// Finding leaks by repeating something that releases all that it creates.
//
// What the process holds is measured each time that the number of repetitions has doubled. A leak grows in
// every such window, and twice as much in each. A cache stops growing, and noise does not keep pace. That a
// driver must level off is our policy: the specification does not speak of a driver's own resources.
#pragma once

#include "harness/objects/resources.hpp"

namespace clmemtest {

// Each count is a power of two.
struct Repetitions {
  u64 least;  // on a slow device, if nothing grows
  u64 usual;  // on a fast device, if nothing grows
  u64 most;   // before any but excessive growth is called a leak. A cache may grow for half as many.
};

// Calls `repeated` many times, and fails the case if something keeps growing. Each call must wait for its
// commands.
void expect_to_level_off(const Case& c, const Repetitions& counts, Callback<void()> repeated);

}  // namespace clmemtest
