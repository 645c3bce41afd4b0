// Mapping and unmapping memory of any kind.
#pragma once

#include "harness/enqueue/options.hpp"

namespace clmemtest {

// Maps memory, and checks the returned pointer and pitches against the specification. The result is a view of
// the mapped range, on which store() and verify() work.
Mem map(const Case& c, const Mem& mem, cl_map_flags flags, const EnqueueOptions& options = default_options);
Mem map_pixels(const Case& c, const Mem& image, const Box& box, cl_map_flags flags,
               const EnqueueOptions& options = default_options);
void unmap(const Case& c, const Mem& mapping, const EnqueueOptions& options = default_options);
// Whether the specification promises that a map with these flags shows the current data. If it does not, the
// test must write the whole mapping.
bool shows_contents(const Case& c, cl_map_flags flags);

// Visits each contiguous part of memory that the host can access directly, with its address and the range
// that it belongs to. A mapped image has one part for each row.
void for_each_host_range(const Mem& mem, Callback<void(u8*, const Mem&)> visit);

}  // namespace clmemtest
