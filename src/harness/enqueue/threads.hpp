// Making calls from elsewhere than the test's own thread. That thread waits meanwhile, so the harness can be
// used.
#pragma once

#include "harness/enqueue/events.hpp"

namespace clmemtest {

void on_second_thread(const Case& c, Callback<void()> calls);
// Makes the calls in the callback of `event`, whose queue must be flushed. They must neither block nor create
// a queue. `number` tells the callbacks of a case apart.
void in_callback_of(const Case& c, cl_event event, u32 number, Callback<void()> calls);

}  // namespace clmemtest
