// Creating more queues than the one that every case has. Case::on() sends commands to such a queue. They are
// released when the current scope ends.
#pragma once

#include "harness/objects/results.hpp"

namespace clmemtest {

using Queues = List<Queue*, most_devices>;

// Creates a queue on device `index` of the case's context. With `by_list` the properties are given to
// clCreateCommandQueueWithProperties, if the device has that.
Queue* add_queue(const Case& c, size_t index = 0, cl_command_queue_properties properties = 0,
                 bool by_list = false);
// Gives `queue` a new handle, and releases the old one whatever is pending on it. The caller must then wait
// for those commands by their events.
void renew_queue(const Case& c, Queue& queue, cl_command_queue_properties properties);
// Creates a queue on each device of the test's context.
Queues add_queues(const Case& c, cl_command_queue_properties properties = 0);
// Creates a queue on device `index` of the test's group of devices, in a context that has only that device.
Queue* add_separate_queue(const Case& c, size_t index);

}  // namespace clmemtest
