// A random sequence as a test case. The parts of the generator are:
//   operations  draws the operation of each step, with its operands and arguments
//   replays     records command buffers and replays them
//   sequence    decides whether an operation is made, and enqueues it
//   objects     the memory objects that operations choose from
//   schedule    picks each command's queue, and the dependencies that order it
#pragma once

#include "suites/model/objects.hpp"

namespace clmemtest {

// Makes `steps` random operations, and then verifies all memory. `features` is a set of SequenceFeature.
// Each step has a seed of its own, from which all its arguments follow. So the runner can minimize a failed
// sequence by leaving steps out, and what remains is a legal sequence.
void run_sequence(const Case& c, Ordering ordering, unsigned features, size_t steps);

}  // namespace clmemtest
