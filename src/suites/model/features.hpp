// What a random sequence uses besides commands on four plain buffers that wait for each other's events, as
// far as the device supports it.
#pragma once

#include "base/types.hpp"

namespace clmemtest {

enum SequenceFeature : uint16_t {
  with_sub_buffers = 1 << 0,
  with_images = 1 << 1,
  with_buffer_images = 1 << 2,
  with_svm = 1 << 3,
  with_usm = 1 << 4,
  with_replays = 1 << 5,
  with_releases = 1 << 6,         // of memory objects that are in use
  with_handle_releases = 1 << 7,  // of queues, events and kernels that are in use
  with_barriers = 1 << 8,         // commands wait for barriers and markers
  with_user_events = 1 << 9,      // they wait for user events that callbacks and threads set
  with_semaphores = 1 << 10,
  with_callbacks = 1 << 11,     // commands are enqueued from callbacks
  with_early_unmaps = 1 << 12,  // an unmap is enqueued before its map is complete
  with_everything = (1 << 13) - 1,
  // Replays and releases work on buffer images too. It is no part of with_everything, since a driver that
  // crashes at this would hide all else.
  also_on_buffer_images = 1 << 13,
  // The sequence has a context of its own, and releases it before it waits for its last commands.
  with_context_release = 1 << 14,
};

}  // namespace clmemtest
