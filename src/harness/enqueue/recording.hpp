// Command buffers. A command goes into one when it is enqueued with recorded(), on one of its queues.
#pragma once

#include "harness/enqueue/options.hpp"

namespace clmemtest {

// Asks for simultaneous use where every device offers it.
Recording start_recording(const Case& c, const Queues& queues, cl_ulong flags = 0);
// Checks the state before and after.
void finalize(const Case& c, const Recording& recording);
// `substitute` takes the place of the one queue of the recording. The caller predicts the effects.
void replay(const Case& c, const Recording& recording, const EnqueueOptions& options,
            Queue* substitute = nullptr);
// Checks the copy's state and number of queues.
Recording remap(const Case& c, const Recording& recording, const Queues& queues, bool automatic);

}  // namespace clmemtest
