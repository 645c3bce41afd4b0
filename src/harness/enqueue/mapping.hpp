// Mapping and unmapping memory of any kind.
#pragma once

#include "harness/enqueue/options.hpp"

namespace clmemtest {

// Checks the rules for the pointer and the pitches. The mapping is a view: store and verify work on it.
Mem map(const Case& c, const Mem& mem, cl_map_flags flags, const EnqueueOptions& options = default_options);
Mem map_pixels(const Case& c, const Mem& image, const Box& box, cl_map_flags flags,
               const EnqueueOptions& options = default_options);
void unmap(const Case& c, const Mem& mapping, const EnqueueOptions& options = default_options);
// Whether a map with these flags is promised to show the current data. Where it is not, all of it must be
// written.
bool shows_contents(const Case& c, cl_map_flags flags);

// Visits the stretches of memory that the host can touch: their address, and the range that each stands for.
void for_each_host_range(const Mem& mem, Callback<void(u8*, const Mem&)> visit);

}  // namespace clmemtest
