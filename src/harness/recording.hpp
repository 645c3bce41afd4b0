// Command buffers. A command goes into one when it is issued with recorded(), on one of its queues.
#pragma once

#include "harness/events.hpp"

namespace clmemtest {

struct Recording {
  ext::CommandBuffer handle = nullptr;
  Queues queues;
};

// Asks for simultaneous use where every device offers it.
Recording start_recording(Test& t, const Queues& queues);
// Checks the state before and after.
void finalize(Test& t, const Recording& recording);
// `substitute` takes the place of the one queue of the recording. The caller predicts the effects.
void replay(Test& t, const Recording& recording, const How& how, Queue* substitute = nullptr);
// Checks the copy's state and number of queues.
Recording remap(Test& t, const Recording& recording, const Queues& queues, bool automatic);

// A call of an extension that the device reports; the test fails if the driver lacks it.
template <class Function>
Function extension_call(Test& t, const char* name) {
  const auto function = t.ok() ? t.session.platform.extension<Function>(name) : nullptr;
  if (function == nullptr) t.fail("the driver reports the extension but has no %s", name);
  return function;
}

}  // namespace clmemtest
