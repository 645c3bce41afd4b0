// The operations that a random sequence draws from.
//
// To add one, write a function that draws its operands and passes an Operation to Sequence::enqueue(), give
// it a row in `generators`, and say in Sequence::allows() when it is legal.
#pragma once

#include "suites/model/sequence.hpp"

namespace clmemtest {

// One step, drawn from the sequence's `random`. It may turn out to be an operation that is not allowed.
void make_random_operation(Sequence& sequence);
// A copy, kernel or fill that changes `target` and may read `source`. A command buffer can record all of
// these.
void change_on_device(Sequence& sequence, const Mem& target, const Mem& source);
// Replays one of the sequence's command buffers, after recording it if this is its first use.
void replay_command_buffer(Sequence& sequence);

}  // namespace clmemtest
