// Command buffers (cl_khr_command_buffer). To record a command, enqueue it with the options recorded(), on
// one of the command buffer's queues.
#pragma once

#include "harness/enqueue/options.hpp"

namespace clmemtest {

// Creates a command buffer. It allows simultaneous use if every device of the context supports that.
Recording start_recording(const Case& c, const Queues& queues, cl_ulong flags = 0);
// Finalizes the command buffer, and checks the state that it reports before and after.
void finalize(const Case& c, const Recording& recording);
// Enqueues the command buffer. If `substitute` is given, it replaces the command buffer's only queue. The
// caller updates the expected contents, by repeating the commands with predicted().
void replay(const Case& c, const Recording& recording, const EnqueueOptions& options,
            Queue* substitute = nullptr);
// Copies the command buffer for other queues, and checks the state and the number of queues that the copy
// reports.
Recording remap(const Case& c, const Recording& recording, const Queues& queues, bool automatic);

}  // namespace clmemtest
