// Queues, events and waiting.
#pragma once

#include "harness/how.hpp"

namespace clmemtest {

using Queues = List<Queue*, most_devices>;

// A further queue in the test's context, on device `index` of it. Assign it to Test::queue to use it.
Queue* add_queue(Test& t, size_t index = 0, cl_command_queue_properties properties = 0);
// One for each device of the test's context.
Queues add_queues(Test& t, cl_command_queue_properties properties = 0);
// A queue on device `index` of the test's group, in a context that has no other device.
Queue* add_separate_queue(Test& t, size_t index);

void flush(Test& t);
void finish(Test& t);
// Waits for the command, checks that it completed, and gives up the event.
void wait_for(Test& t, cl_event& event);
bool is_complete(Test& t, cl_event event);
void marker(Test& t, const How& how);
void barrier(Test& t, const How& how);

// A gate opens by itself after `seconds`.
Gate& add_gate(Test& t, double seconds);
void open(Test& t, Gate& gate);
// Checks that the command is still held back, opens the gate, and waits for the command.
void let_through(Test& t, Gate& gate, cl_event& command, const char* name);

// Memory can run out in an event alone. During an attempt each command's event is watched, and an audit waits
// for them and judges how they ended.
void watch_event(Test& t, cl_event event, bool shared);
void audit_events(Test& t);

}  // namespace clmemtest
