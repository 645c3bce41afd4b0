// Further queues. Case::on() sends commands to one.
#pragma once

#include "harness/objects/results.hpp"

namespace clmemtest {

using Queues = List<Queue*, most_devices>;

// In the test's context, on device `index` of it.
Queue* add_queue(const Case& c, size_t index = 0, cl_command_queue_properties properties = 0);
// One for each device of the test's context.
Queues add_queues(const Case& c, cl_command_queue_properties properties = 0);
// On device `index` of the test's group, in a context that has no other device.
Queue* add_separate_queue(const Case& c, size_t index);

}  // namespace clmemtest
